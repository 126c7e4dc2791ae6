"""For hosts whose hooks are JavaScript: a plugin of ours runs the hook, and is answered in text."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ebbing.core.records import Turn
from ebbing.core.system import shells
from ebbing.sources.histories import JsonObject, keyed_by_wording
from ebbing.sources.hosts import hooks
from ebbing.sources.hosts.base import Event, Wiring
from ebbing.sources.jsonl import objects, string, strings


def script(host: str, wiring: Wiring | None) -> str:
    """Return a host's plugin."""
    bodies = (
        Path(__file__).with_name(f"{name}.js").read_text("utf-8") for name in ("plugins", host)
    )
    hook = json.dumps(wiring and wiring.hook)
    return "\n".join((f"// Written by `ebbing setup`.\nconst HOOK = {hook};\n", *bodies))


def wired_command(path: Path) -> str | None:
    """Return the command that a plugin runs."""
    with suppress(OSError, ValueError, IndexError, TypeError):
        return shells.join(json.loads(re.findall("const HOOK = (.*);", path.read_text("utf-8"))[0]))
    return None


def read_event(payload: JsonObject) -> Event | None:
    """Parse what `plugins.js` sends."""
    event = hooks.read_event(payload)
    if event is None:
        return None
    turns = [
        keyed_by_wording(
            Turn(text, role=role, conversation=event.conversation, tools=strings(each, "tools")),
            earlier if isinstance(earlier := each.get("earlier"), int) else 0,
        )
        for each in objects(payload, "turns")
        if (text := string(each, "text")) and (role := each.get("role")) in ("user", "assistant")
    ]
    return replace(event, turns=turns)
