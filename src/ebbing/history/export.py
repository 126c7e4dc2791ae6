"""The export format: one JSON object a record, each complete in itself."""

import json
from collections.abc import Iterator
from typing import Any

from ebbing.core.plain import to_plain
from ebbing.engine.context import Context
from ebbing.store import records
from ebbing.store.database import Connection, column, rows
from ebbing.store.projects import Projects

FORMAT = 1
EXTRA_FIELDS = ("user", "title", "name", "category", "confidence", "salience", "valence")
_PAGE = 500


def export(context: Context, project: str | None) -> Iterator[dict[str, Any]]:
    """Yield the user's records, oldest first: those of one named project, or all."""
    with context.read() as (connection, projects):
        query = """SELECT row FROM records WHERE user = ?1
                   AND (?2 IS NULL OR project IN (SELECT value FROM json_each(?2)))
                   ORDER BY at, row"""
        members = None if project is None else json.dumps(projects.members(projects.named(project)))
        wanted: list[int] = column(connection, query, context.caller.user, members)
    # A transaction a page, so that a slow reader of the export holds nothing up.
    for start in range(0, len(wanted), _PAGE):
        with context.read() as (connection, projects):
            page = _page(connection, projects, wanted[start : start + _PAGE])
        yield from page


def _page(connection: Connection, projects: Projects, wanted: list[int]) -> list[dict[str, Any]]:
    query = f"""SELECT row, project, meta, {", ".join(EXTRA_FIELDS)} FROM records
                WHERE row IN (SELECT value FROM json_each(?))"""
    extras = {row: rest for row, *rest in rows(connection, query, json.dumps(wanted))}
    wanted = [row for row in wanted if row in extras]
    lines = []
    for row, record in zip(wanted, records.fetch(connection, projects, wanted), strict=True):
        project, meta, *values = extras[row]
        optional = dict(zip(EXTRA_FIELDS, values, strict=True)) | {
            "meta": json.loads(meta),
            "project_aliases": project and _aliases(projects, project),
            "links": _links(connection, record.id),
            "marks": dict(rows(connection, _MARKS, record.id)),
        }
        line = to_plain(record) | {k: v for k, v in optional.items() if v not in (None, {}, [])}
        del line["state"]
        lines.append(line | {"ebbing": FORMAT})
    return lines


_MARKS = "SELECT type, value FROM marks WHERE target = ? ORDER BY row"


def _aliases(projects: Projects, project: str) -> list[list[str]]:
    return [list(alias) for alias in projects.aliases_of(project) if alias[0] != "name"]


def _links(connection: Connection, source: str) -> list[dict[str, Any]]:
    names = ("type", "target", "weight", "start", "stop")
    query = f"SELECT {', '.join(names)} FROM links WHERE source = ? ORDER BY row"
    return [dict(zip(names, link, strict=True)) for link in rows(connection, query, source)]
