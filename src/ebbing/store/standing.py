"""What links and marks say of a snapshot's records on one branch, by place."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ebbing.core import clock
from ebbing.core.arrays import Floats, Integers

NONE = -1  # in a column of places: no such record


def _integers() -> Integers:
    return np.empty(0, np.int64)


class Sparse(NamedTuple):
    """A value for each of a few places, which ascend."""

    places: Integers
    values: np.ndarray[Any, Any]

    @classmethod
    def of(cls, by_place: Mapping[int, float]) -> "Sparse":
        """Keep these values."""
        places = sorted(by_place)
        return cls(np.array(places, np.int64), np.array([by_place[place] for place in places]))

    def at(self, places: Integers) -> Floats:
        """Return these places' values, and 0 for any that has none."""
        if not len(self.places):
            return np.zeros(len(places), np.float32)
        found = self.places.searchsorted(places).clip(max=len(self.places) - 1)
        return np.where(self.places[found] == places, self.values[found], 0).astype(np.float32)


class Overtaking(NamedTuple):
    """A sentence that another record's replaced, or disputes. That other record leads it."""

    span: tuple[int, int]
    parts: frozenset[int]  # the rows of the parts that it lies in
    by: int
    by_span: tuple[int, int]
    is_conflict: bool
    terms: frozenset[str]
    other_terms: frozenset[str]  # of the sentences around it

    def concerns(self, cue_terms: Sequence[str]) -> bool:
        """Tell whether a cue that matched its part is not rather about the rest of that."""
        return len(self.terms.intersection(cue_terms)) >= len(
            self.other_terms.intersection(cue_terms)
        )


@dataclass(frozen=True, slots=True)
class Standing:
    """Two columns with one entry a record, and what is known of only a few."""

    valid_to: Integers = field(default_factory=_integers)  # clock.NEVER while it holds
    successor: Integers = field(default_factory=_integers)  # a place, or NONE
    hidden: Integers = field(default_factory=_integers)  # reverted, removed or on another branch
    overtaken: Mapping[int, Sequence[Overtaking]] = field(default_factory=dict)
    overtook: Mapping[int, Sequence[tuple[int, tuple[int, int]]]] = field(default_factory=dict)
    updates: Mapping[int, Sequence[tuple[int, float]]] = field(default_factory=dict)  # by whom
    first_said: Mapping[int, int] = field(default_factory=dict)  # of each repeat
    marks: Mapping[str, Mapping[int, Any]] = field(default_factory=lambda: defaultdict(dict))
    columns: Mapping[str, Sparse] = field(
        default_factory=lambda: defaultdict(lambda: Sparse.of({}))
    )

    def marked(self, kind: str) -> Integers:
        """Return the places that have a numeric mark."""
        return self.columns[kind].places

    def grown(self, count: int) -> "Standing":
        """Return this with records added, up to `count`, that have no link or mark."""
        added = count - len(self.valid_to)
        return replace(
            self,
            valid_to=np.append(self.valid_to, np.full(added, clock.NEVER)),
            successor=np.append(self.successor, np.full(added, NONE)),
        )
