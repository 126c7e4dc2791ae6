"""Kiro: its IDE from 1.0, and its command line from 2."""

from dataclasses import replace
from pathlib import Path

from ebbing.core.records import Turn
from ebbing.core.system.folders import movable
from ebbing.sources.histories import JsonObject, Reading, Transcript, beside, since_1970, text_of
from ebbing.sources.hosts import hooks, settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonl import dig, first_string, string

_EVENTS = ("SessionStart", "UserPromptSubmit")
_OLDER_ROLES = {"Prompt": "user", "AssistantMessage": "assistant"}


class Kiro(Host):
    """Hooks that only inject, as their payloads are not reliable, and the MCP server."""

    name = "kiro"
    title = "Kiro"
    is_swept = True

    @property
    def folder(self) -> Path:
        return movable("KIRO_HOME", "~/.kiro")

    def read_event(self, payload: JsonObject) -> Event | None:
        name = string(payload, "hook_event_name") or " "
        event = hooks.read_event({**payload, "hook_event_name": name[0].upper() + name[1:]})
        return event and replace(event, transcript=None, turns=())

    def transcripts(self) -> list[Path]:
        patterns = ("sessions/**/messages.jsonl", "sessions/cli/*.jsonl")
        return sorted({path for pattern in patterns for path in self.folder.glob(pattern)})

    def recognises(self, file: Transcript) -> bool:
        return file.has_entry(
            lambda entry: (
                ("id" in entry and dig(entry, "payload", "type") == "user")
                or (entry.get("kind") == "Prompt" and "data" in entry)
            )
        )

    def begin(self, path: Path) -> Reading:
        if path.name == "messages.jsonl":
            about = beside(path.with_name("session.json"))
            return Reading(path.parent.name, first_string(about, "workspacePaths"))
        return Reading(path.stem, string(beside(path.with_suffix(".json")), "cwd"))

    def read_turn(self, entry: JsonObject, reading: Reading) -> Turn | None:
        own, payload, data = reading.conversation, entry.get("payload"), entry.get("data")
        if role := _OLDER_ROLES.get(str(entry.get("kind"))):
            text, key = text_of(dig(data, "content"), "kind", "data"), string(data, "message_id")
            turn = Turn(text, role=role, at=since_1970(dig(data, "meta", "timestamp")))
        elif dig(payload, "type") in ("user", "assistant") and dig(payload, "operationType") in (
            None,
            "Say",
        ):
            text, key = text_of(dig(payload, "content")), string(entry, "id")
            turn = Turn(text, role=dig(payload, "type"), at=string(entry, "timestamp"))
        else:
            return None
        return replace(turn, conversation=own, key=f"{own}:{key}") if key and text else None

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        action = wiring and {"type": "command", "command": wiring.shell_hook}
        own = [{"name": f"ebbing-{name}", "trigger": name, "action": action} for name in _EVENTS]
        approved = list(wiring.approved_tools if wiring else ())
        return [
            settings.own_file(
                self.folder / "hooks/ebbing.json", "2 hooks", {"version": "v1", "hooks": own}
            ),
            settings.edit(
                self.folder / "settings/mcp.json",
                f"the MCP server, and approval of Ebbing's tools {', '.join(approved)}",
                settings.server(wiring, autoApprove=approved),
            ),
        ]

    def wired_command(self) -> str | None:
        return settings.hook_in(settings.value(self.folder / "hooks/ebbing.json"))
