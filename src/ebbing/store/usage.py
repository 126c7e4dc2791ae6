"""What was served and when hooks fired: local, without text, and no loss if it goes.

It has a file of its own so that a recall never waits for the store's write lock.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from ebbing.core import clock
from ebbing.core.errors import StoreError
from ebbing.core.home import Home
from ebbing.core.problems import log
from ebbing.core.records import PackItem, ServedPack
from ebbing.core.system import file_lock
from ebbing.store.database import Database, rows
from ebbing.store.swappable import Swappable

_SCHEMA = """
    CREATE TABLE IF NOT EXISTS served (
        user TEXT, conversation TEXT, record TEXT, at INTEGER,
        PRIMARY KEY (user, conversation, record)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS conversations (
        user TEXT, conversation TEXT, active INTEGER, compacted INTEGER, answering TEXT,
        began INTEGER,
        PRIMARY KEY (user, conversation)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS packs (
        user TEXT, at INTEGER, moment TEXT, conversation TEXT, agent TEXT,
        tokens INTEGER, items TEXT);
    CREATE TABLE IF NOT EXISTS used (
        record TEXT PRIMARY KEY, at INTEGER, times INTEGER) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS together (
        record TEXT, other TEXT, at INTEGER, weight REAL,
        PRIMARY KEY (record, other)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS events (
        user TEXT, at INTEGER, kind TEXT, severity TEXT, details TEXT);
    CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind, at);
    CREATE TABLE IF NOT EXISTS latest (event TEXT PRIMARY KEY, at INTEGER) WITHOUT ROWID;
"""
_KEPT_FOR, _LONGEST_TURN = 90 * clock.DAY, clock.DAY // 4
_MOST_EVENTS = 10_000


@dataclass(frozen=True, slots=True)
class Held:
    """What a conversation's context holds: served records, and its own turns since a time."""

    served: frozenset[str] = frozenset()
    own_since: int = -clock.NEVER
    began: int = clock.NEVER  # when it was first heard of


class Usage:
    """The usage database. Every failure of it is logged and otherwise ignored."""

    def __init__(self, home: Home) -> None:
        self._database: Database | None = None
        with file_lock(home.run / "open.lock"):
            for _ in range(2):
                try:
                    self._database = _open(home)
                    break
                except StoreError as error:
                    log.warning("starting usage afresh: %s", error)
                    for path in home.path.glob(f"{home.usage.name}*"):
                        with suppress(OSError):
                            path.unlink()

    def held(self, user: str, conversation: str) -> Held:
        """Return what need not be injected into a conversation again."""
        where = "WHERE user = ? AND conversation = ?"
        served = self.read(f"SELECT record FROM served {where}", user, conversation)
        query = f"SELECT coalesce(compacted, {-clock.NEVER}), began FROM conversations {where}"
        times = next(iter(self.read(query, user, conversation)), ())
        return Held(frozenset(row[0] for row in served), *times)

    def note_began(self, user: str, conversation: str) -> None:
        """Note that a conversation is under way, unless that is known."""
        self.write(
            "INSERT OR IGNORE INTO conversations VALUES (?, ?, ?3, NULL, NULL, ?3)",
            [(user, conversation, _now())],
        )

    def note_served(self, user: str, conversation: str, ids: Iterable[str]) -> None:
        """Note that these records are now in a conversation's context."""
        self.write(
            "INSERT OR REPLACE INTO served VALUES (?, ?, ?, ?)",
            [(user, conversation, record, _now()) for record in ids],
        )

    def note_dropped(self, user: str, conversation: str) -> None:
        """Note that a conversation's context no longer holds any pack."""
        self.write("DELETE FROM served WHERE user = ? AND conversation = ?", [(user, conversation)])

    def note_pack(self, user: str, pack: ServedPack) -> None:
        """Enter a pack in the ledger; one without items counts as a silence."""
        items = json.dumps([[item.id, item.span, item.why] for item in pack.items])
        row = (user, _now(), pack.moment, pack.conversation, pack.agent, pack.tokens, items)
        self.write("INSERT INTO packs VALUES (?, ?, ?, ?, ?, ?, ?)", [row])

    def packs(
        self, user: str, conversation: str | None = None, limit: int = -1
    ) -> list[ServedPack]:
        """Return the packs that held something, newest first. `conversation` may be a prefix."""
        query = """SELECT at, moment, conversation, agent, tokens, items FROM packs
                   WHERE user = ?1 AND tokens AND (?2 IS NULL OR instr(conversation, ?2) = 1)
                   ORDER BY rowid DESC LIMIT ?3"""
        return [
            ServedPack(
                at=clock.from_micros(at),
                moment=moment,
                conversation=own,
                agent=agent,
                tokens=tokens,
                items=[
                    PackItem(id=i, span=tuple(span), why=why) for i, span, why in json.loads(items)
                ],
            )
            for at, moment, own, agent, tokens, items in self.read(query, user, conversation, limit)
        ]

    def silences(self, user: str) -> tuple[int, datetime | None]:
        """Return how many prompts got no pack, and when the ledger begins."""
        query = "SELECT total(NOT tokens), min(at) FROM packs WHERE user = ?"
        count, since = next(iter(self.read(query, user)), (0, None))
        return int(count), None if since is None else clock.from_micros(since)

    def note_compacted(self, user: str, conversation: str) -> None:
        """Note that the host has dropped a conversation's context."""
        self.write(
            """DELETE FROM served WHERE user = ? AND conversation = ?;
               INSERT INTO conversations VALUES (?, ?, ?, ?, NULL, ?)
               ON CONFLICT DO UPDATE SET compacted = excluded.compacted""",
            [(user, conversation, user, conversation, *[_now()] * 3)],
        )

    def note_active(self, user: str, conversation: str, answering: str | None) -> None:
        """Note that a host reported on a conversation, and which agent is now answering in it."""
        self.write(
            """INSERT INTO conversations VALUES (?, ?, ?, NULL, ?, ?3)
               ON CONFLICT DO UPDATE SET (active, answering) = (excluded.active, ?4)""",
            [(user, conversation, _now(), answering)],
        )

    def being_answered(self, user: str, agent: str | None) -> dict[str, int]:
        """Return the conversations in which an agent is answering, each with its prompt's time."""
        query = """SELECT conversation, active FROM conversations
                   WHERE user = ? AND answering = coalesce(?, answering) AND active > ?"""
        return dict(self.read(query, user, agent, _now() - _LONGEST_TURN))

    def last_active(self, user: str) -> str | None:
        """Return the conversation that a host reported on last."""
        query = "SELECT conversation FROM conversations WHERE user = ? ORDER BY active DESC LIMIT 1"
        return next((str(row[0]) for row in self.read(query, user)), None)

    def note(self, event: str) -> None:
        """Note that something happened just now."""
        self.write("INSERT OR REPLACE INTO latest VALUES (?, ?)", [(event, _now())])

    def latest(self) -> dict[str, datetime]:
        """Return when each noted event last happened."""
        return {event: clock.from_micros(at) for event, at in self.read("SELECT * FROM latest")}

    def prune(self) -> None:
        """Drop what is known of conversations that are long over."""
        self.write(
            """DELETE FROM served WHERE at < ?; DELETE FROM packs WHERE at < ?;
               DELETE FROM conversations WHERE active < ?""",
            [(_now() - _KEPT_FOR,) * 3],
        )
        self.write(
            "DELETE FROM events WHERE rowid <= (SELECT max(rowid) FROM events) - ?",
            [(_MOST_EVENTS,)],
        )

    def close(self) -> None:
        """Close the file."""
        if self._database:
            self._database.close()

    def read(self, query: str, *values: Any) -> list[Any]:
        """Return a query's rows; none after a failure."""
        try:
            if self._database:
                with self._database.connection() as connection:
                    return rows(connection, query, *values)
        except StoreError as error:
            log.warning("usage not read: %s", error)
        return []

    def copy_to(self, path: Path, key: bytes) -> bool:
        """Write a copy under another key. False if that can't be done."""
        with suppress(StoreError):
            if self._database:
                self._database.copy_to(path, key)
                return True
        return False

    def write(self, statement: str, values: list[tuple[Any, ...]]) -> None:
        """Run a statement once for each set of values."""
        try:
            if self._database and values:
                with self._database.write() as connection:
                    connection.executemany(statement, values)
        except StoreError as error:
            log.warning("usage not noted: %s", error)


def _open(home: Home) -> Database:
    database = Swappable(home, home.usage, "usage", durable=False, wait=0.2)
    with database.connection() as connection:
        connection.execute(_SCHEMA)
    return database


def _now() -> int:
    return clock.to_micros(clock.now())
