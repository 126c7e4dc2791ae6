"""The hook protocol that Claude Code defined, and that others follow under their own names."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ebbing.sources.histories import JsonObject
from ebbing.sources.hosts.base import Event, Moment, Wiring
from ebbing.sources.hosts.settings import is_ours
from ebbing.sources.jsonc import Document
from ebbing.sources.jsonl import objects, string

Moments = Mapping[str, Moment]
MOMENTS: Moments = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "reply",
    "SessionEnd": "end",
}
# In seconds. The hook keeps its own, shorter deadlines; Codex allows at most 3 at a session's end.
_TIMEOUTS = {"start": 10, "prompt": 10, "reply": 10, "end": 3}


def read_event(
    payload: JsonObject, key_field: str = "", moments: Moments = MOMENTS
) -> Event | None:
    """Parse a payload. A subagent's traffic is not the user's conversation."""
    moment = moments.get(string(payload, "hook_event_name") or "")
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


def injection(event: Event, pack: str, moments: Moments = MOMENTS) -> str:
    """Return the reply that adds a pack to the context."""
    name = next(name for name, moment in moments.items() if moment == event.moment)
    return json.dumps({"hookSpecificOutput": {"hookEventName": name, "additionalContext": pack}})


def handlers(settings: Document, event: str) -> dict[tuple[int, int], dict[str, Any]]:
    """Return an event's handlers by the number of their group and their own within it."""
    groups = settings.get("hooks", event)
    return {
        (group, number): entry
        for group, members in enumerate(groups if isinstance(groups, list) else [])
        for number, entry in enumerate(objects(members, "hooks"))
    }


def wired(
    wiring: Wiring | None, moments: Moments = MOMENTS, *, ticks_a_second: int = 1, **more: str
) -> Callable[[Document], None]:
    """Return a step that leaves exactly one entry of ours on each event or, given None, none."""

    def step(settings: Document) -> None:
        for event, moment in moments.items():
            ours = [place for place, entry in handlers(settings, event).items() if is_ours(entry)]
            for group, number in reversed(ours[1:] if wiring else ours):
                keys = ("hooks", event, group, "hooks")
                settings.remove((*keys, number) if len(settings.get(*keys)) > 1 else keys[:-1])
            if wiring is None:
                continue
            timeout = _TIMEOUTS[moment] * ticks_a_second
            handler = {"type": "command", "command": wiring.shell_hook, "timeout": timeout, **more}
            if ours:
                settings.set(("hooks", event, ours[0][0], "hooks", ours[0][1]), handler)
            else:
                settings.append(("hooks", event), {"hooks": [handler]})

    return step
