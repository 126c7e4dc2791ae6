"""One user's journal in PostgreSQL. It has a single page, which is read as far as it is new."""

import hmac
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from pathlib import Path
from typing import Self

from ebbing.core.errors import StoreError
from ebbing.core.ids import random_id
from ebbing.core.sealing import Key
from ebbing.store.formats import MIGRATIONS
from ebbing.store.postgres.connections import Connections, Link
from ebbing.store.replication.journal import Entry, Journal, Page

WHOLE_STORE = 0x6562_6269_6E67  # a lock that each write shares, and a move has to itself
_NOTHING = "0:"  # the stamp of a stream that was never written
_HEAD = """SELECT moved_out,
    (SELECT version || ':' || nonce FROM ebbing_commits WHERE stream = %(stream)s
     ORDER BY version DESC LIMIT 1),
    (SELECT nonce FROM ebbing_commits WHERE stream = %(stream)s AND version = %(seen)s)
    FROM ebbing_store"""
_COMMIT = """
    WITH counted AS (
        INSERT INTO ebbing_streams AS s (stream, name, version) VALUES (%(stream)s, %(name)s, 1)
        ON CONFLICT (stream) DO UPDATE SET version = s.version + 1 RETURNING version),
    noted AS (INSERT INTO ebbing_commits SELECT %(stream)s, version, %(nonce)s FROM counted),
    written AS (
        INSERT INTO ebbing_entries SELECT %(stream)s, version, key, body
        FROM counted, unnest(%(keys)b::text[], %(bodies)b::bytea[]) AS new (key, body)
        ON CONFLICT (stream, key) DO UPDATE SET version = excluded.version, body = excluded.body)
    SELECT version FROM counted"""


def prepare(link: Link, key: Key) -> None:
    """Make the tables if they are missing, and refuse those of another key or format."""
    exists, fingerprint = "SELECT 1 WHERE to_regclass('ebbing_store') IS NOT NULL", _mark(key)
    if not link.execute(exists).fetchone():
        link.execute("SELECT pg_advisory_lock(%s)", (WHOLE_STORE,))
        with link.transaction():
            if not link.execute(exists).fetchone():
                link.execute((Path(__file__).parent / "schema.sql").read_bytes())
                first = (len(MIGRATIONS), fingerprint)
                link.execute("INSERT INTO ebbing_store VALUES (%s, %s)", first)
        link.execute("SELECT pg_advisory_unlock(%s)", (WHOLE_STORE,))
    ((found, known),) = link.execute("SELECT format, fingerprint FROM ebbing_store")
    if known != fingerprint:
        raise StoreError(
            "The store in PostgreSQL is sealed with another key. Copy `ebbing.key` from the home "
            "that first used it, and name the copy in the setting `store_key_file`."
        )
    if found > len(MIGRATIONS):
        raise StoreError("This store was written by a newer Ebbing. Upgrade Ebbing to use it.")


def _mark(key: Key) -> bytes:
    return key.derive("fingerprint")[:8]


def number(key: Key, *names: str) -> int:
    """Return a stream's or a lock's number, which does not give its names away."""
    digest = hmac.digest(key.derive("numbers"), "\0".join(names).encode(), "sha256")
    return int.from_bytes(digest[:8], signed=True)


class PostgresJournal(Journal):
    """Each user's entries have a key of their own, and each body is bound to its entry's key."""

    def __init__(self, connections: Connections, key: Key, user: str) -> None:
        self._connections = connections
        self._link: Link | None = None
        self._stream, self._sealer = number(key, user), key.sealer(f"entries of {user}")
        self._name = key.seal("users", user.encode())
        self.stamp: str | None = None  # as of this writer's last entries

    @contextmanager
    def held(self) -> Iterator[Self]:
        """Be the user's only writer. What is written commits as one, when the block ends."""
        if self._link:
            yield self
            return
        with self._connections.borrow() as link, link.transaction():
            query = "SELECT pg_advisory_xact_lock_shared(%s), pg_advisory_xact_lock(%s)"
            link.execute(query, (WHOLE_STORE, self._stream))
            yield self.within(link)

    def within(self, link: Link) -> Self:
        """Return this journal inside a transaction that has the lock."""
        bound = copy(self)
        bound._link = link
        return bound

    def append(self, entries: Mapping[str, bytes]) -> None:
        """Keep these entries, in place of any with their keys."""
        seal = self._sealer.seal
        self._write({key: seal(body, key.encode()) for key, body in entries.items()})

    def erase(self, keys: Collection[str]) -> None:
        """Destroy these bodies. PostgreSQL reuses their room after its next vacuum."""
        self._write(dict.fromkeys(keys))

    def read(self, seen: Mapping[str, str]) -> Iterator[Page]:
        """Yield the page, if anything is new. Its entries are fetched only when they are read."""
        version, _, nonce = (stamp := seen.get("", _NOTHING)).partition(":")
        with self._borrow() as link:
            asked = {"stream": self._stream, "seen": int(version)}
            ((moved_out, head, known),) = link.execute(_HEAD, asked)
        if moved_out:
            raise StoreError(
                f"The store was moved out of {self._connections.name}. "
                "Unset `store` and EBBING_STORE in the home that it was moved to."
            )
        if (head or _NOTHING) != stamp:
            after = int(version) if known == nonce else 0
            yield Page("", head or _NOTHING, self._entries(after), is_whole=not after)

    def _entries(self, after: int) -> Iterator[Entry]:
        """One statement sees whole commits. Any that are newer than the stamp come again."""
        query = "SELECT key, body FROM ebbing_entries WHERE stream = %s AND version > %s"
        with (
            self._borrow() as link,
            link.transaction(),
            link.cursor("entries", binary=True) as cursor,
        ):
            cursor.execute(query, (self._stream, after))
            while batch := cursor.fetchmany(2_000):
                yield from ((key, body and self._opened(key, body)) for key, body in batch)

    def _opened(self, key: str, sealed: bytes) -> bytes:
        if (body := self._sealer.unseal(sealed, key.encode())) is None:
            raise StoreError(f"An entry in {self._connections.name} is damaged. Restore a backup.")
        return body

    def _write(self, entries: Mapping[str, bytes | None]) -> None:
        if not entries:
            return
        nonce = random_id()[:12]
        values = {"stream": self._stream, "name": self._name, "nonce": nonce}
        values |= {"keys": list(entries), "bodies": list(entries.values())}
        with self.held() as journal, journal._borrow() as link:
            ((version,),) = link.execute(_COMMIT, values)
        self.stamp = f"{version}:{nonce}"

    def _borrow(self) -> AbstractContextManager[Link]:
        return nullcontext(self._link) if self._link else self._connections.borrow()
