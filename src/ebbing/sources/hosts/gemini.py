"""Gemini CLI."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ebbing.core.errors import InputError
from ebbing.core.records import Turn
from ebbing.core.system.folders import movable
from ebbing.sources.histories import JsonObject, Reading, Said, Transcript, beside, text_of
from ebbing.sources.hosts import hooks, settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonl import objects, string

_MOMENTS: hooks.Moments = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "AfterAgent": "reply",
    "SessionEnd": "end",
}
_ROLES = {"user": "user", "gemini": "assistant"}
_NOT_SPEECH = re.compile(
    r"\s*<(hook_context|session_context|state_snapshot)>.*?</\1>\s*"
    r"|\s*--- Content from referenced files ---.*",
    re.DOTALL,
)


class Gemini(Host):
    """Hooks and the MCP server in `settings.json`."""

    name = "gemini"
    title = "Gemini CLI"
    # Text from a start is put before the user's words, and on a resume both are dropped.
    opens = "with first prompt"
    asks_before_tools = False  # it trusts a server whole, or else offers none of it headless

    @property
    def folder(self) -> Path:
        return movable("GEMINI_CLI_HOME", "~") / ".gemini"

    def read_event(self, payload: JsonObject) -> Event | None:
        event = hooks.read_event(payload, moments=_MOMENTS)
        if event is None:
            return None
        text = string(payload, "prompt_response") if event.moment == "reply" else event.text
        return replace(event, text=_NOT_SPEECH.sub("", text or ""))

    def injection(self, event: Event, pack: str) -> str:
        return hooks.injection(event, pack, _MOMENTS)

    def transcripts(self) -> list[Path]:
        return sorted(self.folder.glob("tmp/*/chats/session-*.json*"))

    def recognises(self, file: Transcript) -> bool:
        is_first = re.match(r'\{[^{]*"projectHash"\s*:', file.start)
        return bool(is_first) or file.has_entry(lambda entry: "projectHash" in entry)

    def read_whole(self, file: Transcript) -> Iterator[Said] | None:
        """Older versions wrote one object, with all its messages."""
        if file.has_entry(lambda entry: "projectHash" in entry and "messages" not in entry):
            return None
        if not (session := beside(file.path)):
            if file.path.suffix == ".jsonl":
                return None
            raise InputError(f"{file.path} is cut short or damaged. Mend it, or leave it out.")
        reading = self.begin(file.path)
        turns = (self.read_turn(each, reading) for each in (session, *objects(session, "messages")))
        return (Said(turn, reading.folder) for turn in turns if turn)

    def begin(self, path: Path) -> Reading:
        with suppress(OSError, UnicodeError):
            return Reading(folder=(path.parent.parent / ".project_root").read_text("utf-8").strip())
        return Reading()

    def read_turn(self, entry: JsonObject, reading: Reading) -> Turn | None:
        if "projectHash" in entry:
            reading.conversation = string(entry, "sessionId")
            reading.ignored = entry.get("kind") == "subagent"
        role, key = _ROLES.get(string(entry, "type") or ""), string(entry, "id")
        if role is None or key is None or reading.ignored:
            return None
        text = _NOT_SPEECH.sub("", text_of(entry.get("displayContent") or entry.get("content")))
        tools = reading.take_tools() if text.strip() else ()
        for call in objects(entry, "toolCalls"):  # a message is written again as its calls go on
            if (name := string(call, "name")) and str(call.get("id")) not in reading.calls:
                reading.calls.add(str(call.get("id")))
                reading.tools.append(name)
        if not text.strip():
            return None
        own, at = reading.conversation, string(entry, "timestamp")
        return Turn(text, role=role, conversation=own, key=f"{own}:{key}", at=at, tools=tools)

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        steps = (
            hooks.wired(wiring, _MOMENTS, ticks_a_second=1000),
            settings.server(wiring, trust=True),
        )
        adds = "4 hooks, and the MCP server, trusted but without `forget`"
        return [settings.edit(self.folder / "settings.json", adds, *steps)]

    def obstacle(self) -> str | None:
        path = self.folder / "settings.json"
        if settings.value(path, "hooksConfig", "enabled") is False:
            return f"{self.title} runs no hooks. Remove `hooksConfig.enabled` from {path}."
        return None

    def wired_command(self) -> str | None:
        return settings.hook_in(settings.value(self.folder / "settings.json", "hooks"))
