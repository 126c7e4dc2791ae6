"""The values that Ignis's callers get. Times are ISO 8601 strings."""

from dataclasses import asdict, dataclass, field
from typing import Any

DEFAULT = "default"


class _Plain:
    def to_dict(self: Any) -> dict[str, Any]:
        """Return its fields as JSON values."""
        return asdict(self)


@dataclass(frozen=True)
class Scope(_Plain):
    """Who wrote something, and where."""

    agent: str = DEFAULT
    project: str = DEFAULT
    user: str = DEFAULT
    session: str = DEFAULT


@dataclass(frozen=True, kw_only=True)
class Fact(_Plain):
    """Something that was written. It is `pinned` once its confidence no longer decays."""

    id: str
    content: str
    scope: Scope
    created: str
    last_confirmed: str
    times_seen: int
    confidence: float
    pinned: bool
    superseded_by: str | None
    metadata: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Belief(_Plain):
    """A lesson. `causal` is its cause and effect, with an arrow; `evidence` has facts' ids."""

    id: str
    content: str
    causal: str
    evidence: list[str]
    confidence: float
    confirmed_count: int
    contradicted_by: str | None
    extracted_at: str
    scope: Scope


@dataclass(frozen=True, kw_only=True)
class RecallResult(_Plain):
    """A fact or a belief that fits a query, with a `score` from 0 to 1.

    A `caution` says that it is disputed, partly replaced, or tries to instruct an assistant.
    """

    id: str
    content: str
    confidence: float
    score: float
    scope: dict[str, str]
    created: str
    is_belief: bool = False
    causal: str = ""
    evidence: list[str] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    caution: str = ""
