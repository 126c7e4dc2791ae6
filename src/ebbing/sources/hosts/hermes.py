"""Hermes."""

import io
import json
import shlex
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ebbing.core.files import decode
from ebbing.core.records import Turn
from ebbing.sources import histories
from ebbing.sources.histories import Entry, Said, Transcript, keyed_by_wording, text_of
from ebbing.sources.hosts import hooks, settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring, movable
from ebbing.sources.jsonc import Document
from ebbing.sources.jsonl import dig, objects, string

_MOMENTS: hooks.Moments = {
    "on_session_start": "start",
    "pre_llm_call": "prompt",
    "post_llm_call": "reply",
}
_NOTICES = ("Review the conversation above", "[CONTEXT COMPACTION", "[CONTEXT SUMMARY", "[SYSTEM:")
_MESSAGES = """SELECT session_id, role, content, timestamp, cwd FROM messages
    JOIN sessions s ON s.id = session_id
    WHERE role IN ('user', 'assistant') AND coalesce(source, '') != 'subagent'
    ORDER BY messages.id"""


class Hermes(Host):
    """Hooks and the MCP server in `config.yaml`; the hooks' approval in a file beside it."""

    name = "hermes"
    title = "Hermes"
    opens = "with first prompt"
    asks_before_tools = False

    @property
    def folder(self) -> Path:
        return movable("HERMES_HOME", "~/.hermes")

    def read_event(self, payload: Entry) -> Event | None:
        moment, extra = _MOMENTS.get(string(payload, "hook_event_name") or ""), payload.get("extra")
        own, prompt = string(payload, "session_id"), text_of(dig(extra, "user_message"))
        is_unspoken = dig(extra, "platform") == "subagent" or prompt.startswith(_NOTICES)
        if moment is None or own is None or is_unspoken:
            return None
        history = objects(extra, "conversation_history")
        reply = text_of(dig(extra, "assistant_response"))
        turns = (
            Turn(prompt, conversation=own),
            Turn(reply, role="assistant", conversation=own, tools=_last_tools(history)),
        )
        return Event(
            moment=moment,
            conversation=own,
            folder=string(payload, "cwd"),
            text=prompt,
            turns=[keyed_by_wording(t, _times_before(t, history)) for t in turns if t.text],
        )

    def injection(self, event: Event, pack: str) -> str:
        return json.dumps({"context": pack})

    def transcripts(self) -> list[Path]:
        return list(self.folder.glob("state.db"))

    def recognises(self, file: Transcript) -> bool:
        return {"sessions", "messages"} <= file.tables

    def read_whole(self, file: Transcript) -> Iterator[Said]:
        return histories.all_keyed_by_wording(
            Said(
                Turn(
                    text,
                    role=row["role"],
                    conversation=row["session_id"],
                    at=histories.since_1970(row["timestamp"]),
                ),
                row["cwd"],
            )
            for row in file.query(_MESSAGES)
            if not (text := _stored_text(row["content"])).startswith(_NOTICES)
        )

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        adds = "3 hooks, and the MCP server without `forget`"
        approvals = self.folder / "shell-hooks-allowlist.json"
        return [
            Edit(self.folder / "config.yaml", adds, partial(_rewrite_config, wiring)),
            settings.edit(approvals, "approval of those hooks", partial(_approve, wiring)),
        ]

    def obstacle(self) -> str | None:
        if settings.hook_in(settings.value(self.folder / "shell-hooks-allowlist.json")):
            return None
        return f"{self.title} has not approved Ebbing's hooks. Run `ebbing setup hermes`."

    def wired_command(self) -> str | None:
        with suppress(OSError, ValueError):
            config = _parse(decode((self.folder / "config.yaml").read_bytes())[0])[0]
            return settings.hook_in(config.get("hooks"))
        return None


def _stored_text(content: object) -> str:
    """A message with pictures is stored as JSON behind a mark."""
    if isinstance(content, str) and content.startswith("\0json:"):
        with suppress(ValueError):
            return text_of(json.loads(content.removeprefix("\0json:")))
    return text_of(content)


def _times_before(turn: Turn, history: list[dict[str, Any]]) -> int:
    """The history ends with the turn itself."""
    same = (m for m in history if m.get("role") == turn.role)
    return max(sum(text_of(m.get("content")).strip() == turn.text.strip() for m in same) - 1, 0)


def _last_tools(history: list[dict[str, Any]]) -> list[str]:
    last = max((n for n, message in enumerate(history) if message.get("role") == "user"), default=0)
    calls = (call for message in history[last:] for call in objects(message, "tool_calls"))
    return [name for call in calls if (name := string(call, "function", "name"))]


def _approve(wiring: Wiring | None, document: Document) -> None:
    wanted = (
        [{"event": event, "command": shlex.join(wiring.hook)} for event in _MOMENTS]
        if wiring
        else []
    )
    for number, entry in reversed(list(enumerate(document.get("approvals") or []))):
        if settings.is_ours(entry) and entry not in wanted:
            document.remove(("approvals", number))
    for entry in wanted:
        if entry not in (document.get("approvals") or []):
            document.append(("approvals",), entry)


def _parse(text: str) -> tuple[MutableMapping[str, Any], Any]:
    """Return the settings, and a writer that indents as they were."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError
    from ruamel.yaml.util import load_yaml_guess_indent

    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 10_000
    try:
        config, indent, offset = load_yaml_guess_indent(text.removeprefix("\ufeff"), yaml=yaml)
    except YAMLError as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0)
        raise ValueError(f"it is not YAML, at line {line + 1}") from None
    yaml.indent(sequence=indent or 2, offset=offset or 0)
    if not isinstance(config, dict | None):
        raise ValueError("its top is not a mapping")
    return {} if config is None else config, yaml


def _rewrite_config(wiring: Wiring | None, text: str) -> str:
    (config, yaml), before, written = _parse(text), _parse(text)[0], io.StringIO()
    for event in _MOMENTS:
        entries = _within(_within(config, "hooks", dict), event, list)
        wanted = [{"command": shlex.join(wiring.hook)}] if wiring else []
        if [each for each in entries if settings.is_ours(each)] != wanted:
            for number in reversed([n for n, each in enumerate(entries) if settings.is_ours(each)]):
                del entries[number]
            entries.extend(wanted)
    servers = _within(config, "mcp_servers", dict)
    if wiring:
        _within(servers, "ebbing", dict).update(command=wiring.server[0], args=[*wiring.server[1:]])
    else:
        servers.pop("ebbing", None)
    for table, key in (
        *((config["hooks"], e) for e in _MOMENTS),
        (config, "hooks"),
        (config, "mcp_servers"),
    ):
        if not table[key]:
            del table[key]
    if config == before or not (wiring or "ebbing" in text):
        return text
    # Where ours are new keys, every byte of the user's stays.
    added = {key: own for key, own in config.items() if key not in before}
    is_appended = all(config.get(key) == own for key, own in before.items()) and "{" not in text[:2]
    if config:
        yaml.dump(added if is_appended else config, written)
    kept = text + "\n" * bool(text and not text.endswith("\n")) if is_appended else ""
    return kept + written.getvalue().replace("\n", "\r\n" if "\r\n" in text else "\n")


def _within(table: MutableMapping[str, Any], key: str, kind: type) -> Any:
    if table.get(key) is None:
        table[key] = kind()
    if not isinstance(table[key], kind):
        raise ValueError(f"`{key}` is not a {'list' if kind is list else 'mapping'}")
    return table[key]
