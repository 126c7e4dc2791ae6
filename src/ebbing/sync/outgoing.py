"""Finding what a folder lacks. A device sends all that it holds, whoever wrote that.

So a lost file is made good by anyone, and a change finds its way from one folder to another.
"""

import heapq
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ebbing.store.database import MAIN, Connection, value
from ebbing.store.erasure import FORGOTTEN
from ebbing.store.projects import Projects
from ebbing.store.timelines import MERGES, REVERTS
from ebbing.sync import folders, sharing
from ebbing.sync.folders import Folder
from ebbing.sync.items import COLUMNS, GREETING, Greeting, Header, key_of
from ebbing.sync.sharing import Share

_HEADER = list(Header.model_fields)
_NUMBERED_BY = dict.fromkeys(COLUMNS, "row") | {"tombstones": "change"}
_IS_LAST = """AND NOT EXISTS (SELECT 1 FROM marks later WHERE target = t.target AND type = t.type
                              AND later.row > t.row AND +later.change = t.change)"""
# Whether anything has happened that may bring earlier rows into a team's project.
_HAS_WIDENED = f"""SELECT 1 FROM marks WHERE type = 'scope' AND row > ? UNION ALL
    SELECT 1 FROM links WHERE type IN ('{REVERTS}', '{MERGES}', 'merged_into') AND row > ?"""


class Outgoing(NamedTuple):
    """An entry, and the change that it belongs to."""

    key: str
    body: bytes
    change: str | None
    record: str | None = None  # its id, if it is one


class _Found(NamedTuple):
    seq: int
    table: str
    is_live: bool
    change: dict[str, Any]
    row: dict[str, Any]


def level(connection: Connection) -> dict[str, int]:
    """Return how far the store has got."""
    last = {t: value(connection, f"SELECT max(row) FROM {t}") for t in COLUMNS if t != "tombstones"}
    last["tombstones"] = value(connection, "SELECT max(seq) FROM changes")
    return {table: row or 0 for table, row in last.items()}


def lacking(connection: Connection, folder: Folder) -> Iterator[Outgoing]:
    """Yield what the folder should have and has not, in about the order of its writing."""
    after, share = folders.sent_up_to(connection, folder), Share.of(connection, folder)
    if share and value(connection, _HAS_WIDENED, after.get("marks", 0), after.get("links", 0)):
        after = {}
    if not folders.has(connection, folder, greeting := GREETING + folder.device):
        yield Outgoing(greeting, _greeting(connection, folder), None)
    behind = [table for table, last in level(connection).items() if after.get(table, 0) < last]
    found = (_rows(connection, folder.user, table, after) for table in behind)
    sent: set[str] = set()
    for each in heapq.merge(*found, key=lambda each: each.seq):
        if share and not _made_for_team(share, folder, each, sent):
            continue
        change = each.change["id"]
        if not folders.has(connection, folder, key := key_of(each.table, change, each.row)):
            body = json.dumps(each.row | {"table": each.table, "change": each.change})
            sent.add(change)
            yield Outgoing(
                key, body.encode(), change, each.row["id"] if each.table == "records" else None
            )


def _greeting(connection: Connection, folder: Folder) -> bytes:
    projects = Projects.load(connection, folder.user)
    remotes = projects.aliases_of(folder.project, "remote") if folder.project else []
    about = Greeting(
        name=folder.name,
        project=projects.name(folder.project),
        remotes=[remote for _, remote in remotes],
    )
    return about.model_dump_json().encode()


def _rows(
    connection: Connection, user: str, table: str, after: Mapping[str, int]
) -> Iterator[_Found]:
    names = [*(f"c.{name}" for name in _HEADER), *(f"t.{name}" for name in COLUMNS[table])]
    query = f"""SELECT c.seq, NOT EXISTS (
            SELECT 1 FROM hidden WHERE branch = '{MAIN}' AND change = c.seq), {", ".join(names)}
        FROM {table} t CROSS JOIN changes c ON c.seq = t.change
        WHERE t.{_NUMBERED_BY[table]} > ? AND c.user = ? {_IS_LAST * (table == "marks")}
        ORDER BY t.{_NUMBERED_BY[table]}"""
    for seq, is_live, *values in connection.execute(query, (after.get(table, 0), user)):
        change = dict(zip(_HEADER, values, strict=False))
        row = dict(zip(COLUMNS[table], values[len(_HEADER) :], strict=True))
        yield _Found(int(seq or 0), table, bool(is_live), change, row)


def _made_for_team(share: Share, folder: Folder, found: _Found, sent: set[str]) -> bool:
    """Give an item the form that a team sees. False if it is not the team's."""
    if not _is_the_teams(share, folder, found, sent):
        return False
    if not found.change["actor"].startswith(sharing.TEAMMATE):
        found.change["actor"] = sharing.TEAMMATE + folder.name
    found.change["branch"] = MAIN
    if found.table == "records":
        found.row.update(project=None, author=found.row["author"] or folder.name)
    return True


def _is_the_teams(share: Share, folder: Folder, found: _Found, sent: set[str]) -> bool:
    connection, row = share.connection, found.row
    if found.table == "tombstones":
        return row["reason"] == FORGOTTEN and bool(
            folders.were_exchanged(connection, [row["id"]], folder)
        )
    if not found.is_live or found.change["actor"] == "sleep":
        return False
    if found.table == "records":
        return share.has(row["id"])
    if found.table == "marks":
        return row["type"] in sharing.MARKS and share.has(row["target"])
    if found.table == "links" and row["type"] == REVERTS:
        return row["target"] in sent or folders.has_change(connection, folder, row["target"])
    is_link = found.table == "links" and row["type"] in sharing.LINKS
    return is_link and share.has(row["source"]) and share.has(row["target"])
