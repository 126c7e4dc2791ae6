"""Vectors that stay on disk, and are read when they are asked for."""

import json
from dataclasses import dataclass, field

import numpy as np

from ebbing.core.arrays import Integers, Quantized
from ebbing.store.database import Database, rows

_KEPT = 8_000  # vectors that were read last
_QUERY = """SELECT part, vector FROM json_each(?) j
            CROSS JOIN vectors ON part = j.value AND generation = ?"""


@dataclass(frozen=True, slots=True)
class StoredVectors:
    """Stands in for the matrix of a snapshot's parts. A vector never changes, but may go."""

    database: Database
    generation: int
    width: int
    parts: Integers  # each place's row
    kept: dict[int, bytes] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """How many numbers the matrix would have."""
        return len(self.parts) * self.width

    def __getitem__(self, places: Integers | slice) -> Quantized:
        wanted: list[int] = self.parts[places].tolist()
        found = {part: vector for part in wanted if (vector := self.kept.get(part))}
        if missing := sorted(set(wanted) - found.keys()):
            with self.database.connection() as connection:
                new = rows(connection, _QUERY, json.dumps(missing), self.generation)
            if len(self.kept) > _KEPT:
                self.kept.clear()
            found.update(new)
            self.kept.update(new[:_KEPT])
        none = bytes(self.width)
        joined = bytearray().join(found.get(part, none) for part in wanted)
        return np.frombuffer(joined, np.int8).reshape(-1, self.width)
