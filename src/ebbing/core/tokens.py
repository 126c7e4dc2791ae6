"""What lets a program in over HTTP."""

from dataclasses import dataclass
from datetime import datetime

from ebbing.core.caller import Access


@dataclass(frozen=True, slots=True, kw_only=True)
class Token:
    """A token's terms. No `projects` means all. `token`, the secret, is told only once."""

    name: str
    user: str
    projects: tuple[str, ...] | None
    access: Access
    created_at: datetime
    token: str | None = None
