"""What became of the files that were ingested."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class FileRead:
    """A file that was new or had changed. `found` tells whether a test recall finds it."""

    path: str
    passages: int
    added: int
    retired: int
    found: bool | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class FileLeft:
    """A file or folder that was not read, or not all of it, and why."""

    path: str
    reason: str


@dataclass(slots=True, kw_only=True)
class Ingested:
    """A report. `added` and `retired` count passages; `gone` names files whose passages faded.

    `withheld` names files that were read but of which some text was left out.
    """

    added: int = 0
    retired: int = 0
    unchanged: int = 0
    read: list[FileRead] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    withheld: list[FileLeft] = field(default_factory=list)
    skipped: list[FileLeft] = field(default_factory=list)
    failed: list[FileLeft] = field(default_factory=list)
