"""The export format: one JSON object a record, each complete in itself."""

import json
from collections.abc import Iterator
from typing import Any

from ebbing.core.plain import to_plain
from ebbing.engine.context import Context
from ebbing.store import fetching
from ebbing.store.database import Connection, column, rows
from ebbing.store.projects import Projects

FORMAT = 1
EXTRA_FIELDS = ("user", "valence")
_WORKED_OUT = ("state", "confidence")  # from the links and marks, and the time of reading
_PAGE = 500


def export(context: Context, project: str | None) -> Iterator[dict[str, Any]]:
    """Yield the user's records, oldest first: those of one named project, or all."""
    with context.read() as (connection, projects):
        query = """SELECT row FROM placed_records r JOIN changes c ON c.seq = r.change
                   WHERE r.user = ?1 AND (?2 IS NULL OR scope IN (SELECT value FROM json_each(?2)))
                   ORDER BY at, clock, c.id, position, r.id"""
        members = None if project is None else json.dumps(projects.members(projects.named(project)))
        wanted: list[int] = column(connection, query, context.caller.user, members)
    # A transaction a page, so that a slow reader of the export holds nothing up.
    for start in range(0, len(wanted), _PAGE):
        with context.read() as (connection, projects):
            page = _page(connection, projects, wanted[start : start + _PAGE])
        yield from page


def _page(connection: Connection, projects: Projects, wanted: list[int]) -> list[dict[str, Any]]:
    query = f"""SELECT row, scope, is_live, meta, {", ".join(EXTRA_FIELDS)} FROM placed_records
                WHERE row IN (SELECT value FROM json_each(?))"""
    extras = {row: rest for row, *rest in rows(connection, query, json.dumps(wanted))}
    wanted = [row for row in wanted if row in extras]
    lines = []
    for row, record in zip(wanted, fetching.fetch(connection, projects, wanted), strict=True):
        project, is_live, meta, *values = extras[row]
        optional = dict(zip(EXTRA_FIELDS, values, strict=True)) | {
            "reverted": None if is_live else True,
            "meta": json.loads(meta),
            "project_aliases": project and _aliases(projects, project),
            "links": _links(connection, record.id),
            "marks": dict(rows(connection, _MARKS, record.id)),
        }
        line = to_plain(record) | {k: v for k, v in optional.items() if v not in (None, {}, [])}
        for name in _WORKED_OUT:
            del line[name]
        lines.append(line | {"ebbing": FORMAT})
    return lines


_MARKS = """SELECT type, value FROM live_marks WHERE target = ? AND type != 'scope'
            ORDER BY type, row"""


def _aliases(projects: Projects, project: str) -> list[list[str]]:
    return sorted(list(alias) for alias in projects.aliases_of(project) if alias[0] != "name")


def _links(connection: Connection, source: str) -> list[dict[str, Any]]:
    names = ("type", "target", "weight", "start", "stop", "source_start", "source_stop")
    listed = ", ".join(names)
    query = f"SELECT DISTINCT {listed} FROM live_links WHERE source = ? ORDER BY {listed}"
    return [dict(zip(names, link, strict=True)) for link in rows(connection, query, source)]
