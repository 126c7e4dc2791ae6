"""Results about what sleep has learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from ebbing.core.records import Hit, Record

Severity = Literal["info", "warning", "critical"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Belief:
    """A cause and its effect, in the words of its first `evidence`, which are records' ids.

    One that an LLM drew from several records has its `lesson` in a sentence too.
    """

    id: str
    text: str
    cause: str
    effect: str
    confidence: float
    evidence: list[str]
    contradicted_by: list[str]
    project: str | None
    at: datetime
    lesson: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Action:
    """Something that helped, and the trouble that it helped with, if that was said."""

    id: str
    action: str
    conditions: str | None
    confidence: float
    evidence: list[str]
    similarity: float | None
    project: str | None
    at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """An edge of the graph, between two records' ids. A causal one runs from cause to effect."""

    source: str
    target: str
    type: str
    weight: float
    by_hand: bool = False
    label: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Neighbour:
    """A record, and how it is linked to another."""

    record: Record
    link: Link


@dataclass(frozen=True, slots=True, kw_only=True)
class Topic:
    """Records about one thing. `summary` quotes its `evidence`; an LLM may add a `digest`."""

    id: str
    name: str
    summary: list[str]
    evidence: list[str]
    digest: str | None
    size: int
    conversations: int
    project: str | None
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Recurring:
    """Something that keeps happening, with the records where it did and where it did not."""

    id: str
    kind: Literal["tools", "request", "lesson"]
    text: str
    confidence: float
    evidence: list[str]
    exceptions: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Topology:
    """The graph's shape. `small_world` is 1 for a random graph, and higher for a clustered one."""

    nodes: int
    edges: Mapping[str, int]
    topics: int
    clustering: float = 0
    path_length: float = 0
    small_world: float = 0
    rich_club: float = 0
    regime: str = "insufficient_data"


@dataclass(frozen=True, slots=True, kw_only=True)
class Affect:
    """How much a record matters: as read from its text, then moved by ratings, feedback and use."""

    id: str
    salience: float
    valence: float
    arousal: float
    mass: float
    uses: int
    feedback: float
    successes: int
    failures: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    """What Ebbing would like to know. `entropy` is 1 if either of its records is as likely."""

    id: str
    text: str
    records: list[str]
    entropy: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    """A record with the value of each of its roles, and the share of a query that it meets."""

    record: Record
    score: float
    roles: Mapping[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """An LLM's answer, whose [1] cites the first of `passages`. Without one, `note` says why."""

    text: str | None
    passages: list[Hit]
    cited: list[str]
    note: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """Something that Ebbing did or met. Its details are ids and counts."""

    at: datetime
    kind: str
    severity: Severity
    details: Mapping[str, Any]
