"""Claude Code."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ebbing.core.records import Turn
from ebbing.sources.hosts import hooks
from ebbing.sources.hosts.base import Edit, Event, Host, Reading, Wiring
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
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()

    def read_event(self, payload: Mapping[str, Any]) -> Event | None:
        # Cursor runs Claude Code's hooks too, with payloads and transcripts of its own.
        event = None if "cursor_version" in payload else hooks.read_event(payload, "prompt_id")
        return None if event and event.text.startswith("<task-notification>") else event

    def injection(self, event: Event, pack: str) -> str:
        return hooks.injection(event, pack)

    def transcripts(self) -> list[Path]:
        return sorted(self.folder.glob("projects/*/*.jsonl"))

    def recognises(self, entry: Mapping[str, Any]) -> bool:
        return "type" in entry and ("sessionId" in entry or "leafUuid" in entry)

    def read_turn(self, entry: Mapping[str, Any], reading: Reading) -> Turn | None:
        role, key = string(entry, "type"), string(entry, "uuid")
        if role not in ("user", "assistant") or key is None or _is_unspoken(entry):
            return None
        reading.folder = string(entry, "cwd") or reading.folder
        blocks = objects(entry, "message", "content")
        reading.tools += [
            name
            for block in blocks
            if block.get("type") in ("tool_use", "server_tool_use")
            and (name := string(block, "name"))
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

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        state_folder = self.folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
        approved = ", ".join(wiring.approved_tools if wiring else ())
        return [
            Edit(
                self.folder / "settings.json",
                f"{len(hooks.MOMENTS)} hooks, and approval of Ebbing's tools {approved}",
                partial(_rewrite_settings, wiring),
            ),
            Edit(state_folder / ".claude.json", "the MCP server", partial(_rewrite_state, wiring)),
        ]

    def obstacle(self) -> str | None:
        path = self.folder / "settings.json"
        with suppress(OSError, ValueError):
            if hooks.read_settings(path).get("disableAllHooks"):
                return f"{self.title} runs no hooks. Remove `disableAllHooks` from {path}."
        return None

    def hook_command(self) -> str | None:
        return hooks.wired_command(self.folder / "settings.json")


def _typed(text: str) -> str:
    """Return what the user typed: of a custom slash command, its name and arguments."""
    if command := _CUSTOM_COMMAND.match(text):
        return f"{command[1]} {command[2]}"
    return "" if text.startswith(_NOTICES) else text


def _is_unspoken(entry: Mapping[str, Any]) -> bool:
    return (
        any(entry.get(flag) for flag in _UNSPOKEN_FLAGS)
        or entry.get("promptSource") == "system"
        or string(entry, "message", "model") == "<synthetic>"
    )


def _rewrite_settings(wiring: Wiring | None, text: str) -> str:
    settings, keys = Document(text), ("permissions", "allow")
    hooks.wire(settings, wiring.hook if wiring else None)
    allowed = settings.get(*keys)
    allowed = allowed if isinstance(allowed, list) else []
    if wiring:
        for tool in wiring.approved_tools:
            if _TOOL_PREFIX + tool not in allowed:
                settings.append(keys, _TOOL_PREFIX + tool)
    else:
        for number, rule in reversed(list(enumerate(allowed))):
            # Set-up never approves `forget`, so that rule is the user's own.
            if str(rule).startswith(_TOOL_PREFIX) and rule != _TOOL_PREFIX + "forget":
                settings.remove((*keys, number))
    return settings.text


def _rewrite_state(wiring: Wiring | None, text: str) -> str:
    state, keys = Document(text), ("mcpServers", "ebbing")
    if wiring:
        program, *arguments = wiring.server
        for name, value in {"type": "stdio", "command": program, "args": arguments}.items():
            state.set((*keys, name), value)
    else:
        state.remove(keys)
    return state.text
