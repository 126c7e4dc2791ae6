"""A store's rows as a journal's entries: the key names a table and a row, and the body is JSON."""

import json
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ebbing.store.database import Connection, column, rows
from ebbing.store.replication.journal import Entry

# How far each table has counted. It travels too, so that no forgotten row's number is used again.
SEQUENCES = "sqlite_sequence"
OF_THIS_FILE = ("device", "epoch", "lowest_writer")  # the rows of `meta` that a new store has
_BATCH = 5_000
_encode = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=lambda blob: [b64encode(blob).decode()]
).encode


class Table(NamedTuple):
    """A table's name, its columns, and the places of its primary key among those."""

    name: str
    columns: list[str]
    key: list[int]

    @property
    def by_key(self) -> str:
        """The condition that finds one row."""
        return " AND ".join(f"{self.columns[place]} = ?" for place in self.key)

    def entry(self, row: Sequence[Any]) -> tuple[str, bytes]:
        """Return a row's key and body."""
        return self.entry_key([row[place] for place in self.key]), _encode(row).encode()

    def entry_key(self, values: Sequence[Any]) -> str:
        """Return the key of the row with this primary key."""
        return self.name + _encode(values)


def tables(connection: Connection) -> dict[str, Table]:
    """Describe every table of the store."""
    names = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    found = {}
    for name in column(connection, names):
        about = rows(connection, "SELECT name, pk FROM pragma_table_info(?)", name)
        key = [place for place, (_, is_key) in enumerate(about) if is_key]
        found[name] = Table(name, [each for each, _ in about], key)
    return found


def sequences(connection: Connection) -> tuple[str, bytes]:
    """Return the entry that says how far each table has counted."""
    return SEQUENCES, _encode(rows(connection, f"SELECT * FROM {SEQUENCES}")).encode()


def restore(connection: Connection, known: dict[str, Table], entries: Iterable[Entry]) -> bool:
    """Make the store's rows what these entries say. Returns whether any was deleted."""
    waiting, has_deleted = defaultdict[str, list[list[Any]]](list), False
    counted: list[list[Any]] = []
    for key, body in entries:
        name, _, values = key.partition("[")
        if body is None:
            query = f"DELETE FROM {name} WHERE {known[name].by_key}"
            connection.execute(query, json.loads(f"[{values}"))
            has_deleted |= connection.changes() > 0
        elif name == SEQUENCES:
            counted = json.loads(body)
        else:
            row = [b64decode(each[0]) if type(each) is list else each for each in json.loads(body)]
            waiting[name].append(row)
            if len(waiting[name]) >= _BATCH:
                insert(connection, known[name], waiting.pop(name))
    for name, own in waiting.items():
        insert(connection, known[name], own)
    if counted:
        connection.execute(f"DELETE FROM {SEQUENCES}")
        connection.executemany(f"INSERT INTO {SEQUENCES} VALUES (?, ?)", counted)
    return has_deleted


def insert(connection: Connection, table: Table, new: Iterable[Sequence[Any]]) -> None:
    """Write whole rows, in place of any that they clash with."""
    holes = ", ".join("?" * len(table.columns))
    connection.executemany(f"INSERT OR REPLACE INTO {table.name} VALUES ({holes})", new)


def clear(connection: Connection) -> None:
    """Make a store as empty as a new one."""
    for name in tables(connection).keys() - {"meta"} | {SEQUENCES}:
        connection.execute(f'DELETE FROM "{name}"')
    connection.execute(f"DELETE FROM meta WHERE key NOT IN {OF_THIS_FILE}")
