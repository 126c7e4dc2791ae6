"""What Ebbing needs to know of a host: its events, its transcripts and its settings files."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, final

from ebbing.core.records import Turn
from ebbing.core.system import shells
from ebbing.sources.histories import History, JsonObject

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
    turns: Sequence[Turn] | None = None  # if given, these are captured and `text` never is
    counts_repeats: bool = False  # if `turns` are keyed by wording, and may have been said before


@final
@dataclass(frozen=True, slots=True, kw_only=True)
class Wiring:
    """How a host is to call Ebbing: each as a program and its arguments."""

    hook: Sequence[str]
    server: Sequence[str]
    approved_tools: Sequence[str]

    @property
    def shell_hook(self) -> str:
        """Python exits 2 when its script is gone, which would block the prompt; this never does."""
        return shells.for_a_shell(self.hook)


@dataclass(frozen=True, slots=True)
class Edit:
    """How one of a host's files changes. `rewrite` raises ValueError on text it can't parse."""

    path: Path
    adds: str
    rewrite: Callable[[str], str]
    is_ours: bool = False  # the whole file, which goes with `uninstall`
    # After removal: given the text and what it was before set-up, drops the keys that set-up made.
    tidy: Callable[[str, str], str] = lambda text, _original: text


class Host(History, ABC):
    """One assistant. It knows its own formats and nothing about the store."""

    is_host = True
    has_hooks = True
    uses_a_shell = True  # to run a hook's command; if not, it splits the words itself
    # When it takes the start pack: at a start; with the first prompt; with every prompt, as it
    # keeps no pack beyond its turn; or never, and then no other pack either.
    opens: Literal["at start", "with first prompt", "with every prompt", "never"] = "at start"
    is_swept = False  # its hooks bring no turns, so the daemon looks at its transcripts
    asks_before_tools = True  # if not, it is not given `forget`
    quiet_reply = ""

    @property
    @abstractmethod
    def folder(self) -> Path:
        """Where the host keeps its settings."""

    def is_installed(self) -> bool:
        """Tell whether this user has the host."""
        return self.folder.is_dir() or shutil.which(self.name) is not None

    def read_event(self, payload: JsonObject) -> Event | None:
        """Parse a hook's payload. None if it is nothing that Ebbing should act on."""
        return None

    def injection(self, event: Event, pack: str) -> str:
        """Return what a hook prints to put a pack into the model's context."""
        return pack

    def workspace(self) -> str | None:
        """Return the folder that it works in, if it starts its MCP servers in another."""
        return None

    @abstractmethod
    def edits(self, wiring: Wiring | None) -> list[Edit]:
        """Return the edits that wire Ebbing in or, given None, take it out."""

    def obstacle(self) -> str | None:
        """Say what in the host's own settings keeps its hooks from running, if anything."""
        return None

    @abstractmethod
    def wired_command(self) -> str | None:
        """Return the command of Ebbing's hook in its settings; without hooks, of its server."""
