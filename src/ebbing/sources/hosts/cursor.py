"""Cursor."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

from ebbing.core.records import Turn
from ebbing.sources import histories
from ebbing.sources.histories import JsonObject, Said, Transcript, keyed_by_wording, text_of
from ebbing.sources.hosts import hooks, settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonc import Document
from ebbing.sources.jsonl import dig, first_string, string

_MOMENTS: hooks.Moments = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "afterAgentResponse": "reply",
}
_QUERY = re.compile(r"<user_query>(.*?)</user_query>", re.DOTALL)
_TIME = re.compile(r"<timestamp>\w+, (.+?) \(UTC(?:([-+]\d+)(?::(\d\d))?)?\)</timestamp>")


class Cursor(Host):
    """Hooks in `hooks.json`, the MCP server in `mcp.json`."""

    name = "cursor"
    title = "Cursor"

    @property
    def folder(self) -> Path:
        return Path.home() / ".cursor"

    def read_event(self, payload: JsonObject) -> Event | None:
        moment = _MOMENTS.get(string(payload, "hook_event_name") or "")
        own = string(payload, "conversation_id") or string(payload, "session_id")
        if moment is None or own is None:
            return None
        text = string(payload, "prompt") or string(payload, "text") or ""
        turn = Turn(text, role="user" if moment == "prompt" else "assistant", conversation=own)
        return Event(
            moment=moment,
            conversation=own,
            folder=first_string(payload, "workspace_roots"),
            text=text,
            key=string(payload, "generation_id"),
            counts_repeats=True,
            turns=[keyed_by_wording(turn, 0)] * bool(text),
        )

    def injection(self, event: Event, pack: str) -> str:
        return json.dumps({"continue": True, "additional_context": pack})

    def workspace(self) -> str | None:
        return os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",")[0] or None

    def transcripts(self) -> list[Path]:
        found = self.folder.glob("projects/*/agent-transcripts/**/*.jsonl")
        return sorted(path for path in found if "subagents" not in path.parts)

    def recognises(self, file: Transcript) -> bool:
        return file.has_entry(lambda entry: entry.keys() == {"role", "message"})

    def read_whole(self, file: Transcript) -> Iterator[Said]:
        return histories.all_keyed_by_wording(_said(file))

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        entry = wiring and {"command": wiring.shell_hook, "timeout": 10}

        def version(document: Document) -> None:
            if wiring and document.get("version") is None:
                document.set(("version",), 1)

        steps = (settings.listed(("hooks", event), entry) for event in _MOMENTS)
        return [
            settings.edit(self.folder / "hooks.json", "3 hooks", version, *steps),
            settings.edit(self.folder / "mcp.json", "the MCP server", settings.server(wiring)),
        ]

    def wired_command(self) -> str | None:
        return settings.hook_in(settings.value(self.folder / "hooks.json"))


def _said(file: Transcript) -> Iterator[Said]:
    projects = (up.parent for up in file.path.parents if up.name == "agent-transcripts")
    folder = next(map(_folder_of, projects), None)
    for entry in file.entries():
        role, text = entry.get("role"), text_of(dig(entry, "message", "content"))
        at = _time(text) if role == "user" else None
        if role == "user":
            text = "\n\n".join(map(str.strip, _QUERY.findall(text))) or text
        if role in ("user", "assistant"):
            text = text.removesuffix("[REDACTED]").strip()
            yield Said(Turn(text, role=role, conversation=file.path.stem, at=at), folder)


def _time(text: str) -> datetime | None:
    if found := _TIME.search(text):
        with suppress(ValueError, OverflowError):
            hours = int(found[2] or 0)
            minutes = int(found[3] or 0) * (1 if hours >= 0 else -1)
            zone = timezone(timedelta(hours=hours, minutes=minutes))
            return datetime.strptime(found[1], "%b %d, %Y, %I:%M %p").replace(tzinfo=zone)
    return None


def _folder_of(project: Path) -> str | None:
    """A project's name is its path with dashes for all signs, so the disk has to tell."""
    stated = string(histories.beside(project / ".workspace-trusted"), "workspacePath")
    root, rest = Path(project.anchor), _dashed(project.name)
    if root.drive:  # `c-Users-zoe-shop`
        root, rest = Path(f"{rest[:1]}:/"), rest[2:]
    return stated or next(map(str, _spelling(root, rest)), None)


def _spelling(folder: Path, rest: str) -> Iterator[Path]:
    if not rest:
        yield folder
    with suppress(OSError):
        for each in folder.iterdir() if rest else ():
            if (name := _dashed(each.name)) and rest.startswith(name):
                yield from _spelling(each, rest.removeprefix(name))


def _dashed(name: str) -> str:
    return "".join(f"{word}-" for word in re.findall("[A-Za-z0-9]+", name))
