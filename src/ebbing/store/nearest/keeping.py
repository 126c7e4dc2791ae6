"""One user's part of a vector index: keeping it level with the store, and asking it."""

import hmac
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from ebbing.core.arrays import Floats, Integers, Mask
from ebbing.store import generations
from ebbing.store.database import Connection, Database, column, rows
from ebbing.store.nearest.protocol import Filter, Point, Space, VectorIndex
from ebbing.store.snapshot import LABELS, Snapshot, locate

_BATCH, _MOST_IN_A_GROUP = 5_000, 100
_LEVEL = """SELECT (SELECT seq FROM sqlite_sequence WHERE name = 'vectors'),
                   (SELECT max(row) FROM erased_parts)"""
_NEW = f"""SELECT v.seq, part, vector, at, {", ".join(LABELS)} FROM vectors v
    CROSS JOIN parts p ON p.row = part CROSS JOIN records r ON r.row = record
    WHERE v.seq > ? AND +generation = ? AND +user = ? ORDER BY v.seq"""


class Keeper:
    """The index notes how far it is filled. What lies beyond is scanned exactly."""

    def __init__(self, index: VectorIndex, database: Database, user: str, secret: bytes) -> None:
        self._index, self._database, self._user = index, database, user
        self._secret = hmac.digest(secret, user.encode(), "sha256")
        self._owner = _digest(self._secret, "owner", None)

    def is_level(self) -> bool:
        """Tell whether the index has all that the store has, and nothing that it has not."""
        with self._database.read() as connection:
            if (stored := generations.find(connection)) is None:
                return True
            return self._index.state(self._space(stored)) == _level(connection, stored.row)

    def level(self, most: int | None = None) -> int:
        """Remove what was forgotten, and add up to `most` vectors. Returns how many were added."""
        with self._database.read() as connection:
            if (stored := generations.find(connection)) is None:
                return 0
            space, level = self._space(stored), _level(connection, stored.row)
            if not _leads_to(state := self._index.state(space), level):
                self.clear()
                state = level | {"vector": 0}
            query = "SELECT part FROM erased_parts WHERE row > ? AND user = ?"
            if erased := column(connection, query, state["erased"], self._user):
                self._index.remove(space, erased)
            new = connection.execute(_NEW, (state["vector"], stored.row, self._user))
            wanted, count, last = islice(new, most), 0, state["vector"]
            while batch := list(islice(wanted, _BATCH)):
                self._index.upsert(space, self._points(batch))
                count, last = count + len(batch), batch[-1][0]
            new.close()
            self._index.note(space, level | {"vector": last} if count == most else level)
        return count

    def clear(self) -> None:
        """Destroy all that the index has of this user."""
        self._index.clear(self._owner)

    def nearest(
        self, connection: Connection, snapshot: Snapshot, vector: Floats, among: Mask, limit: int
    ) -> Integers | None:
        """Return parts of these records that include the nearest; None if the index can't tell."""
        if (stored := generations.find(connection)) is None:
            return None
        space, parts = self._space(stored), snapshot.parts
        # It may be ahead of this transaction, which does no harm.
        if (state := self._index.state(space)).get("generation") != stored.row:
            return None
        found = self._index.search(space, vector, self._filter(snapshot, among), limit)
        query = "SELECT part FROM vectors WHERE seq > ? AND +generation = ?"
        later = column(connection, query, state["vector"], stored.row)
        places = locate(parts.row, np.array(found + later, np.int64))
        places = places[among[parts.owner[places]]]
        # A tag is not known to the index, nor is what a branch hides.
        return places if 3 * len(places) >= limit else None

    def _filter(self, snapshot: Snapshot, among: Mask) -> Filter:
        """Return the narrowest that lets all of these records pass."""
        if among.all():
            return Filter()
        groups = []
        for name, labels in snapshot.labels_as_stored.items():
            is_used = np.zeros(len(labels.values), np.bool_)
            is_used[labels.codes[among]] = True
            if is_used.sum() <= _MOST_IN_A_GROUP and not is_used[labels.codes].all():
                used = (text for text, code in labels.values.items() if is_used[code])
                groups.append([_digest(self._secret, name, text) for text in used])
        times = snapshot.at[among]
        return Filter(groups, int(times.min()), int(times.max()))

    def _points(self, found: list[Any]) -> Iterator[Point]:
        for _, part, blob, at, *labels in found:
            digests = [_digest(self._secret, *each) for each in zip(LABELS, labels, strict=True)]
            yield Point(part, np.frombuffer(blob, np.int8).astype(np.float32), at, digests)

    def _space(self, stored: generations.Stored) -> Space:
        return Space(self._owner, stored.generation.width)


def _level(connection: Connection, generation: int) -> dict[str, int]:
    vector, erased = rows(connection, _LEVEL)[0]
    return {"generation": generation, "vector": vector or 0, "erased": erased or 0}


def _leads_to(state: Mapping[str, int], level: Mapping[str, int]) -> bool:
    """False for a new index, another model, or a store that was put back to a backup."""
    is_same_model = state.get("generation") == level["generation"]
    return is_same_model and all(state[name] <= level[name] for name in level)


@lru_cache(maxsize=1_024)
def _digest(secret: bytes, name: str, text: object) -> int:
    """It has 52 bits, so that JSON carries it whole."""
    return int.from_bytes(hmac.digest(secret, repr((name, text)).encode(), "sha256")[:7]) >> 4
