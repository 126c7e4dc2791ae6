"""What `sync` tells its callers."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class SyncFolder:
    """A folder in use. Without a `project`, all of the user's memory goes through it.

    `key` lets another device in. `name` is what the others call this one, or this user.
    """

    folder: str
    project: str | None
    name: str
    key: str = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Synced:
    """One folder's round, counted in changes, forgotten records and new conflicts.

    `problems` name their cures, and none has done harm. `repeated` files held nothing new.
    """

    folder: str
    project: str | None
    others: tuple[str, ...]  # the names of those who have joined
    sent: int
    received: int
    forgotten: int
    conflicts: int
    repeated: tuple[str, ...]
    problems: tuple[str, ...]
