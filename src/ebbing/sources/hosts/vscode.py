"""VS Code, with Copilot's chat."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from ebbing.core.records import Turn
from ebbing.core.system.folders import app_data, movable
from ebbing.sources.histories import JsonObject, Said, Transcript, beside, since_1970
from ebbing.sources.hosts import hooks, settings
from ebbing.sources.hosts.base import Edit, Event, Host, Wiring
from ebbing.sources.jsonl import objects, string

_EVENTS = ("SessionStart", "UserPromptSubmit")
_WHOLE, _SET, _APPEND, _DELETE = range(4)  # the kinds of row in a session's log


class VSCode(Host):
    """Hooks that only inject, as they bring no replies, and the MCP server in `mcp.json`."""

    name = "code"
    title = "VS Code"
    is_swept = True

    @property
    def folder(self) -> Path:
        return app_data() / "Code/User"

    @property
    def _copilot(self) -> Path:
        return movable("COPILOT_HOME", "~/.copilot")

    def read_event(self, payload: JsonObject) -> Event | None:
        older = {
            "hook_event_name": payload.get("hookEventName"),
            "session_id": payload.get("sessionId"),
        }
        event = hooks.read_event({**older, **payload})
        return event and replace(event, transcript=None, turns=())

    def injection(self, event: Event, pack: str) -> str:
        return hooks.injection(event, pack)

    def transcripts(self) -> list[Path]:
        places = ("workspaceStorage/*/chatSessions", "globalStorage/emptyWindowChatSessions")
        return sorted(path for place in places for path in self.folder.glob(f"{place}/*.json*"))

    def recognises(self, file: Transcript) -> bool:
        has_requests = '"requests"' in file.start and (file.start.startswith("{") or _is_log(file))
        return has_requests and "sessionId" in _session(file)

    def read_whole(self, file: Transcript) -> Iterator[Said]:
        session = _session(file)
        own, folder = string(session, "sessionId") or file.path.stem, _folder(file.path)
        for number, request in enumerate(objects(session, "requests")):
            key = f"{own}:{string(request, 'requestId') or number}"
            at = since_1970(request.get("timestamp") or session.get("creationDate"))
            # A reply has no result for as long as it is being written.
            reply = "".join(map(_words, objects(request, "response"))) * ("result" in request)
            for role, text in (("user", string(request, "message", "text")), ("assistant", reply)):
                if text and text.strip():
                    yield Said(
                        Turn(text, role=role, conversation=own, key=f"{key}:{role}", at=at), folder
                    )

    def edits(self, wiring: Wiring | None) -> list[Edit]:
        handlers = wiring and [{"type": "command", "command": wiring.shell_hook, "timeout": 10}]
        return [
            settings.own_file(
                self._copilot / "hooks/ebbing.json",
                "2 hooks",
                {"hooks": dict.fromkeys(_EVENTS, handlers)},
            ),
            settings.edit(
                self.folder / "mcp.json",
                "the MCP server",
                settings.server(wiring, ("servers", "ebbing"), type="stdio"),
            ),
            settings.edit(
                self._copilot / "mcp-config.json",
                "the MCP server, for Copilot's own sessions",
                settings.server(wiring, tools=["*"]),
            ),
        ]

    def wired_command(self) -> str | None:
        return settings.hook_in(settings.value(self._copilot / "hooks/ebbing.json"))


def _is_log(file: Transcript) -> bool:
    return file.has_entry(lambda entry: entry.get("kind") == _WHOLE and "v" in entry)


def _session(file: Transcript) -> JsonObject:
    return _replayed(file.entries()) if _is_log(file) else beside(file.path)


def _replayed(rows: Iterable[JsonObject]) -> JsonObject:
    top: dict[str, Any] = {"session": {}}
    for row in rows:
        with suppress(AttributeError, LookupError, TypeError):
            way: list[Any] = ["session", *row.get("k", ())]
            last = way.pop()
            place: Any = top
            for key in way:
                place = place[key]
            if row["kind"] in (_WHOLE, _SET):
                place[last] = row["v"]
            elif row["kind"] == _APPEND:
                held = place[last] if isinstance(place, list) else place.get(last)
                place[last] = (held or [])[: row.get("i")] + row.get("v", [])
            elif row["kind"] == _DELETE:
                del place[last]
    return top["session"] if isinstance(top["session"], dict) else {}


def _words(item: JsonObject) -> str:
    """A file's or a symbol's name within a sentence is an item of its own."""
    if item.get("kind") == "inlineReference":
        own = item.get("inlineReference")
        path = string(own, "path") or string(own, "uri", "path") or ""
        return string(item, "name") or string(own, "name") or PurePosixPath(path).name
    return "" if "kind" in item else string(item, "value") or ""


def _folder(path: Path) -> str | None:
    from urllib.request import url2pathname

    uri = string(beside(path.parent.with_name("workspace.json")), "folder") or ""
    return (
        url2pathname(uri.removeprefix("file://").replace("%3A", ":"))
        if uri.startswith("file://")
        else None
    )
