"""An encrypted SQLite file that threads and processes share."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from ebbing.core.errors import StoreError, from_os_error

MAIN = "main"


class Connection(apsw.Connection):
    """A connection, with its borrower's branch and the only projects that it may read, if any."""

    branch = MAIN
    confined_to: Sequence[str] | None = None


class DamagedError(StoreError):
    """A file's pages can't be read. One that is merely busy or read-only is not damaged."""


_FAULTS: dict[type[apsw.Error], str] = {
    apsw.FullError: "No room to write {}. Free some disk space and try again.",
    apsw.IOError: "The disk refused to read or write {}. Free some disk space or check the disk.",
    apsw.BusyError: "Another process has kept {} locked. Wait for it to finish and try again.",
    apsw.ReadOnlyError: "{} is read-only. Check its permissions.",
    apsw.CantOpenError: "Can't open {}. Check its permissions and the free disk space.",
    apsw.TooBigError: "That text is too large for {}. Split it up.",
}


class Database:
    """Hands out connections inside transactions. Readers never wait for a writer."""

    cache_kilobytes = 4_000  # of each connection
    stamp = (0, 0)  # it changes when another file takes this one's place

    def __init__(self, path: Path, key: bytes, *, durable: bool = True, wait: float = 60) -> None:
        # Plain apsw has the same import name, ignores the key and would write plain text.
        if not hasattr(apsw, "mc_version"):
            raise StoreError(
                "The installed `apsw` can't encrypt. Uninstall it, and reinstall `apsw-sqlite3mc`."
            )
        self.path = path
        self._key, self._durable, self._wait = key, durable, wait
        self._idle: list[Connection] = []
        self._closed = False
        self.last_used: Callable[[str], int | None] = lambda _id: None  # for SQL, by record
        self._writing = threading.Lock()
        with faults(path):
            _create(path)
        with self.connection() as connection:
            connection.pragma("journal_mode", "wal")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """See one consistent state of the database."""
        with self.connection() as connection, _transaction(connection, "BEGIN"):
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Write all or nothing. Leaving the block without an error makes it durable."""
        with (
            self._writing,
            self.connection() as connection,
            _transaction(connection, "BEGIN IMMEDIATE"),
        ):
            yield connection

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Borrow a connection with no transaction open."""
        self._check_open()
        with faults(self.path):
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                if self._closed:
                    connection.close()
                else:
                    connection.branch, connection.confined_to = MAIN, None
                    self._idle.append(connection)

    def empty_log(self, *, patient: bool = True) -> bool:
        """Fold the write-ahead log into the file and cut it to nothing. False if it is in use."""
        with self.connection() as connection:
            connection.set_busy_timeout(int(self._wait * 1000) if patient else 50)
            try:
                busy, _, _ = rows(connection, "PRAGMA wal_checkpoint(TRUNCATE)")[0]
            finally:
                connection.set_busy_timeout(int(self._wait * 1000))
        return not busy

    def copy_to(self, path: Path, key: bytes) -> None:
        """Write one state of it to a new file, under another key. Every page is checked on the way.

        It goes through SQLite, as copying the file would drop this process's locks on it.
        """
        for end in ("", "-wal", "-shm"):
            path.with_name(path.name + end).unlink(missing_ok=True)
        with self.connection() as source:
            _check_last_page(source, self.path)
            _create(path)
            try:
                with closing(_keyed(path, key)) as target:
                    target.pragma("journal_mode", "off")
                    target.pragma("fullfsync", True)
                    with target.backup("main", source, "main") as backup:
                        backup.step()
            except (apsw.FullError, apsw.CantOpenError) as error:
                raise StoreError(_FAULTS[type(error)].format(path)) from error

    def shrink(self) -> None:
        """Give back the room of deleted rows."""
        with self.connection() as connection:
            connection.execute("VACUUM")
        self.empty_log()

    def rest(self) -> None:
        """Close the idle connections. The next use opens another."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def close(self) -> None:
        """Close idle connections now, and borrowed ones as they come back."""
        self._closed = True
        self.rest()

    def _check_open(self) -> None:
        if self._closed:
            raise StoreError("This Memory is closed. Open a new one.")

    def _connect(self) -> Connection:
        connection = _keyed(self.path, self._key)
        try:
            connection.set_busy_timeout(int(self._wait * 1000))
            connection.pragma("synchronous", "full" if self._durable else "normal")
            connection.pragma("fullfsync", self._durable)
            connection.pragma("secure_delete", "on")
            connection.pragma("temp_store", "memory")
            connection.pragma("cache_size", -self.cache_kilobytes)
            connection.pragma("journal_size_limit", 16 << 20)
            connection.create_scalar_function(
                "branch", lambda *_: connection.branch, 0, deterministic=True
            )
            connection.create_scalar_function(
                "last_used", lambda *ids: self.last_used(str(ids[0])), 1
            )
        except apsw.Error:
            connection.close()
            raise
        return connection


@contextmanager
def faults(path: Path) -> Iterator[None]:
    """Say what a failure of SQLite or of the disk means for the user."""
    try:
        yield
    except (apsw.NotADBError, apsw.CorruptError) as error:
        message = f"{path} is damaged, or the key is not its own. Run `ebbing doctor`."
        raise DamagedError(message) from error
    except tuple(_FAULTS) as error:
        raise StoreError(_FAULTS[type(error)].format(path)) from error
    except OSError as error:
        raise from_os_error(error) from error


def _create(path: Path) -> None:
    """Only a new file is opened: closing a descriptor of an open one would drop SQLite's locks."""
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))


def _check_last_page(connection: Connection, path: Path) -> None:
    """A page that was cut short is read without its seal being checked, and comes out as noise.

    That is harmless if the write-ahead log has the whole page, as after a full disk.
    """
    is_cut = path.stat().st_size % connection.pragma("page_size")
    if is_cut and value(connection, "PRAGMA quick_check(1)") != "ok":
        raise apsw.CorruptError


def _keyed(path: Path, key: bytes) -> Connection:
    connection = Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)
    connection.pragma("cipher", "chacha20")
    connection.pragma("key", f"raw:{key.hex()}")
    return connection


@contextmanager
def _transaction(connection: Connection, begin: str) -> Iterator[None]:
    connection.execute(begin)
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


@contextmanager
def recording(connection: Connection) -> Iterator[list[tuple[str, list[object]]]]:
    """Yield a list that ends up with the table and primary key of each row that was changed."""
    touched: list[tuple[str, list[object]]] = []
    with closing(apsw.Session(connection, "main")) as session:
        session.attach()
        yield touched
        for each in apsw.Changeset.iter(session.patchset()):
            values = (each.new if each.op == "INSERT" else each.old) or ()
            touched.append((each.name, [values[place] for place in sorted(each.pk_columns)]))


def renew_epoch(connection: Connection) -> None:
    """Have every index in RAM start afresh."""
    connection.execute("UPDATE meta SET value = abs(random()) WHERE key = 'epoch'")


def rows(connection: Connection, query: str, *values: Any) -> list[Any]:
    """Return every row of a query, as tuples."""
    return connection.execute(query, values).fetchall()


def column(connection: Connection, query: str, *values: Any) -> list[Any]:
    """Return the first column of a query."""
    return [row[0] for row in connection.execute(query, values)]


def value(connection: Connection, query: str, *values: Any) -> Any:
    """Return the first value of a query, or None."""
    found = column(connection, query, *values)
    return found[0] if found else None
