"""The values that IMI's callers pass and get."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from ebbing.compat.reading import Json
from ebbing.core.errors import InputError
from ebbing.text.tokens import count_tokens

_Choice = TypeVar("_Choice", bound=StrEnum)
_LONGEST_DETAIL = 5_000


class Zoom(StrEnum):
    """How much of a memory is shown: about 10, 40 or 100 tokens, or all of it."""

    ORBITAL = "orbital"
    MEDIUM = "medium"
    DETAILED = "detailed"
    FULL = "full"


class EdgeType(StrEnum):
    """How two memories are linked."""

    CAUSAL = "causal"
    CO_OCCURRENCE = "co_occurrence"
    SIMILAR = "similar"


def chosen(kind: type[_Choice], given: object, name: str) -> _Choice:
    """Check a choice."""
    if given not in list(kind):
        raise InputError(f"`{name}` must be one of: {', '.join(kind)}.")
    return kind(str(given))


def check_details(**details: object) -> None:
    """Check the strings that are kept beside a memory."""
    for name, given in details.items():
        if not isinstance(given, str) or len(given) > _LONGEST_DETAIL:
            raise InputError(f"`{name}` must be text of at most {_LONGEST_DETAIL:,} characters.")


@dataclass(frozen=True, slots=True)
class AffectiveTag:
    """Valence runs from -1 to 1, the others from 0 to 1."""

    salience: float
    valence: float
    arousal: float

    @property
    def fade_resistance(self) -> float:
        """Its salience, weighed by the strength of the feeling."""
        return self.salience * (0.3 + 0.7 * math.hypot(self.valence, self.arousal) / math.sqrt(2))

    def __str__(self) -> str:
        return f"salience={self.salience:.2f}, valence={self.valence:+.2f}"


@dataclass(frozen=True, slots=True)
class Affordance:
    """Something that helped, and with what."""

    action: str
    confidence: float
    conditions: str

    def __str__(self) -> str:
        is_news = self.conditions not in self.action
        return self.action + f" (when: {self.conditions})" * is_news


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryNode:
    """One memory. Each summary is an excerpt of `original`; `created_at` is in epoch seconds."""

    id: str
    original: str
    summary_orbital: str
    summary_medium: str
    summary_detailed: str
    tags: list[str]
    source: str
    created_at: float
    affect: AffectiveTag
    affordances: list[Affordance]
    mass: float
    access_count: int


@dataclass(slots=True)
class NavigationResult:
    """The memories that a query found, each a dict with `id`, `content`, `score` and more."""

    query: str
    zoom: Zoom
    memories: list[Json]

    @property
    def total_tokens_approx(self) -> int:
        """The size of their contents, at four bytes a token."""
        return sum(count_tokens(each["content"]) for each in self.memories)

    def __str__(self) -> str:
        return "\n".join(f"[{each['score']:.2f}] {each['content']}" for each in self.memories)


@dataclass(frozen=True, slots=True, kw_only=True)
class MaintenanceReport:
    """What a dream did. `skipped` names the steps that had no model, or that failed."""

    nodes_processed: int
    clusters_formed: int
    patterns_extracted: int
    convergence: Json
    total_episodic: int
    total_semantic: int
    skipped: list[str]
