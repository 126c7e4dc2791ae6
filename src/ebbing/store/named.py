"""Finding records by kind and name."""

import json
from collections.abc import Sequence

from ebbing.core.records import Record
from ebbing.store.database import Connection, column
from ebbing.store.fetching import fetch
from ebbing.store.projects import Projects

Scopes = Sequence[str | None]  # projects' ids, and None for the global records


def of_kind(
    connection: Connection,
    user: str,
    kind: str,
    scopes: Scopes | None,
    name: str | None = None,
    *,
    replaced_too: bool = False,
) -> list[Record]:
    """Return the records of a kind that hold, oldest first. No `scopes` means all."""
    query = f"""SELECT row FROM {"live_records" if replaced_too else "holding_records"}
                WHERE user = ?1 AND kind = ?2 AND kind != 'turn'
                AND {"?3 IS NULL" if name is None else "name = ?3"}
                AND (?4 IS NULL OR coalesce(scope, '') IN (SELECT value FROM json_each(?4)))
                ORDER BY +at, row"""
    listed = None if scopes is None else json.dumps([scope or "" for scope in scopes])
    wanted = column(connection, query, user, kind, name, listed)
    found = fetch(connection, Projects.load(connection, user), wanted) if wanted else []
    return [record for record in found if replaced_too or record.state == "stored"]


def by_name(found: Sequence[Record]) -> dict[str, list[Record]]:
    """Group records by name, in order. A project's own stand in for global ones of that name."""
    groups: dict[str, list[Record]] = {}
    for record in found:
        groups.setdefault(record.name or "", []).append(record)
    return {
        name: [record for record in own if record.project] or own
        for name, own in sorted(groups.items())
    }
