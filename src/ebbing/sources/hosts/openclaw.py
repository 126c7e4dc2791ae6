"""OpenClaw."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from ebbing.core.records import Turn
from ebbing.core.system.folders import movable
from ebbing.sources.histories import (
    JsonObject,
    Reading,
    Said,
    Transcript,
    all_keyed_by_wording,
    text_of,
)
from ebbing.sources.hosts import plugins, settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonc import Document
from ebbing.sources.jsonl import dig, objects, parse, string

_PACKAGE = {"name": "ebbing", "version": "1.0.0", "type": "module"}
_MANIFEST = {"id": "ebbing", "activation": {"onStartup": True}, "configSchema": {"type": "object"}}
_ENTRY = ("plugins", "entries", "ebbing")
_LARGEST_EVENT = 100_000_000  # bytes


class OpenClaw(Host):
    """A plugin in `extensions`, which `openclaw.json` lets see conversations."""

    name = "openclaw"
    title = "OpenClaw"
    opens = "with every prompt"
    uses_a_shell = False
    asks_before_tools = False

    @property
    def folder(self) -> Path:
        return movable("OPENCLAW_STATE_DIR", "~/.openclaw")

    @property
    def _config(self) -> Path:
        return movable("OPENCLAW_CONFIG_PATH", str(self.folder / "openclaw.json"))

    def read_event(self, payload: JsonObject) -> Event | None:
        return plugins.read_event(payload)

    def transcripts(self) -> list[Path]:
        patterns = ("agents/*/agent/openclaw-agent.sqlite", "agents/*/sessions/*.jsonl")
        found = (path for pattern in patterns for path in sorted(self.folder.glob(pattern)))
        return [path for path in found if "trajectory" not in path.name]

    def recognises(self, file: Transcript) -> bool:
        return "transcript_events" in file.tables or file.has_entry(
            lambda entry: entry.get("type") == "session" and "cwd" in entry
        )

    def read_whole(self, file: Transcript) -> Iterator[Said]:
        return all_keyed_by_wording(_said(_stored_events(file) if file.tables else file.entries()))

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        own = self.folder / "extensions/ebbing"
        package = _PACKAGE | {"openclaw": {"extensions": ["./index.js"]}}
        entry = wiring and {"enabled": True, "hooks": {"allowConversationAccess": True}}
        return [
            settings.own_file(own / "index.js", "a plugin", plugins.script(self.name, wiring)),
            settings.own_file(own / "package.json", "its package", package),
            settings.own_file(own / "openclaw.plugin.json", "its manifest", _MANIFEST),
            settings.edit(
                self._config,
                "that plugin, with access to conversations, and the MCP server without `forget`",
                settings.member(_ENTRY, entry),
                settings.server(wiring, ("mcp", "servers", "ebbing")),
                partial(_allow, wiring),
            ),
        ]

    def obstacle(self) -> str | None:
        if settings.value(self._config, "plugins", "enabled") is False:
            return f"{self.title} runs no plugins. Remove `plugins.enabled` from {self._config}."
        if not settings.value(self._config, *_ENTRY, "hooks", "allowConversationAccess"):
            return f"{self.title} keeps conversations from Ebbing. Run `ebbing setup openclaw`."
        return None

    def wired_command(self) -> str | None:
        return plugins.wired_command(self.folder / "extensions/ebbing/index.js")


def _allow(wiring: Wiring | None, config: Document) -> None:
    """A list of allowed plugins shuts out all others."""
    allowed = config.get("plugins", "allow")
    if isinstance(allowed, list) and allowed and wiring and "ebbing" not in allowed:
        config.append(("plugins", "allow"), "ebbing")
    elif isinstance(allowed, list) and len(allowed) > 1 and not wiring and "ebbing" in allowed:
        config.remove(("plugins", "allow", allowed.index("ebbing")))


def _stored_events(file: Transcript) -> Iterator[JsonObject]:
    import zstandard

    for row in file.query("SELECT * FROM transcript_events ORDER BY session_id, seq"):
        text = row.get("event_json") or ""
        if isinstance(packed := row.get("event_zstd"), bytes) and packed:
            try:
                unpacked = zstandard.ZstdDecompressor().stream_reader(packed).read(_LARGEST_EVENT)
            except zstandard.ZstdError:
                continue
            text = unpacked.decode(errors="replace")
        yield {**(parse(text) or {}), "session": row["session_id"]}


def _said(events: Iterable[JsonObject]) -> Iterator[Said]:
    """What answers a prompt that no person wrote is left out with it."""
    reading = Reading()
    for event in events:
        if event.get("type") == "session":
            reading = Reading(string(event, "id"), string(event, "cwd"))
        message = event.get("message") if event.get("type") == "message" else None
        role, text = string(message, "role"), text_of(dig(message, "content"))
        if role == "user":
            reading.ignored = dig(message, "provenance", "kind") not in (None, "external_user")
        if role in ("user", "assistant") and text and not reading.ignored:
            own, at = string(event, "session") or reading.conversation, string(event, "timestamp")
            turn = Turn(text, role=role, conversation=own, at=at, tools=reading.take_tools())
            yield Said(turn, reading.folder)
        calls = (block for block in objects(message, "content") if block.get("type") == "toolCall")
        reading.tools += [name for call in calls if (name := string(call, "name"))]
