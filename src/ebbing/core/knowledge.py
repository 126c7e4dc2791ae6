"""Results about what still holds, and about the kinds of memory with a shape of their own."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from ebbing.core.records import Degraded, Record

Verdict = Literal["supported", "contradicted", "outdated", "unknown"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence(Record):
    """A record that bears on a claim, through the words at `span`."""

    relation: Literal["supports", "contradicts", "replaces"]
    span: tuple[int, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Checked:
    """What memory says of a claim. What decides it comes first in `evidence`."""

    verdict: Verdict
    evidence: list[Evidence] = field(default_factory=list)
    degraded: Degraded | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Conflict:
    """Two records that can't both hold, with the span of the words at odds in each."""

    earlier: Record
    later: Record
    earlier_span: tuple[int, int]
    later_span: tuple[int, int]


@dataclass(frozen=True, slots=True, kw_only=True)
class Offer:
    """Something that the user said in one project, which may hold in all."""

    text: str
    record: Record


@dataclass(frozen=True, slots=True, kw_only=True)
class Slept:
    """What one `sleep` did. `skipped` names steps that had no model, `failed` any that broke."""

    embedded: int = 0
    mirrored: int = 0
    expired: int = 0
    replaced: int = 0
    conflicts: int = 0
    repeats: int = 0
    offers: int = 0
    beliefs: int = 0
    actions: int = 0
    confirmed: int = 0
    contradicted: int = 0
    links: int = 0
    topics: int = 0
    insights: int = 0
    faded: int = 0
    tuned: int = 0
    skipped: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """A key and its exact value, or the list of values that were appended. `id` is the latest's."""

    key: str
    value: str | list[str]
    category: str | None
    project: str | None
    id: str
    at: datetime
    valid_to: datetime | None = None
    author: str | None = None  # the teammates who gave it, by commas


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkingState:
    """Where a piece of work stands. `agents` has each unfinished background agent's task."""

    goal: str = ""
    focus: str = ""
    next_action: str = ""
    agents: dict[str, str] = field(default_factory=dict)
    at: datetime | None = None
