"""Windsurf."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ebbing.core.records import Turn
from ebbing.core.system.folders import on_windows
from ebbing.sources import histories
from ebbing.sources.histories import JsonObject, Said, Transcript, keyed_by_wording
from ebbing.sources.hosts import hooks, settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonl import string

_MOMENTS: hooks.Moments = {
    "pre_user_prompt": "prompt",
    "post_cascade_response_with_transcript": "reply",
}
_SPEECH = {"user_input": ("user", "user_response"), "planner_response": ("assistant", "response")}


class Windsurf(Host):
    """Hooks that only capture, as it takes no text from one, and the MCP server."""

    name = "windsurf"
    title = "Windsurf"
    opens = "never"

    @property
    def folder(self) -> Path:
        return Path.home() / ".codeium/windsurf"

    def read_event(self, payload: JsonObject) -> Event | None:
        moment = _MOMENTS.get(string(payload, "agent_action_name") or "")
        if moment is None or (own := string(payload, "trajectory_id")) is None:
            return None
        prompt, path = (string(payload, "tool_info", k) for k in ("user_prompt", "transcript_path"))
        return Event(
            moment=moment,
            conversation=own,
            folder=_folder(payload),
            transcript=Path(path) if path else None,
            key=string(payload, "execution_id"),
            counts_repeats=True,
            turns=[keyed_by_wording(Turn(prompt, conversation=own), 0)] if prompt else [],
        )

    def transcripts(self) -> list[Path]:
        return sorted(Path.home().glob(".windsurf/transcripts/*.jsonl"))

    def recognises(self, file: Transcript) -> bool:
        return file.has_entry(lambda entry: any(entry.get("type") == k in entry for k in _SPEECH))

    def read_whole(self, file: Transcript) -> Iterator[Said]:
        return histories.all_keyed_by_wording(
            Said(Turn(text, role=role, conversation=file.path.stem))
            for entry in file.entries()
            for kind, (role, field) in _SPEECH.items()
            if (text := string(entry, kind, field))
        )

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        entry = wiring and {"command": wiring.shell_hook, "show_output": False}
        steps = (settings.listed(("hooks", event), entry) for event in _MOMENTS)
        renamed = (on_windows("APPDATA") or Path.home() / ".config") / "devin"
        return [
            settings.edit(self.folder / "hooks.json", "2 hooks", *steps),
            *(
                settings.edit(each / "mcp_config.json", "the MCP server", settings.server(wiring))
                for each in (self.folder, *[renamed] * renamed.is_dir())
            ),
        ]

    def wired_command(self) -> str | None:
        return settings.hook_in(settings.value(self.folder / "hooks.json"))


def _folder(payload: JsonObject) -> str | None:
    with suppress(ValueError):
        return os.fsdecode(bytes.fromhex(string(payload, "cwd_in_hex") or "")) or None
    return None
