"""Destroying records so that nothing of their text stays in the file."""

import json
from collections.abc import Sequence

from ebbing.store.changes import Change
from ebbing.store.database import Connection, column, renew_epoch, value
from ebbing.store.vocabulary import REPEATS, SUPERSEDES

FORGOTTEN = "forgotten"  # the one reason for a tombstone that also destroys what is stored
_AMONG = "IN (SELECT value FROM json_each(?1))"


def bury(change: Change, record_id: str, reason: str) -> None:
    """Leave a tombstone, which beats any later attempt to store this id."""
    if buried_because(change.connection, record_id) is None:
        change.append("tombstones", id=record_id, reason=reason)


def buried_because(connection: Connection, record_id: str) -> str | None:
    """Return the reason on an id's tombstone, if it has one."""
    reason: str | None = value(connection, "SELECT reason FROM tombstones WHERE id = ?", record_id)
    return reason


def erase(change: Change, ids: Sequence[str]) -> None:
    """Delete records with their links and marks, and bury their ids."""
    connection, listed = change.connection, (json.dumps(list(ids)),)
    connection.execute(
        f"DELETE FROM tombstones WHERE reason != ?2 AND id {_AMONG}", (*listed, FORGOTTEN)
    )
    for record_id in ids:
        bury(change, record_id, FORGOTTEN)
        _bridge_corrections(change, record_id)
        _bridge_repeats(change, record_id)
    connection.execute(f"DELETE FROM links WHERE source {_AMONG} OR target {_AMONG}", listed)
    if connection.changes():  # even those of a record that never got here may have counted
        renew_epoch(connection)
    connection.execute(f"DELETE FROM marks WHERE target {_AMONG}", listed)
    delete(connection, ids)


def delete(connection: Connection, ids: Sequence[str]) -> None:
    """Delete records with their words and vectors, and whatever sleep found of them."""
    listed = (json.dumps(list(ids)),)
    doomed = f"(SELECT row FROM records WHERE id {_AMONG})"
    own = f"record IN {doomed}"
    for statement in (
        f"""INSERT INTO erased_parts (user, part) SELECT user, p.row
            FROM records r JOIN parts p ON record = r.row WHERE id {_AMONG}""",
        f"DELETE FROM vectors WHERE part IN (SELECT row FROM parts WHERE {own})",
        f"DELETE FROM awaiting_vectors WHERE part IN (SELECT row FROM parts WHERE {own})",
        f"DELETE FROM parts WHERE {own}",
        f"DELETE FROM topic_members WHERE {own}",
        # A topic that has no words is described anew by the next sleep.
        f"DELETE FROM topic_words WHERE topic IN (SELECT topic FROM topic_words WHERE {own})",
        f"DELETE FROM edges WHERE source IN {doomed} OR target IN {doomed}",
        f"DELETE FROM records WHERE id {_AMONG}",
    ):
        connection.execute(statement, listed)
    if connection.changes():
        renew_epoch(connection)  # so that no index in RAM keeps anything of them


def _bridge_corrections(change: Change, record_id: str) -> None:
    """Keep the oldest wording replaced when a wording between it and the newest goes.

    A link that came with the wording, or that mended its chain, may count again or elsewhere.
    """
    query = """SELECT newer.change, newer.source, older.target, older.start, older.stop
               FROM links newer, links older JOIN changes c ON c.seq = older.change
               WHERE newer.target = ?1 AND newer.type = ?2 AND newer.start IS NULL
                 AND older.source = ?1 AND older.type = ?2 AND newer.source != older.target
                 AND (EXISTS (SELECT 1 FROM live_links WHERE row = older.row)
                      OR c.seq = (SELECT change FROM records WHERE id = ?1)
                      OR c.operation IN ('revert', 'merge', 'sync'))"""
    known = """SELECT change, source, target, start, stop FROM links WHERE type = ?2
               AND source IN (SELECT source FROM links WHERE target = ?1)"""
    # In the newer link's change, so that it counts on the same branches and is reverted with it.
    change.connection.execute(
        f"INSERT INTO links (change, source, target, start, stop, type) "
        f"SELECT *, ?2 FROM ({query} EXCEPT {known})",
        (record_id, SUPERSEDES),
    )


def _bridge_repeats(change: Change, record_id: str) -> None:
    """Keep repeats together when the first of them goes."""
    query = """SELECT source FROM links l JOIN changes c ON c.seq = l.change
               WHERE target = ? AND type = ? ORDER BY clock, c.id, source LIMIT 1"""
    for heir in column(change.connection, query, record_id, REPEATS):
        change.connection.execute(
            """INSERT INTO links (change, type, source, target) SELECT change, type, source, ?1
               FROM links WHERE target = ?2 AND type = ?3 AND source != ?1
               EXCEPT SELECT change, type, source, ?1 FROM links WHERE target = ?1""",
            (heir, record_id, REPEATS),
        )
