"""Results about the history of changes."""

from dataclasses import dataclass, field
from datetime import datetime

from ebbing.core.knowledge import Conflict
from ebbing.core.records import Record


@dataclass(frozen=True, slots=True, kw_only=True)
class Effect:
    """One thing that a change did to a record, in words: "added", "replaced", "pinned"…."""

    what: str
    record: Record


@dataclass(frozen=True, slots=True, kw_only=True)
class Logged:
    """One change, with its first few effects out of `count`. `note` names a tag or a branch."""

    id: str
    at: datetime
    operation: str
    actor: str
    branch: str
    reverted: bool
    note: str
    count: int
    effects: list[Effect]


@dataclass(frozen=True, slots=True, kw_only=True)
class Diff:
    """What happened between two points, and what was `undone`. Each lists a few of its count."""

    done: list[Effect] = field(default_factory=list)
    undone: list[Effect] = field(default_factory=list)
    done_count: int = 0
    undone_count: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Applied(Diff):
    """What a revert or a merge did, or would do. Reverting the change `id` undoes it."""

    id: str | None = None
    conflicts: list[Conflict] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class Point:
    """A named point in the log: a tag, or where a branch forked and how many changes it has."""

    name: str
    id: str
    at: datetime
    changes: int = 0
