"""How a later statement bears on an earlier one.

A published model calls "production uses 8200" a contradiction of "staging uses 8100". The
adapters, made by `bench/fit_entailment.py`, teach it to ask for one subject, one attribute and,
before a replacement, a sign of change.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ebbing.encoders import deberta, files, roberta
from ebbing.encoders.adapted import Adapted, encoded

_MAY_OPPOSE, _ARBITERS_SAY = 0.05, 0.6  # a chance; a weight in the geometric mean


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


class Judge(Adapted):
    """Tells how two statements are related. It is quick enough to read every near pair."""

    adapter = Path(__file__).parent / "entailment.npz"

    @staticmethod
    def tokens(tokenizer: Any, first: str, later: str) -> list[int]:
        """Return the model's input for two statements."""
        one, other = (encoded(tokenizer, text).ids[:90] for text in (first, later))
        return [roberta.START, *one, roberta.END, roberta.END, *other, roberta.END]

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """Judge each pair of an earlier and a later statement."""
        outputs = self._run([self.tokens(self._tokenizer, *pair) for pair in pairs])
        return [Relation(*chances.ravel().tolist()) for (chances,) in outputs]


class Arbiter(Judge):
    """A larger judge, which sees what is only implied. It takes about five times as long."""

    adapter = Path(__file__).parent / "arbiter.npz"
    model = files.ARBITER_MODEL
    family: ClassVar[ModuleType] = deberta

    @staticmethod
    def tokens(tokenizer: Any, first: str, later: str) -> list[int]:
        """The longer statement is cut first."""
        one, other = (encoded(tokenizer, text).ids for text in (first, later))
        room = deberta.MOST_TOKENS - 3
        one = one[: max(room // 2, room - len(other))]
        return [deberta.START, *one, deberta.END, *other[: room - len(one)], deberta.END]


@dataclass(frozen=True, slots=True)
class Panel:
    """Both judges. Their mistakes differ, so together they beat either."""

    judge: Judge
    arbiter: Callable[[], Arbiter | None]  # loads it, if it can be had

    def relate(
        self, pairs: Sequence[tuple[str, str]], *, all_pairs: bool = False
    ) -> list[Relation]:
        """Judge each pair. The arbiter reads those that may be at odds, or else `all_pairs`."""
        found = self.judge.relate(pairs)
        open_ones = [n for n, each in enumerate(found) if all_pairs or each.opposes > _MAY_OPPOSE]
        if open_ones and (arbiter := self.arbiter()):
            for number, second in zip(
                open_ones, arbiter.relate([pairs[n] for n in open_ones]), strict=True
            ):
                joint = np.power(second, _ARBITERS_SAY) * np.power(found[number], 1 - _ARBITERS_SAY)
                found[number] = Relation(*(joint / joint.sum()).tolist())
        return found
