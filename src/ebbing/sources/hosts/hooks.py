"""The hook protocol that Claude Code defined and Codex follows."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ebbing.core.files import decode
from ebbing.sources.hosts.base import Event, Moment
from ebbing.sources.jsonc import Document
from ebbing.sources.jsonl import objects, string

MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "reply",
    "SessionEnd": "end",
}
# In seconds. The hook keeps its own, shorter deadlines; Codex allows at most 3 at a session's end.
_TIMEOUTS = {"start": 10, "prompt": 10, "reply": 10, "end": 3}
_OURS = re.compile(r"ebbing[/\\]hook\.py")


def read_event(payload: Mapping[str, Any], key_field: str) -> Event | None:
    """Parse a payload. A subagent's traffic is not the user's conversation."""
    moment = MOMENTS.get(string(payload, "hook_event_name") or "")
    conversation, transcript = string(payload, "session_id"), string(payload, "transcript_path")
    if moment is None or conversation is None or payload.get("agent_id"):
        return None
    return Event(
        moment=moment,
        conversation=conversation,
        folder=string(payload, "cwd"),
        transcript=Path(transcript) if transcript else None,
        text=string(payload, "prompt") or string(payload, "last_assistant_message") or "",
        key=string(payload, key_field),
        after_compaction=payload.get("source") == "compact",
    )


def injection(event: Event, pack: str) -> str:
    """Return the reply that adds a pack to the context."""
    name = next(name for name, moment in MOMENTS.items() if moment == event.moment)
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": pack}})


def handler(event: str, command: str) -> dict[str, Any]:
    """Return Ebbing's entry for one event."""
    return {"type": "command", "command": command, "timeout": _TIMEOUTS[MOMENTS[event]]}


def handlers(settings: Document, event: str) -> dict[tuple[int, int], dict[str, Any]]:
    """Return an event's handlers by the number of their group and their own within it."""
    groups = settings.get("hooks", event)
    return {
        (group, number): entry
        for group, members in enumerate(groups if isinstance(groups, list) else [])
        for number, entry in enumerate(objects(members, "hooks"))
    }


def is_ours(entry: Mapping[str, Any]) -> bool:
    """Tell whether a handler runs Ebbing's hook, of whichever install."""
    return bool(_OURS.search(string(entry, "command") or ""))


def wire(settings: Document, command: str | None) -> None:
    """Leave exactly one entry of ours on each event or, given None, none."""
    for event in MOMENTS:
        ours = [place for place, entry in handlers(settings, event).items() if is_ours(entry)]
        for group, number in reversed(ours[1:] if command else ours):
            keys = ("hooks", event, group, "hooks")
            settings.remove((*keys, number) if len(settings.get(*keys)) > 1 else keys[:-1])
        if command and ours:
            group, number = ours[0]
            settings.set(("hooks", event, group, "hooks", number), handler(event, command))
        elif command:
            settings.append(("hooks", event), {"hooks": [handler(event, command)]})


def read_settings(path: Path) -> Document:
    """Parse a JSON settings file, which may not exist yet."""
    return Document(decode(path.read_bytes())[0] if path.exists() else "")


def wired_command(path: Path) -> str | None:
    """Return the command of our prompt hook in a settings file."""
    try:
        entries = handlers(read_settings(path), "UserPromptSubmit").values()
    except (OSError, ValueError):
        return None
    return next((str(entry["command"]) for entry in entries if is_ours(entry)), None)
