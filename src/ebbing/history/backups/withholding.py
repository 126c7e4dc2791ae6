"""What the user has withheld since a backup was made, which a restore must not undo."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ebbing.core.caller import DEFAULT_USER, Caller
from ebbing.history.forget import with_quotations
from ebbing.store import erasure, records, timelines
from ebbing.store.changes import Change
from ebbing.store.database import Connection, column, value
from ebbing.store.salvage.rebuilding import insert
from ebbing.store.salvage.wreck import Wreck

_Row = dict[str, Any]
_WHAT_MATTERS = ("meta", "tombstones", "changes", "pauses", "tokens", "folders")


@dataclass(frozen=True, slots=True)
class Carried:
    """What came of a look into the store that is replaced."""

    forgotten: int = 0  # records of the backup that stay out
    is_same: bool = False  # whether both began as one store
    is_whole: bool = False  # whether all that matters here could be read


def carry_over(connection: Connection, old: Wreck, *, with_forgotten: bool) -> Carried:
    """Keep what was forgotten, paused, excluded, revoked or left so.

    Another store's projects and tokens mean nothing here, so only its pauses and tombstones count.
    """
    device = value(connection, "SELECT value FROM meta WHERE key = 'device'")
    is_same = {"key": "device", "value": device} in old.rows("meta")
    operations = ("pause", "resume", "project", "expire") if is_same else ("pause", "resume")
    tombstones = list(old.rows("tombstones"))
    buried_by = {each["change"] for each in tombstones}
    changes = {
        each["seq"]: each
        for each in old.rows("changes")
        if each["operation"] in operations or each["seq"] in buried_by
    }
    rules = [each for each in changes.values() if each["operation"] in operations]
    _repeat(connection, old, rules)
    if is_same:
        _take_access(connection, old)
    by_user = defaultdict[str, list[_Row]](list)
    for each in tombstones:
        if not (with_forgotten and each["reason"] == erasure.FORGOTTEN):
            user = changes.get(each["change"], {}).get("user", DEFAULT_USER)
            by_user[records.owner_of(connection, each["id"]) or user].append(each)
    gone = sum(_bury(connection, user, own) for user, own in by_user.items())
    for user in {each["user"] for each in rules}:
        timelines.rebuild(connection, user)
    return Carried(gone, is_same, all(map(old.is_whole, _WHAT_MATTERS)))


def _take_access(connection: Connection, old: Wreck) -> None:
    """The tokens and the sync folders are those of now. One that was joined since is read anew."""
    connection.execute("DELETE FROM tokens")
    insert(connection, "tokens", old.rows("tokens"))
    kept = json.dumps([each["id"] for each in old.rows("folders")])
    for table in ("folder_files", "folder_items", "team_records", "folders"):
        key = "id" if table == "folders" else "folder"
        query = f"DELETE FROM {table} WHERE {key} NOT IN (SELECT value FROM json_each(?))"
        connection.execute(query, (kept,))
    insert(connection, "folders", (each | {"sent_up_to": "{}"} for each in old.rows("folders")))
    insert(connection, "team_records", old.rows("team_records"))


def _repeat(connection: Connection, old: Wreck, changes: list[_Row]) -> None:
    known = set(column(connection, "SELECT id FROM changes"))
    places = {}
    for each in (each for each in changes if each["id"] not in known):
        insert(connection, "changes", [each | {"seq": None}])
        places[each["seq"]] = connection.last_insert_rowid()
    for table in ("aliases", "links", "marks", "pauses") if places else ():
        own = (row for row in old.rows(table) if row["change"] in places)
        insert(connection, table, (r | {"row": None, "change": places[r["change"]]} for r in own))


def _bury(connection: Connection, user: str, tombstones: list[_Row]) -> int:
    change = Change(connection, Caller(user=user, source="restore"), "forget")
    stored = records.rows_of(connection, (each["id"] for each in tombstones))
    forgotten = [each["id"] for each in tombstones if each["reason"] == erasure.FORGOTTEN]
    if doomed := with_quotations(connection, [each for each in forgotten if each in stored]):
        erasure.erase(change, doomed)
    for each in tombstones:
        if each["id"] not in stored:
            erasure.bury(change, each["id"], each["reason"])
    return len(doomed)
