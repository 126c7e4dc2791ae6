"""How a later statement bears on an earlier one.

The published model calls "production uses 8200" a contradiction of "staging uses 8100". The
adapter, made by `bench/fit_entailment.py`, teaches it to ask for one subject, one attribute and,
before a replacement, a sign of change.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ebbing.encoders.adapted import END, START, Adapted, encoded

_MOST_TOKENS = 90  # of each statement


class Relation(NamedTuple):
    """Four chances that add up to 1."""

    compatible: float  # both can hold, and the first does not settle the later
    supports: float  # the first makes the later true
    conflicts: float  # they can't both hold, and nothing says that anything changed
    replaces: float

    @property
    def opposes(self) -> float:
        """The chance that they can't both hold."""
        return self.conflicts + self.replaces


RELATIONS = Relation._fields


def pair_tokens(tokenizer: Any, first: str, later: str) -> list[int]:
    """Return the model's input for two statements."""
    one, other = (encoded(tokenizer, text).ids[:_MOST_TOKENS] for text in (first, later))
    return [START, *one, END, END, *other, END]


class Judge(Adapted):
    """Tells how two statements are related."""

    adapter = Path(__file__).parent / "entailment.npz"

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """Judge each pair of an earlier and a later statement."""
        outputs = self._run([pair_tokens(self._tokenizer, *pair) for pair in pairs])
        return [Relation(*chances.ravel().tolist()) for (chances,) in outputs]


class Published(Adapted):
    """The model as it was published, which is the better judge of a plain paraphrase."""

    def implies(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        """Return each pair's chances that the first implies the second, and that it excludes it."""
        outputs = self._run([pair_tokens(self._tokenizer, *pair) for pair in pairs])
        return [(float(chances.flat[1]), float(chances.flat[0])) for (chances,) in outputs]
