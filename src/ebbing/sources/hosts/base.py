"""What Ebbing needs to know of a host: its events, its transcripts and its settings files."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ebbing.core.records import Turn

Moment = Literal["start", "prompt", "reply", "end"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """A hook's payload, in terms that all hosts share."""

    moment: Moment
    conversation: str
    folder: str | None = None
    transcript: Path | None = None
    text: str = ""  # the prompt or the reply
    key: str | None = None  # the same for a prompt and its reply
    after_compaction: bool = False


@dataclass(slots=True)
class Reading:
    """What a transcript's earlier lines say about its later ones."""

    conversation: str | None = None
    folder: str | None = None
    tools: list[str] = field(default_factory=list)  # called since the last turn
    ignored: bool = False

    def take_tools(self) -> tuple[str, ...]:
        """Hand the pending tool calls to a turn."""
        tools, self.tools = tuple(self.tools), []
        return tools


@dataclass(frozen=True, slots=True, kw_only=True)
class Wiring:
    """How a host is to call Ebbing."""

    hook: str  # a shell command
    server: Sequence[str]  # the MCP server's program and arguments
    approved_tools: Sequence[str]


@dataclass(frozen=True, slots=True)
class Edit:
    """How one of a host's files changes. `rewrite` raises ValueError on text it can't parse."""

    path: Path
    adds: str
    rewrite: Callable[[str], str]


class Host(ABC):
    """One assistant. It knows its own formats and nothing about the store."""

    name: str
    title: str

    @property
    @abstractmethod
    def folder(self) -> Path:
        """Where the host keeps its settings."""

    def is_installed(self) -> bool:
        """Tell whether this user has the host."""
        return self.folder.is_dir() or shutil.which(self.name) is not None

    @abstractmethod
    def read_event(self, payload: Mapping[str, Any]) -> Event | None:
        """Parse a hook's payload. None if it is nothing that Ebbing should act on."""

    @abstractmethod
    def injection(self, event: Event, pack: str) -> str:
        """Return what a hook prints to put a pack into the model's context."""

    @abstractmethod
    def transcripts(self) -> list[Path]:
        """Return the host's past transcripts."""

    @abstractmethod
    def recognises(self, entry: Mapping[str, Any]) -> bool:
        """Tell whether a line can only come from one of this host's transcripts."""

    @abstractmethod
    def read_turn(self, entry: Mapping[str, Any], reading: Reading) -> Turn | None:
        """Take in one line of a transcript, and return what was said in it, if anything."""

    @abstractmethod
    def edits(self, wiring: Wiring | None) -> list[Edit]:
        """Return the edits that wire Ebbing in or, given None, take it out."""

    @abstractmethod
    def obstacle(self) -> str | None:
        """Say what in the host's own settings keeps its hooks from running, if anything."""

    @abstractmethod
    def hook_command(self) -> str | None:
        """Return the command of Ebbing's prompt hook, if the host has one."""
