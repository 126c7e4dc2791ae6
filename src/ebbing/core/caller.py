"""Who is asking, and from where."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ebbing.core.records import Trust

DEFAULT_USER = "default"


@dataclass(frozen=True, slots=True, kw_only=True)
class Caller:
    """Filled in by the door that a request came through, never by its arguments."""

    user: str = DEFAULT_USER
    project: str | None = None  # a name; it wins over `folder`
    folder: str | None = None  # a working folder, which may lie in a project
    branch: str | None = None  # a name; None is main
    agent: str | None = None
    source: str = "library"
    trust: Trust = "user"
    overrides: Mapping[str, str] = field(default_factory=dict)  # the caller's EBBING_* variables
    write_id: str | None = None  # the new record's id, so that a retry can't double it
