"""Destroying records so that nothing of their text stays in the file."""

import json
from collections.abc import Sequence

from ebbing.store.changes import Change
from ebbing.store.database import Connection, column, value
from ebbing.store.vocabulary import REPEATS, SUPERSEDES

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
    """Delete records with their words, vectors, links and marks, and bury their ids."""
    connection, listed = change.connection, (json.dumps(list(ids)),)
    for record_id in ids:
        bury(change, record_id, "forgotten")
        _bridge_corrections(change, record_id)
        _bridge_repeats(change, record_id)
    doomed = f"(SELECT row FROM records WHERE id {_AMONG})"
    own = f"record IN {doomed}"
    for statement in (
        f"DELETE FROM vectors WHERE part IN (SELECT row FROM parts WHERE {own})",
        f"DELETE FROM awaiting_vectors WHERE part IN (SELECT row FROM parts WHERE {own})",
        f"DELETE FROM parts WHERE {own}",
        f"DELETE FROM topic_members WHERE {own}",
        # A topic that has no words is described anew by the next sleep.
        f"DELETE FROM topic_words WHERE topic IN (SELECT topic FROM topic_words WHERE {own})",
        f"DELETE FROM edges WHERE source IN {doomed} OR target IN {doomed}",
        f"DELETE FROM links WHERE source {_AMONG} OR target {_AMONG}",
        f"DELETE FROM marks WHERE target {_AMONG}",
        f"DELETE FROM records WHERE id {_AMONG}",
    ):
        connection.execute(statement, listed)
    # Every index in RAM starts afresh, and so lets go of what it held of these records.
    connection.execute("UPDATE meta SET value = value + 1 WHERE key = 'epoch'")


def _bridge_corrections(change: Change, record_id: str) -> None:
    """Keep the oldest wording replaced when a wording between it and the newest goes."""
    query = """SELECT newer.change, newer.source, older.target, older.start, older.stop
               FROM links newer, live_links older
               WHERE newer.target = ?1 AND newer.type = ?2 AND newer.start IS NULL
                 AND older.source = ?1 AND older.type = ?2 AND newer.source != older.target"""
    # In the newer link's change, so that it counts on the same branches and is reverted with it.
    change.connection.execute(
        f"INSERT INTO links (change, source, target, start, stop, type) "
        f"SELECT *, ?2 FROM ({query})",
        (record_id, SUPERSEDES),
    )


def _bridge_repeats(change: Change, record_id: str) -> None:
    """Keep repeats together when the first of them goes."""
    query = "SELECT source FROM links WHERE target = ? AND type = ? ORDER BY row LIMIT 1"
    for heir in column(change.connection, query, record_id, REPEATS):
        change.connection.execute(
            "UPDATE links SET target = ?1 WHERE target = ?2 AND type = ?3 AND source != ?1",
            (heir, record_id, REPEATS),
        )
