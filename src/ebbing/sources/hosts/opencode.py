"""OpenCode, with either of its plugin APIs and database layouts."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ebbing.core.records import Turn
from ebbing.core.system.folders import movable
from ebbing.sources.histories import JsonObject, Said, Transcript, all_keyed_by_wording, since_1970
from ebbing.sources.hosts import plugins, settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonl import objects, parse, string

_FIRST = """SELECT m.id, m.session_id, m.time_created, directory, m.data AS message, p.data AS part
    FROM part p JOIN message m ON m.id = p.message_id JOIN session s ON s.id = m.session_id
    WHERE parent_id IS NULL ORDER BY m.time_created, m.id, p.id"""
_SECOND = """SELECT session_id, m.time_created, directory, m.type, m.data
    FROM session_message m JOIN session_v2 s ON s.id = session_id
    WHERE parent_id IS NULL AND m.type IN ('user', 'assistant') ORDER BY session_id, seq"""


class OpenCode(Host):
    """A plugin in `plugins`, and the MCP server in `opencode.json`."""

    name = "opencode"
    title = "OpenCode"
    opens = "with every prompt"
    uses_a_shell = False
    asks_before_tools = False

    @property
    def folder(self) -> Path:
        return movable("XDG_CONFIG_HOME", "~/.config") / "opencode"

    def read_event(self, payload: JsonObject) -> Event | None:
        return plugins.read_event(payload)

    def transcripts(self) -> list[Path]:
        return sorted(movable("XDG_DATA_HOME", "~/.local/share").glob("opencode/opencode*.db"))

    def recognises(self, file: Transcript) -> bool:
        return {"session", "message", "part"} <= file.tables or "session_v2" in file.tables

    def read_whole(self, file: Transcript) -> Iterator[Said]:
        """A migrated session is in both layouts, and gets the same keys from each."""
        if "part" in file.tables:
            yield from all_keyed_by_wording(_of_first_layout(file))
        if "session_v2" in file.tables:
            yield from all_keyed_by_wording(_of_second_layout(file))

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        config = self.folder / "opencode.jsonc"
        server = wiring and {"type": "local", "command": [*wiring.server]}
        return [
            settings.own_file(
                self.folder / "plugins/ebbing.js", "a plugin", plugins.script(self.name, wiring)
            ),
            settings.edit(
                config if config.exists() else config.with_suffix(".json"),
                "the MCP server without `forget`",
                settings.member(("mcp", "ebbing"), server),
            ),
        ]

    def wired_command(self) -> str | None:
        return plugins.wired_command(self.folder / "plugins/ebbing.js")


def _of_first_layout(file: Transcript) -> Iterator[Said]:
    for _, group in groupby(file.query(_FIRST), lambda row: row["id"]):
        rows = list(group)
        message = parse(rows[0]["message"]) or {}
        if message.get("summary") is not True:
            yield from _said(rows[0], message.get("role"), [parse(r["part"]) or {} for r in rows])


def _of_second_layout(file: Transcript) -> Iterator[Said]:
    for row in file.query(_SECOND):
        data = parse(row["data"]) or {}
        yield from _said(row, row["type"], objects(data, "content") or [{"type": "text", **data}])


def _said(row: JsonObject, role: object, parts: list[dict[str, object]]) -> Iterator[Said]:
    """As the plugin sends them: a prompt whole, and a reply part by part."""
    spoken = (
        p for p in parts if p.get("type") == "text" and not (p.get("synthetic") or p.get("ignored"))
    )
    texts, at = (
        [text for p in spoken if (text := string(p, "text"))],
        since_1970(row["time_created"]),
    )
    for text in ["\n\n".join(texts)] if role == "user" else texts:
        turn = Turn(text, role=str(role), conversation=string(row, "session_id"), at=at)
        yield Said(turn, string(row, "directory"))
