"""Codex."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ebbing.core.records import Turn
from ebbing.sources.histories import JsonObject, Reading, Transcript
from ebbing.sources.hosts import hooks, settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonl import dig, objects, string

_ROLES = {"UserMessage": "user", "AgentMessage": "assistant"}
_OLDER_ROLES = {"user_message": "user", "agent_message": "assistant"}
_Table = MutableMapping[str, Any]


class Codex(Host):
    """Hooks in `hooks.json`; their trust and the MCP server in `config.toml`."""

    name = "codex"
    title = "Codex"

    @property
    def folder(self) -> Path:
        # Codex resolves CODEX_HOME before it names hooks by their file, but not its default.
        moved = os.environ.get("CODEX_HOME")
        return Path(moved).expanduser().resolve() if moved else Path.home() / ".codex"

    def read_event(self, payload: JsonObject) -> Event | None:
        return hooks.read_event(payload, "turn_id")

    def injection(self, event: Event, pack: str) -> str:
        return hooks.injection(event, pack)

    def transcripts(self) -> list[Path]:
        return sorted(self.folder.glob("*sessions/**/rollout-*.jsonl"))  # archived ones too

    def recognises(self, file: Transcript) -> bool:
        kinds = ("session_meta", "event_msg")
        return file.has_entry(lambda entry: "payload" in entry and entry.get("type") in kinds)

    def read_turn(self, entry: JsonObject, reading: Reading) -> Turn | None:
        kind, payload = entry.get("type"), entry.get("payload")
        if kind == "session_meta":
            reading.conversation = string(payload, "id")
            reading.ignored = dig(payload, "thread_source") == "subagent" or bool(
                dig(payload, "source", "subagent")
            )
        if kind in ("session_meta", "turn_context"):
            reading.folder = string(payload, "cwd") or reading.folder
        if kind == "response_item" and (call := string(payload, "type") or "").endswith("_call"):
            name = string(payload, "name") or call.removesuffix("_call")
            reading.tools.append("__".join(filter(None, (string(payload, "namespace"), name))))
        # `response_item` rows repeat the speech, mixed with the host's notices and our own packs.
        said = _said(entry) if kind == "event_msg" and not reading.ignored else None
        if said is None:
            return None
        conversation = reading.conversation or string(payload, "thread_id")
        return replace(
            said,
            conversation=conversation,
            # Item ids come from the model's provider, and some number them anew in each thread.
            key=f"{conversation}:{said.key}",
            at=string(entry, "timestamp"),
            tools=reading.take_tools(),
        )

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        hooks_file = self.folder / "hooks.json"
        approved = ", ".join(wiring.approved_tools if wiring else ())
        return [
            settings.edit(hooks_file, f"{len(hooks.MOMENTS)} hooks", hooks.wired(wiring)),
            Edit(
                self.folder / "config.toml",
                f"the MCP server, trust in those hooks, and approval of Ebbing's tools {approved}",
                partial(_rewrite_config, wiring, hooks_file),
            ),
        ]

    def obstacle(self) -> str | None:
        path = self.folder / "config.toml"
        with suppress(OSError, ValueError):
            if dig(tomllib.loads(path.read_text("utf-8-sig")), "features", "hooks") is False:
                return f"{self.title} runs no hooks. Remove `hooks = false` from {path}."
        return None

    def wired_command(self) -> str | None:
        return settings.hook_in(settings.value(self.folder / "hooks.json"))


def _said(entry: JsonObject) -> Turn | None:
    """Read an event as speech. A file has one of two forms, and the older has no ids."""
    payload = entry.get("payload")
    kind = string(payload, "type") or ""
    if kind == "item_completed":
        role, key = _ROLES.get(string(payload, "item", "type") or ""), string(payload, "item", "id")
        texts = [string(block, "text") for block in objects(payload, "item", "content")]
    else:
        role, key = _OLDER_ROLES.get(kind), f"{entry.get('timestamp')}:{kind}"
        texts = [string(payload, "message")]
    text = "\n\n".join(filter(None, texts))
    return Turn(text, role=role, key=key) if role and key and text.strip() else None


def _rewrite_config(wiring: Wiring | None, hooks_file: Path, text: str) -> str:
    import tomlkit  # slow to load, and only set-up needs it

    body = text.removeprefix("\ufeff")
    config = tomlkit.parse(body)
    before = config.unwrap()
    if wiring:
        program, *arguments = wiring.server
        _put(config, ("mcp_servers", "ebbing"), command=program, args=arguments)
        for tool in wiring.approved_tools:
            _put(config, ("mcp_servers", "ebbing", "tools", tool), approval_mode="approve")
    else:
        _drop(config, ("mcp_servers", "ebbing"))
    _update_trust(config, wiring, hooks_file)
    if config.unwrap() == before:
        return text
    written = tomlkit.dumps(config)
    if "\r\n" in body:
        written = re.sub(r"\r?\n", "\r\n", written)
    return text[: len(text) - len(body)] + written


def _update_trust(config: _Table, wiring: Wiring | None, hooks_file: Path) -> None:
    """Codex skips a hook unless its hash is filed under the hook's place in `hooks.json`."""
    document = settings.read(hooks_file)
    before = {event: hooks.handlers(document, event) for event in hooks.MOMENTS}
    hooks.wired(wiring)(document)
    for event, old in before.items():
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        new = hooks.handlers(document, event)
        keys = {
            place: ("hooks", "state", f"{hooks_file}:{name}:{place[0]}:{place[1]}")
            for place in old | new
        }
        for place, entry in old.items():
            if settings.is_ours(entry) and not settings.is_ours(new.get(place, {})):
                _drop(config, keys[place])
        # Other tools' hooks move up when ours go, and must keep the trust that the user gave them.
        others = (
            [p for p, entry in side.items() if not settings.is_ours(entry)] for side in (old, new)
        )
        for was, place in zip(*others, strict=True):
            if was != place and (state := dig(config, *keys[was])):
                _put(config, keys[place], **state)
                _drop(config, keys[was])
        for place, entry in new.items():
            if settings.is_ours(entry):
                _put(config, keys[place], trusted_hash=_trusted_hash(name, entry))


def _trusted_hash(event: str, entry: JsonObject) -> str:
    hashed = {"event_name": event, "hooks": [{"async": False, **entry}]}
    compact = json.dumps(hashed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(compact.encode()).hexdigest()}"


def _put(table: _Table, keys: tuple[str, ...], **values: Any) -> None:
    key, *rest = keys
    if key not in table:
        nested: dict[str, Any] = values
        for inner in reversed(rest):
            nested = {inner: nested}
        table[key] = nested
    elif not isinstance(table[key], dict):
        raise ValueError(f"`{key}` is not a table")
    elif rest:
        _put(table[key], tuple(rest), **values)
    else:
        table[key].update(
            {name: new for name, new in values.items() if table[key].get(name) != new}
        )


def _drop(table: _Table, keys: tuple[str, ...]) -> None:
    """Delete a table, and those above it that held nothing else."""
    key, *rest = keys
    if dig(table, *keys) is None:
        return
    if rest:
        _drop(table[key], tuple(rest))
    if key in table and not (rest and table[key]):
        del table[key]
