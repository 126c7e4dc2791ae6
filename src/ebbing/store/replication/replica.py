"""One user's part of a PostgreSQL store, as a SQLite file that may be thrown away.

Every rule is written against SQLite. So a write runs there, under the user's lock in PostgreSQL,
and the rows that it touched are committed to PostgreSQL before SQLite commits.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ebbing.store.database import Connection, Database, recording, renew_epoch, rows, value
from ebbing.store.replication import rows as entries

if TYPE_CHECKING:
    from ebbing.store.postgres.journal import PostgresJournal


class Replica(Database):
    """Catches up before each transaction, and fails if it can't: a stale answer may be wrong."""

    cache_kilobytes = 1_000  # a node has many open

    def __init__(self, path: Path, key: bytes, journal: "PostgresJournal") -> None:
        super().__init__(path, key, durable=False)
        self._journal, self._writer = journal, 0

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """See all that any node had acknowledged by now."""
        self.catch_up()
        with super().read() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Write all or nothing. Leaving the block without an error commits it in PostgreSQL."""
        self.catch_up()  # so that a long way is not gone under the lock
        with self.write_locally() as connection, self._journal.held() as journal:
            self._level(connection, journal)
            with recording(connection) as touched:
                yield connection
            if touched:
                self._send(connection, journal, touched)

    @contextmanager
    def write_locally(self) -> Iterator[Connection]:
        """Write to this file alone."""
        with super().write() as connection:
            self._writer = threading.get_ident()
            try:
                yield connection
            finally:
                self._writer = 0

    def catch_up(self) -> None:
        """Take in what other nodes have written."""
        if self._writer == threading.get_ident():
            return
        with self.connection() as connection:
            seen = _seen(connection)
        if next(self._journal.read(seen), None):
            with self.write_locally() as connection:
                has_deleted = self._level(connection, self._journal)
            if has_deleted:
                self.empty_log(patient=False)

    def empty(self) -> None:
        """Give back the file's room. The next use fills it again."""
        with self.write_locally() as connection:
            if not _seen(connection):
                return
            entries.clear(connection)
            renew_epoch(connection)
        self.shrink()

    @cached_property
    def _tables(self) -> dict[str, entries.Table]:
        with self.connection() as connection:
            return entries.tables(connection)

    def _level(self, connection: Connection, journal: "PostgresJournal") -> bool:
        has_deleted = False
        for page in journal.read(seen := _seen(connection)):
            if page.is_whole:  # it is new, or PostgreSQL was put back to a backup
                entries.clear(connection)
                has_deleted = bool(seen)
            has_deleted |= entries.restore(connection, self._tables, page.entries)
            if page.is_whole:
                renew_epoch(connection)
            _note(connection, page.stamp)
        return has_deleted

    def _send(
        self,
        connection: Connection,
        journal: "PostgresJournal",
        touched: list[tuple[str, list[object]]],
    ) -> None:
        written, erased = dict([entries.sequences(connection)]), []
        for name, key in touched:
            table = self._tables[name]
            if found := rows(connection, f"SELECT * FROM {name} WHERE {table.by_key}", *key):
                written.update([table.entry(found[0])])
            else:
                erased.append(table.entry_key(key))
        journal.erase(erased)
        journal.append(written)
        _note(connection, journal.stamp)


def _seen(connection: Connection) -> dict[str, str]:
    stamp = value(connection, "SELECT value FROM meta WHERE key = 'journal'")
    return {"": stamp} if stamp else {}


def _note(connection: Connection, stamp: str | None) -> None:
    connection.execute("INSERT OR REPLACE INTO meta VALUES ('journal', ?)", (stamp,))
