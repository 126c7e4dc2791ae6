"""Claude Desktop. Its chats are kept in the cloud; its local agent writes Claude Code's format."""

import re
from dataclasses import replace
from pathlib import Path

from ebbing.core.records import Turn
from ebbing.core.system.folders import app_data, on_windows
from ebbing.sources.histories import JsonObject, Reading, Transcript
from ebbing.sources.hosts import claude, settings
from ebbing.sources.hosts.base import Edit, Host, Wiring

_SESSIONS = "local-agent-mode-sessions"
_UPLOADS = re.compile(r"\A\s*<uploaded_files>.*?</uploaded_files>\s*", re.DOTALL)


class ClaudeDesktop(Host):
    """The MCP server in `claude_desktop_config.json`."""

    name = "claude-desktop"
    title = "Claude Desktop"
    has_hooks = False
    opens = "never"
    is_swept = True

    @property
    def folder(self) -> Path:
        if local := on_windows("LOCALAPPDATA"):  # an install from the Store has its own folder
            for own in local.glob("Packages/*Claude_*/LocalCache/Roaming/Claude"):
                return own
        return app_data() / "Claude"

    def transcripts(self) -> list[Path]:
        patterns = (
            f"{_SESSIONS}/*/*/{each}local_*/.claude/projects/*/*.jsonl" for each in ("", "agent/")
        )
        return sorted(path for pattern in patterns for path in self.folder.glob(pattern))

    def recognises(self, file: Transcript) -> bool:
        return _SESSIONS in file.path.parts and file.has_entry(claude.is_entry)

    def read_turn(self, entry: JsonObject, reading: Reading) -> Turn | None:
        turn = claude.read_turn(entry, reading)
        reading.folder = None  # it is one within a virtual machine
        return turn and replace(turn, text=_UPLOADS.sub("", turn.text))

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        path = self.folder / "claude_desktop_config.json"
        return [settings.edit(path, "the MCP server", settings.server(wiring))]

    def wired_command(self) -> str | None:
        return settings.server_in(self.folder / "claude_desktop_config.json")
