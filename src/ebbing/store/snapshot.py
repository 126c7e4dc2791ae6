"""One user's records as columns in RAM: all that ranking needs, and no text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numkong
import numpy as np

from ebbing.core.arrays import Floats, Integers, Mask, Quantized
from ebbing.core.generation import Generation
from ebbing.store.projects import Projects

NONE = -1  # in a column of places: no such record
LABELS = ("project", "kind", "role", "speaker", "agent", "conversation")


def _integers() -> Integers:
    return np.empty(0, np.int64)


@dataclass(frozen=True, slots=True)
class Labels:
    """A column of strings, as codes. Code 0 stands for None."""

    codes: Integers = field(default_factory=_integers)
    values: Mapping[str | None, int] = field(default_factory=lambda: {None: 0})

    def extended(self, new: Iterable[str | None]) -> "Labels":
        """Return this column with more values at its end."""
        values = dict(self.values)
        codes = np.array([values.setdefault(value, len(values)) for value in new], np.int64)
        return Labels(np.concatenate([self.codes, codes]), values)

    def among(self, wanted: Iterable[str | None]) -> Mask:
        """Return where the column holds one of these values."""
        table = np.zeros(len(self.values), np.bool_)
        table[[self.values[value] for value in wanted if value in self.values]] = True
        return table[self.codes]


@dataclass(frozen=True, slots=True)
class Parts:
    """Columns with one entry a part. A record's parts lie side by side."""

    row: Integers = field(default_factory=_integers)
    owner: Integers = field(default_factory=_integers)  # the place of its record
    length: Floats = field(default_factory=lambda: np.empty(0, np.float32))  # in terms
    vectors: Quantized = field(default_factory=lambda: np.empty((0, 0), np.int8))
    scale: Floats = field(default_factory=lambda: np.empty(0, np.float32))  # 1/norm; 0: no vector

    def cosines(self, vector: Quantized) -> Floats:
        """Return the cosine of a vector with every part's; 0 for a part that has none."""
        if not self.vectors.size:
            return np.zeros(len(self.row), np.float32)
        dots = np.asarray(numkong.cdist(vector[None], self.vectors, "dot", out_dtype="float32"))
        cosines: Floats = dots.reshape(-1) * self.scale * inverse_norms(vector[None])[0]
        return cosines


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Columns with one entry a record, as of one change. A *place* is an index into them."""

    projects: Projects
    generation: Generation | None = None
    parts: Parts = field(default_factory=Parts)
    labels: Mapping[str, Labels] = field(default_factory=lambda: dict.fromkeys(LABELS, Labels()))
    row: Integers = field(default_factory=_integers)
    at: Integers = field(default_factory=_integers)
    first_part: Integers = field(default_factory=_integers)
    asks: Mask = field(default_factory=lambda: np.empty(0, np.bool_))
    # A thread is a conversation within one project; a record outside any has one to itself.
    thread: Integers = field(default_factory=_integers)
    before: Integers = field(default_factory=_integers)  # the place of the turn before, or NONE
    after: Integers = field(default_factory=_integers)
    valid_to: Integers = field(default_factory=_integers)  # clock.NEVER while it holds
    successor: Integers = field(default_factory=_integers)  # a place, or NONE
    pinned: Integers = field(default_factory=_integers)  # places

    def __len__(self) -> int:
        return len(self.row)

    def places(self, rows: Iterable[int]) -> Integers:
        """Return the places of those of these rows that the snapshot holds."""
        return locate(self.row, np.fromiter(rows, np.int64))

    def parts_of(self, place: int) -> slice:
        """Return where a record's parts lie."""
        stop = self.first_part[place + 1] if place + 1 < len(self) else len(self.parts.row)
        return slice(int(self.first_part[place]), int(stop))


def locate(ascending: Integers, wanted: Integers) -> Integers:
    """Return the indexes in `ascending` of those wanted values that it holds."""
    if not len(ascending):
        return _integers()
    found = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
    held: Integers = found[ascending[found] == wanted]
    return held


def inverse_norms(vectors: Quantized) -> Floats:
    """Return 1 over each vector's length. Shape: (vectors,)."""
    squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32)
    inverse: Floats = 1 / np.sqrt(np.maximum(squares, 1))
    return inverse
