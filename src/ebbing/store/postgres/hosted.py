"""A store in PostgreSQL, as one node sees it."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from ebbing.core.errors import StoreError
from ebbing.core.files import private_folder
from ebbing.core.home import Home
from ebbing.core.sealing import Key
from ebbing.core.system import file_lock
from ebbing.store.formats import lay_out
from ebbing.store.postgres.connections import Connections, Link
from ebbing.store.postgres.journal import WHOLE_STORE, PostgresJournal, number, prepare
from ebbing.store.replication.replica import Replica
from ebbing.store.stores import COMMON

_KEPT_OPEN = 32  # users' files
_KEPT_ON_DISK, _NOTED_EVERY = 7 * 86_400, 3_600  # seconds, after a user's last use
_DUE = "version > slept_version OR slept_at < now() - interval '1 day'"  # expiries pass


class Hosted:
    """Each user has a replica in the home's `cache`. Making one needs no connection."""

    is_shared = True

    def __init__(self, home: Home, own_key: Key, key: Key, url: str) -> None:
        self._home, self._own_key, self._key = home, own_key, key
        self._last_used: Callable[[str], int | None] = lambda _id: None
        self._connections = Connections(url, "store", partial(prepare, key=key))
        self._replicas = WeakValueDictionary[str, Replica]()
        self._recent = OrderedDict[str, tuple[Replica, float]]()  # with when its use was noted
        self._lock, self._is_closed = threading.Lock(), False
        self._swept: dict[str, int] = {}
        self.identity = key.derive("identity").hex()
        self.common = self.database(COMMON)

    def learn_uses_from(self, last_used: Callable[[str], int | None]) -> None:
        """Have SQL's `last_used` answered by this, in each replica that is opened from now on."""
        self._last_used = last_used

    def database(self, user: str) -> Replica:
        """Return a user's replica. Those that were used longest ago let go of their files."""
        with self._lock:
            if self._is_closed:
                raise StoreError("This Memory is closed. Open a new one.")
            is_open = user in self._recent
            replica, noted = self._recent.pop(user) if is_open else (self._replica(user), 0.0)
            if time.time() > noted + _NOTED_EVERY:
                self._in_use(user).touch()
                noted = time.time()
            self._recent[user] = replica, noted
            if len(self._recent) > _KEPT_OPEN:
                self._recent.popitem(last=False)[1][0].rest()
        return replica

    def journal(self, user: str) -> PostgresJournal:
        """Return a user's journal."""
        return PostgresJournal(self._connections, self._key, user)

    def users(self) -> list[str]:
        """Return everyone for whom anything was ever stored."""
        return list(self._versions())

    def activity(self) -> int:
        """Return a number that changes with every write, or 0 while no sleep is due."""
        return sum(self._versions(_DUE).values())

    def sleepers(self) -> list[str]:
        """Return the users whom no node has put to sleep since they were last written to."""
        return list(self._versions(_DUE))

    @contextmanager
    def sleeping(self, user: str) -> Iterator[None]:
        """Note a whole sleep, unless it is cut off."""
        stream = number(self._key, user)
        with self._connections.borrow() as link:
            query = "SELECT max(version) FROM ebbing_streams WHERE stream = %s"
            ((version,),) = link.execute(query, (stream,))
        yield
        with self._connections.borrow() as link:
            query = (
                "UPDATE ebbing_streams SET slept_version = %s, slept_at = now() WHERE stream = %s"
            )
            link.execute(query, (version or 0, stream))

    def exclusive(self, work: str, user: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        """Be the only one, on any node, who does this work for a user."""
        return self._connections.lock(number(self._key, user, work), wait=wait)

    @contextmanager
    def frozen(self) -> Iterator[Link]:
        """Keep every writer out, for the length of one transaction."""
        with self._connections.borrow() as link, link.transaction():
            link.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            link.execute("SELECT pg_advisory_xact_lock(%s)", (WHOLE_STORE,))
            yield link

    def sweep(self) -> None:
        """Let `forget` reach the files of users who are not being served.

        A file is emptied if it is long unused, or if its user is no longer in PostgreSQL.
        """
        notes = set(self._home.cache.glob("*.used")) - {self._in_use(COMMON)}
        for note in [each for each in notes if time.time() - each.stat().st_mtime > _KEPT_ON_DISK]:
            notes.remove(note)
            note.unlink()
            self._empty(note)
        for user, version in self._versions().items():
            if (note := self._in_use(user)) in notes and self._swept.get(user) != version:
                with self._lock:
                    replica = self._replica(user)
                replica.catch_up()
                replica.rest()
                self._swept[user] = version
            notes.discard(note)
        for note in notes:
            self._empty(note)

    def close(self) -> None:
        """Let go of files and connections."""
        self._is_closed = True
        for replica in list(self._replicas.values()):
            replica.close()
        self._connections.close()

    def _replica(self, user: str) -> Replica:
        if (replica := self._replicas.get(user)) is None:
            path = self._path(user)
            with file_lock(self._home.run / "open.lock"):
                private_folder(path.parent)
                replica = Replica(path, self._own_key.derive("store"), self.journal(user))
                lay_out(replica.write_locally)
            replica.last_used, self._replicas[user] = self._last_used, replica
        return replica

    def _empty(self, note: Path) -> None:
        if (path := note.with_suffix(".db")).exists():
            with suppress(StoreError):  # such as one that an earlier key sealed
                key = self._own_key.derive("store")
                with closing(Replica(path, key, self.journal(COMMON))) as replica:
                    replica.empty()

    def _path(self, user: str) -> Path:
        return self._home.cache / f"{self._own_key.derive(f'cache of {user}')[:12].hex()}.db"

    def _in_use(self, user: str) -> Path:
        """A file apart, as a descriptor of SQLite's own must not be opened."""
        return self._path(user).with_suffix(".used")

    def _versions(self, condition: str = "true") -> dict[str, int]:
        with self._connections.borrow() as link:
            query = f"SELECT name, version FROM ebbing_streams WHERE {condition} ORDER BY stream"
            found = link.execute(query).fetchall()
        names = self._key.sealer("users")
        versions = {(names.unseal(name) or b"").decode(): version for name, version in found}
        return {user: version for user, version in versions.items() if user != COMMON}
