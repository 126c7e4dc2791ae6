"""Which parts hold which terms: an inverted index in RAM, as sorted arrays.

A term is known by its CRC-32. A posting is one 64-bit key: that code, the part's place (28 bits)
and how often the part has the term (4 bits).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ebbing.core.arrays import Integers

Codes = NDArray[np.uint32]
_Keys = NDArray[np.uint64]

_PLACE_AND_TIMES, _MOST_TIMES = 0xFFFF_FFFF, 15
_LARGEST_MERGE = 1_000_000  # postings; merging needs room for a second copy


def encode(terms: Iterable[str]) -> Codes:
    """Return each term's code, in the byte order that the store keeps."""
    return np.array([crc32(term.encode()) for term in terms], "<u4")


@dataclass(frozen=True, slots=True)
class Postings:
    """Sorted runs of keys. A write adds a run, and runs of like size are merged."""

    runs: tuple[_Keys, ...] = ()

    def extended(self, codes: Codes, places: Integers) -> "Postings":
        """Return this index with new parts, given as a code and a place for each use of a term."""
        uses = codes.astype(np.uint64) << 32 | places.astype(np.uint64) << 4
        keys, times = np.unique(uses, return_counts=True)
        runs = [*self.runs, keys | np.minimum(times, _MOST_TIMES).astype(np.uint64)]
        while len(runs) > 1 and len(runs[-2]) <= min(2 * len(runs[-1]), _LARGEST_MERGE):
            merged = np.concatenate(runs[-2:])
            merged.sort()
            runs[-2:] = [merged]
        return Postings(tuple(runs))

    def find(self, codes: Codes) -> list[tuple[Integers, Integers]]:
        """Return, for each term, the places of its parts and how often each has it."""
        bounds = [(run, first.tolist(), stop.tolist()) for run, first, stop in self._bounds(codes)]
        found = []
        for number in range(len(codes)):
            pieces = [run[first[number] : stop[number]] for run, first, stop in bounds]
            keys = np.concatenate(pieces or [np.empty(0, np.uint64)]).view(np.int64)
            found.append(((keys & _PLACE_AND_TIMES) >> 4, keys & _MOST_TIMES))
        return found

    def counts(self, codes: Codes) -> Integers:
        """Return how many parts hold each term."""
        counts = np.zeros(len(codes), np.int64)
        for _, first, stop in self._bounds(codes):
            counts += stop - first
        return counts

    def _bounds(self, codes: Codes) -> list[tuple[_Keys, Integers, Integers]]:
        lowest = codes.astype(np.uint64) << 32
        highest = lowest | _PLACE_AND_TIMES
        return [(run, run.searchsorted(lowest), run.searchsorted(highest)) for run in self.runs]
