"""Claude Code."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ebbing.core.records import Turn
from ebbing.core.system.folders import movable
from ebbing.core.system.shells import needs_powershell
from ebbing.core.version import VERSION
from ebbing.sources.histories import JsonObject, Reading, Transcript
from ebbing.sources.hosts import hooks, settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonc import Document
from ebbing.sources.jsonl import objects, string

_UNSPOKEN_FLAGS = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
# The host logs these under the user's role; nobody said them, and some hold a command's output.
_NOTICES = (
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<task-notification>",
    "<system-reminder>",
    "<ide_",
    "<bash-",
    "[Request interrupted by user",
)
_CUSTOM_COMMAND = re.compile(
    r"<command-message>[^<]*</command-message>\s*<command-name>([^<]*)</command-name>\s*"
    r"<command-args>(?!</)(.+)</command-args>",
    re.DOTALL,
)
_TOOL_PREFIX = "mcp__ebbing__"


class ClaudeCode(Host):
    """Hooks in `settings.json`, the MCP server in `.claude.json`."""

    name = "claude"
    title = "Claude Code"

    @property
    def folder(self) -> Path:
        return movable("CLAUDE_CONFIG_DIR", "~/.claude")

    def read_event(self, payload: JsonObject) -> Event | None:
        # Cursor runs Claude Code's hooks too, with payloads and transcripts of its own.
        event = None if "cursor_version" in payload else hooks.read_event(payload, "prompt_id")
        return None if event and event.text.startswith("<task-notification>") else event

    def injection(self, event: Event, pack: str) -> str:
        return hooks.injection(event, pack)

    def transcripts(self) -> list[Path]:
        return sorted(self.folder.glob("projects/*/*.jsonl"))

    def recognises(self, file: Transcript) -> bool:
        return file.has_entry(is_entry)

    def read_turn(self, entry: JsonObject, reading: Reading) -> Turn | None:
        return read_turn(entry, reading)

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        state_folder = self.folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
        approved = ", ".join(wiring.approved_tools if wiring else ())
        return [
            settings.edit(
                self.folder / "settings.json",
                f"{len(hooks.MOMENTS)} hooks, and approval of Ebbing's tools {approved}",
                _hooks(wiring),
                partial(_approve, wiring),
            ),
            settings.edit(
                state_folder / ".claude.json",
                "the MCP server",
                settings.server(wiring, type="stdio"),
            ),
        ]

    def obstacle(self) -> str | None:
        path = self.folder / "settings.json"
        if settings.value(path, "disableAllHooks"):
            return f"{self.title} runs no hooks. Remove `disableAllHooks` from {path}."
        return None

    def wired_command(self) -> str | None:
        return settings.hook_in(settings.value(self.folder / "settings.json", "hooks"))


def plugin(folder: Path, wiring: Wiring) -> list[Edit]:
    """Return the files of a marketplace whose one plugin has the same hooks and server."""
    about = {"name": "ebbing", "description": "One private, local memory for every AI assistant."}
    market = {"name": "ebbing", "owner": {"name": "Ebbing"}, "plugins": [about | {"source": "./"}]}
    return [
        settings.own_file(folder / ".claude-plugin/marketplace.json", "a marketplace", market),
        settings.own_file(
            folder / ".claude-plugin/plugin.json", "its plugin", about | {"version": VERSION}
        ),
        settings.edit(folder / "hooks/hooks.json", "the hooks", _hooks(wiring)),
        settings.edit(folder / ".mcp.json", "the MCP server", settings.server(wiring)),
    ]


def _hooks(wiring: Wiring | None) -> Callable[[Document], None]:
    """On Windows it takes Git Bash where that is installed, unless it is told otherwise."""
    if wiring and needs_powershell(wiring.shell_hook):
        return hooks.wired(wiring, shell="powershell")
    return hooks.wired(wiring)


def is_entry(entry: JsonObject) -> bool:
    """Tell whether a line can only come from a transcript in Claude Code's format."""
    return "type" in entry and ("sessionId" in entry or "leafUuid" in entry)


def read_turn(entry: JsonObject, reading: Reading) -> Turn | None:
    """Read one line of such a transcript."""
    role, key = string(entry, "type"), string(entry, "uuid")
    if role not in ("user", "assistant") or key is None or _is_unspoken(entry):
        return None
    reading.folder = string(entry, "cwd") or reading.folder
    blocks = objects(entry, "message", "content")
    reading.tools += [
        name
        for block in blocks
        if block.get("type") in ("tool_use", "server_tool_use") and (name := string(block, "name"))
    ]
    texts = [string(block, "text") for block in blocks if block.get("type") == "text"]
    spoken = [
        words
        for text in texts or [string(entry, "message", "content") or ""]
        if (words := _typed(text or "") if role == "user" else text) and words.strip()
    ]
    if not spoken:
        return None
    return Turn(
        "\n\n".join(spoken),
        role=role,
        conversation=string(entry, "sessionId"),
        key=key,
        at=string(entry, "timestamp"),
        tools=reading.take_tools(),
    )


def _typed(text: str) -> str:
    """Return what the user typed: of a custom slash command, its name and arguments."""
    if command := _CUSTOM_COMMAND.match(text):
        return f"{command[1]} {command[2]}"
    return "" if text.startswith(_NOTICES) else text


def _is_unspoken(entry: JsonObject) -> bool:
    return (
        any(entry.get(flag) for flag in _UNSPOKEN_FLAGS)
        or entry.get("promptSource") == "system"
        or string(entry, "message", "model") == "<synthetic>"
    )


def _approve(wiring: Wiring | None, document: Document) -> None:
    keys = ("permissions", "allow")
    allowed = document.get(*keys)
    allowed = allowed if isinstance(allowed, list) else []
    if wiring:
        for tool in wiring.approved_tools:
            if _TOOL_PREFIX + tool not in allowed:
                document.append(keys, _TOOL_PREFIX + tool)
    else:
        for number, rule in reversed(list(enumerate(allowed))):
            # Set-up never approves `forget`, so that rule is the user's own.
            if str(rule).startswith(_TOOL_PREFIX) and rule != _TOOL_PREFIX + "forget":
                document.remove((*keys, number))
