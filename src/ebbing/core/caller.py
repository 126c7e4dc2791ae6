"""Who is asking, and from where."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from ebbing.core.records import Trust

DEFAULT_USER = "default"
Access = Literal["read", "write", "destroy", "owner"]  # each includes those before it


@dataclass(frozen=True, slots=True, kw_only=True)
class Caller:
    """Filled in by the door that a request came through, never by its arguments."""

    user: str = DEFAULT_USER
    project: str | None = None  # a name; it wins over `folder`
    folder: str | None = None  # a working folder, which may lie in a project
    branch: str | None = None  # a name; None is main
    agent: str | None = None
    conversation: str | None = None  # the one that its events are noted under
    source: str = "library"
    trust: Trust = "user"
    access: Access = "owner"
    confined_to: Sequence[str] | None = None  # projects' names: no other record is in reach
    overrides: Mapping[str, str] = field(default_factory=dict)  # the caller's EBBING_* variables
    write_id: str | None = None  # the new record's id, so that a retry can't double it

    def has(self, needed: Access) -> bool:
        """Tell whether the caller has this much access. Only the user is ever the owner."""
        levels = get_args(Access)
        is_enough = levels.index(self.access) >= levels.index(needed)
        return is_enough and (needed != "owner" or self.trust == "user")

    def placed(
        self, project: str | None = None, agent: str | None = None, conversation: str | None = None
    ) -> "Caller":
        """Return this caller with whichever of these is given."""
        return replace(
            self,
            project=project or self.project,
            agent=agent or self.agent,
            conversation=conversation or self.conversation,
        )
