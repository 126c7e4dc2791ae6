"""Moving a whole store into PostgreSQL, and out again. Either all of it moves, or nothing does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ebbing.core.errors import InputError, StoreError
from ebbing.core.ids import random_id
from ebbing.store import cursors, generations
from ebbing.store.database import Connection, Database, column, renew_epoch, rows, value
from ebbing.store.postgres.hosted import Hosted
from ebbing.store.replication import rows as entries
from ebbing.store.replication.rows import Table
from ebbing.store.stores import COMMON

Advance = Callable[[int, int], None]
_BATCH = 20_000  # entries
_BY_CHANGE = "(SELECT user FROM changes WHERE seq = t.change)"
_BY_RECORD = "(SELECT user FROM records WHERE row = t.record)"
_BY_PART = "(SELECT user FROM parts JOIN records r ON r.row = record WHERE parts.row = t.part)"
_BY_FOLDER = "(SELECT user FROM folders WHERE id = t.folder)"
_FOR_ALL = ("meta", "generations")
_OWNERS = {  # any other table has a column `user`
    **dict.fromkeys(("links", "marks", "tombstones", "hidden"), _BY_CHANGE),
    **dict.fromkeys(("parts", "topic_members", "topic_words"), _BY_RECORD),
    **dict.fromkeys(("vectors", "awaiting_vectors"), _BY_PART),
    **dict.fromkeys(("folder_files", "folder_items", "team_records"), _BY_FOLDER),
    "edges": "(SELECT user FROM records WHERE row = t.source)",
    "tokens": f"'{COMMON}'",
}
# The table whose rows a column counts. A `row` or a `seq` counts those of its own.
_COUNTED = {"change": "changes", "record": "records", "part": "parts"}


def move_in(source: Database, hosted: Hosted, advance: Advance, switch: Callable[[], None]) -> int:
    """Copy every row, read it back, call `switch`, and empty the file. Returns the records."""
    with source.write() as connection:
        if value(connection, "SELECT 1 FROM meta WHERE key = 'moved_out'"):
            raise InputError("The store is in PostgreSQL already. See `ebbing store`.")
        with hosted.frozen() as link:
            if link.execute("SELECT 1 FROM ebbing_streams LIMIT 1").fetchone():
                raise InputError(
                    "That database holds a store already. Name an empty one or, to use that "
                    "store, run `ebbing config set store URL`."
                )
            link.execute("UPDATE ebbing_store SET moved_out = false")
            sent = Counter[str]()
            for user, batch in _batches(connection, advance):
                hosted.journal(user).within(link).append(batch)
                sent[user] += len(batch)
            for user, count in sent.items():
                pages = hosted.journal(user).within(link).read({})
                _check(sum(1 for page in pages for _ in page.entries) == count)
        switch()
        count = value(connection, "SELECT count(*) FROM records")
        entries.clear(connection)
        connection.execute("INSERT INTO meta VALUES ('moved_out', 1)")
        renew_epoch(connection)
    source.shrink()
    return int(count)


def _batches(connection: Connection, advance: Advance) -> Iterator[tuple[str, dict[str, bytes]]]:
    tables = entries.tables(connection)
    for_all = dict([entries.sequences(connection)])
    for name in _FOR_ALL:
        found = rows(connection, f"SELECT * FROM {name}")
        for_all |= (tables[name].entry(row) for row in found if row[0] not in entries.OF_THIS_FILE)
    names = [name for name in tables if name not in _FOR_ALL]
    total = sum(value(connection, f"SELECT count(*) FROM {name}") for name in names)
    waiting, users, done = defaultdict[str, dict[str, bytes]](dict), {COMMON}, 0
    for name in names:
        query = f"SELECT {_OWNERS.get(name, 'user')}, * FROM {name} t"
        for user, *row in connection.execute(query):
            if user is not None:  # else it is left over from a forgotten record
                waiting[str(user)].update([tables[name].entry(row)])
            if (done := done + 1) % _BATCH == 0:
                users.update(waiting)
                yield from waiting.items()
                waiting.clear()
                advance(done, total)
    yield from ((user, waiting[user] | for_all) for user in users.union(waiting))


def move_out(hosted: Hosted, target: Database, advance: Advance, switch: Callable[[], None]) -> int:
    """Copy every user's rows, count them, call `switch`, and empty PostgreSQL's tables."""
    with hosted.frozen() as link:
        with target.write() as connection:
            if value(connection, "SELECT 1 FROM changes UNION ALL SELECT 1 FROM tokens"):
                raise InputError(
                    f"{target.path} holds a store already. Move into a new home, with --home."
                )
            entries.clear(connection)
            users = [COMMON, *hosted.users()]
            for done, user in enumerate(users):
                with hosted.database(user).read() as own:
                    _take_in(own, connection)
                advance(done + 1, len(users))
            connection.execute("UPDATE meta SET value = ? WHERE key = 'device'", (random_id(),))
            renew_epoch(connection)
            count = value(connection, "SELECT count(*) FROM records")
        switch()
        link.execute("TRUNCATE ebbing_streams, ebbing_commits, ebbing_entries")
        link.execute("UPDATE ebbing_store SET moved_out = true")
    return int(count)


def _take_in(source: Connection, target: Connection) -> None:
    """Each user has counted rows from 1, so they are moved past those that are here."""
    tables = entries.tables(target)
    shifts = {name: _last_row(target, table) for name, table in tables.items()}
    for name, table in tables.items():
        if name not in (*_FOR_ALL, "vectors"):
            count = f"SELECT count(*) FROM {name}"
            before = value(target, count)
            found = source.execute(f"SELECT * FROM {name}")
            entries.insert(target, table, (_shifted(table, row, shifts) for row in found))
            _check(value(target, count) - before == value(source, count))
    _take_in_vectors(source, target, shifts["parts"])
    for name, last in rows(source, f"SELECT * FROM {entries.SEQUENCES}"):
        query = f"UPDATE {entries.SEQUENCES} SET seq = max(seq, ?) WHERE name = ?"
        target.execute(query, (last + shifts[name], name))


def _last_row(connection: Connection, table: Table) -> int:
    if (first := table.columns[0]) not in ("row", "seq"):
        return 0
    counted = value(connection, f"SELECT seq FROM {entries.SEQUENCES} WHERE name = ?", table.name)
    return int(counted or value(connection, f"SELECT max({first}) FROM {table.name}") or 0)


def _shifted(table: Table, row: Sequence[Any], shifts: dict[str, int]) -> list[Any]:
    new = list(row)
    for place, name in enumerate(table.columns):
        if name in ("row", "seq"):
            new[place] += shifts[table.name]
        elif name in _COUNTED and isinstance(row[place], int):
            new[place] += shifts[_COUNTED[name]]
        elif table.name == "edges" and name in ("source", "target"):
            new[place] += shifts["records"]
        elif (table.name, name) == ("cursors", "state"):
            new[place] = cursors.shifted(row[place], shifts["records"])
        elif (table.name, name) == ("folders", "sent_up_to"):
            new[place] = "{}"
    return new


def _take_in_vectors(source: Connection, target: Connection, shift: int) -> None:
    """A user whom `reembed` had not reached gets new vectors later."""
    if (own := generations.find(source)) is None:
        return
    stored = generations.find(target) or generations.add(target, own.generation, in_use=True)
    found = "SELECT part + ?1, vector FROM vectors WHERE generation = ?2 ORDER BY seq"
    if stored.generation == own.generation:
        query = f"INSERT INTO vectors VALUES (NULL, ?, {stored.row}, ?)"
        refused = column(source, "SELECT value FROM meta WHERE key GLOB ?", f"refused:{own.row}:*")
        notes = [(f"refused:{stored.row}:{each}", each) for each in refused]
        target.executemany("INSERT OR IGNORE INTO meta VALUES (?, ?)", notes)
    else:
        query = "INSERT INTO awaiting_vectors SELECT ?1 WHERE ?2 IS NOT NULL"
    target.executemany(query, source.execute(found, (shift, own.row)))


def _check(is_whole: bool) -> None:
    if not is_whole:
        raise StoreError("The copy differs from the store, so nothing was moved. Report this bug.")
