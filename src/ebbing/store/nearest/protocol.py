"""The protocol of a vector index. It holds numbers, digests and vectors, and never text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from ebbing.core import clock
from ebbing.core.arrays import Floats


class Space(NamedTuple):
    """One user's vectors. No call reaches beyond its space."""

    owner: int
    width: int


class Point(NamedTuple):
    """A part's vector, with its record's time and the digests of its record's labels."""

    part: int
    vector: Floats
    at: int
    labels: Sequence[int]


class Filter(NamedTuple):
    """A point passes if it has one label of each group, and lies between both times."""

    groups: Sequence[Sequence[int]] = ()
    since: int = -clock.NEVER
    until: int = clock.NEVER


class VectorIndex(Protocol):
    """Raises StoreError if it can't be used."""

    def upsert(self, space: Space, points: Iterable[Point]) -> None:
        """Keep these points, in place of any of the same parts."""

    def remove(self, space: Space, parts: Sequence[int]) -> None:
        """Destroy these parts' points."""

    def search(self, space: Space, vector: Floats, among: Filter, limit: int) -> list[int]:
        """Return the parts with the highest cosine among those that pass, the nearest first."""

    def state(self, space: Space) -> Mapping[str, int]:
        """Return what was last noted of a space. It is lost if the points are."""

    def note(self, space: Space, state: Mapping[str, int]) -> None:
        """Note how far a space has been filled, and make it ready to be searched."""

    def clear(self, owner: int) -> None:
        """Destroy all of one owner's points and notes, of any width."""

    def close(self) -> None:
        """End the connections."""
