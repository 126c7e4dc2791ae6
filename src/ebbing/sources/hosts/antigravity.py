"""Antigravity."""

import json
import os
import re
from pathlib import Path

from ebbing.core.records import Turn
from ebbing.sources.histories import JsonObject, Reading, Transcript
from ebbing.sources.hosts import settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonl import first_string, string

_ROLES = {("USER_EXPLICIT", "USER_INPUT"): "user", ("MODEL", "PLANNER_RESPONSE"): "assistant"}
_REQUEST = re.compile(r"<USER_REQUEST>(.*?)</USER_REQUEST>", re.DOTALL)
_PRODUCTS = ("antigravity", "antigravity-ide", "antigravity-cli")


class Antigravity(Host):
    """Hooks in `config/hooks.json`; the MCP server wherever one of its products looks."""

    name = "antigravity"
    title = "Antigravity"
    opens = "with every prompt"
    quiet_reply = "{}"

    @property
    def folder(self) -> Path:
        return Path.home() / ".gemini/config"

    def is_installed(self) -> bool:
        return super().is_installed() or bool(self._products())

    def _products(self) -> list[Path]:
        return [each for each in map(self.folder.with_name, _PRODUCTS) if each.is_dir()]

    def read_event(self, payload: JsonObject) -> Event | None:
        """Payloads name neither event nor prompt, and one comes before each call of the model."""
        own, named = string(payload, "conversationId"), string(payload, "transcriptPath")
        if own is None or named is None or payload.get("invocationNum"):
            return None
        path = _unabridged(Path(named))
        is_prompt = "terminationReason" not in payload and "fullyIdle" not in payload
        return Event(
            moment="prompt" if is_prompt else "reply",
            conversation=own,
            folder=first_string(payload, "workspacePaths"),
            transcript=path,
            text=self._last_prompt(path) if is_prompt and os.path.isfile(path) else "",
            turns=(),
        )

    def _last_prompt(self, path: Path) -> str:
        turns = (self.read_turn(entry, Reading()) for entry in Transcript(path).entries())
        return ["", *(turn.text for turn in turns if turn and turn.role == "user")][-1]

    def injection(self, event: Event, pack: str) -> str:
        return json.dumps({"injectSteps": [{"ephemeralMessage": pack}]})

    def transcripts(self) -> list[Path]:
        logs = (
            each.glob("brain/*/.system_generated/logs/transcript*.jsonl")
            for each in self._products()
        )
        return sorted({_unabridged(path) for found in logs for path in found})

    def recognises(self, file: Transcript) -> bool:
        return file.has_entry(lambda entry: "step_index" in entry and "source" in entry)

    def begin(self, path: Path) -> Reading:
        return Reading(
            next(
                (p.parent.name for p in path.parents if p.name == ".system_generated"),
                path.parent.name,
            )
        )

    def read_turn(self, entry: JsonObject, reading: Reading) -> Turn | None:
        role = _ROLES.get((str(entry.get("source")), str(entry.get("type"))))
        text = string(entry, "content") or ""
        text = "\n\n".join(map(str.strip, _REQUEST.findall(text) if role == "user" else ())) or text
        if role is None or not text.strip():
            return None
        own, at = reading.conversation, string(entry, "created_at")
        return Turn(
            text, role=role, conversation=own, key=f"{own}:{entry.get('step_index')}", at=at
        )

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        handlers = wiring and [{"type": "command", "command": wiring.shell_hook, "timeout": 10}]
        events = dict.fromkeys(("PreInvocation", "Stop"), handlers) if wiring else None
        return [
            settings.edit(
                self.folder / "hooks.json", "2 hooks", settings.member(("ebbing",), events)
            ),
            *(
                settings.edit(each / "mcp_config.json", "the MCP server", settings.server(wiring))
                for each in (self.folder, *self._products())
            ),
        ]

    def wired_command(self) -> str | None:
        return settings.hook_in(settings.value(self.folder / "hooks.json"))


def _unabridged(path: Path) -> Path:
    full = path.parent / "transcript_full.jsonl"
    return full if os.path.isfile(full) else path
