"""Hermes."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ebbing.core.files import decode
from ebbing.core.records import Turn
from ebbing.core.system import shells
from ebbing.core.system.folders import movable, on_windows
from ebbing.sources import yaml_text
from ebbing.sources.histories import JsonObject, Said, Transcript, keyed_by_wording, text_of
from ebbing.sources.hosts import hermes_history, hooks, settings
from ebbing.sources.hosts import hermes_speech as speech
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonc import Document
from ebbing.sources.jsonl import dig, objects, string

_MOMENTS: hooks.Moments = {
    "on_session_start": "start",
    "pre_llm_call": "prompt",
    "post_llm_call": "reply",
}
_SERVER = ("mcp_servers", "ebbing")


class Hermes(Host):
    """Hooks and the MCP server in `config.yaml`; the hooks' approval in a file beside it."""

    name = "hermes"
    title = "Hermes"
    opens = "with first prompt"
    uses_a_shell = False
    asks_before_tools = False

    @property
    def folder(self) -> Path:
        local = on_windows("LOCALAPPDATA")
        return movable("HERMES_HOME", str(local / "hermes") if local else "~/.hermes")

    def read_event(self, payload: JsonObject) -> Event | None:
        moment, extra = _MOMENTS.get(string(payload, "hook_event_name") or ""), payload.get("extra")
        own, prompt = string(payload, "session_id"), text_of(dig(extra, "user_message"))
        is_unspoken = dig(extra, "platform") in speech.UNATTENDED or speech.is_own_turn(prompt)
        if moment is None or own is None or is_unspoken:
            return None
        history = objects(extra, "conversation_history")
        prompt = speech.spoken("user", prompt)
        reply = speech.spoken("assistant", text_of(dig(extra, "assistant_response")))
        turns = (
            Turn(prompt, conversation=own),
            Turn(reply, role="assistant", conversation=own, tools=_last_tools(history)),
        )
        return Event(
            moment=moment,
            conversation=own,
            folder=string(payload, "cwd"),
            text=prompt,
            key=(key := string(extra, "turn_id")),
            counts_repeats=key is not None,  # compaction takes earlier ones out of the history
            turns=[keyed_by_wording(t, _times_before(t, history)) for t in turns if t.text],
        )

    def injection(self, event: Event, pack: str) -> str:
        return json.dumps({"context": pack})

    def transcripts(self) -> list[Path]:
        return list(self.folder.glob("state.db"))

    def recognises(self, file: Transcript) -> bool:
        return {"sessions", "messages"} <= file.tables

    def read_whole(self, file: Transcript) -> Iterator[Said]:
        return hermes_history.read(file)

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        adds = "3 hooks, and the MCP server without `forget`"
        approvals = self.folder / "shell-hooks-allowlist.json"
        return [
            Edit(self.folder / "config.yaml", adds, partial(_rewrite_config, wiring), tidy=_tidy),
            settings.edit(approvals, "approval of those hooks", partial(_approve, wiring)),
        ]

    def obstacle(self) -> str | None:
        if settings.hook_in(settings.value(self.folder / "shell-hooks-allowlist.json")):
            return None
        return f"{self.title} has not approved Ebbing's hooks. Run `ebbing setup hermes`."

    def wired_command(self) -> str | None:
        with suppress(OSError, ValueError):
            config = yaml_text.Document(decode((self.folder / "config.yaml").read_bytes())[0])
            return settings.hook_in(config.get("hooks"))
        return None


def _times_before(turn: Turn, history: list[dict[str, Any]]) -> int:
    """The history ends with the turn itself."""
    same = (text_of(m.get("content")) for m in history if m.get("role") == turn.role)
    return max(sum(speech.spoken(turn.role, t).strip() == turn.text.strip() for t in same) - 1, 0)


def _last_tools(history: list[dict[str, Any]]) -> list[str]:
    last = max((n for n, message in enumerate(history) if message.get("role") == "user"), default=0)
    calls = (call for message in history[last:] for call in objects(message, "tool_calls"))
    return [name for call in calls if (name := string(call, "function", "name"))]


def _approve(wiring: Wiring | None, document: Document) -> None:
    wanted = (
        [{"event": event, "command": shells.join(wiring.hook)} for event in _MOMENTS]
        if wiring
        else []
    )
    if not isinstance(document.get("approvals") or [], list):
        raise ValueError("`approvals` is not a list")
    for number, entry in reversed(list(enumerate(document.get("approvals") or []))):
        if settings.is_ours(entry) and entry not in wanted:
            document.remove(("approvals", number))
    for entry in wanted:
        if entry not in (document.get("approvals") or []):
            document.append(("approvals",), entry)


def _rewrite_config(wiring: Wiring | None, text: str) -> str:
    config = yaml_text.Document(text)
    wanted = [{"command": shells.join(wiring.hook)}] if wiring else []
    for event in _MOMENTS:
        entries = config.get("hooks", event)
        entries = entries if isinstance(entries, list) else []
        ours = [number for number, each in enumerate(entries) if settings.is_ours(each)]
        if [{"command": entries[number]["command"]} for number in ours] != wanted:
            for number in reversed(ours):
                config.remove(("hooks", event, number))
            for entry in wanted:
                config.append(("hooks", event), entry)
    if wiring:
        config.set((*_SERVER, "command"), wiring.server[0])
        config.set((*_SERVER, "args"), [*wiring.server[1:]])
    else:
        config.remove(_SERVER)
    return config.text


def _tidy(text: str, original: str) -> str:
    config, was = yaml_text.Document(text), yaml_text.Document(original)
    for keys in (*(("hooks", event) for event in _MOMENTS), ("hooks",), _SERVER[:1]):
        config.restore_empty(keys, was)
    return config.text
