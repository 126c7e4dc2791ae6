"""The reference MCP memory server: entities and relations, one a line, with no ids or dates."""

from collections.abc import Mapping
from typing import Any

from typing_extensions import override

from ebbing.sources.peers.base import Findings, Peer, PeerRecord, Tie, label, wording_key, words
from ebbing.sources.peers.files import StoreFile

_FIELDS = {"entity": "entityType", "relation": "relationType"}


class McpMemory(Peer):
    """Usually in the file that `MEMORY_FILE_PATH` names."""

    name, title = "mcp-memory", "the MCP memory server"

    @override
    def recognises(self, file: StoreFile) -> bool:
        # A glance comes first, as the one line of a chat export may not fit in memory.
        start = "" if file.is_sqlite else file.plain.start
        return any(f'"{name}"' in start for name in _FIELDS.values()) and file.plain.has_entry(
            _is_its_line
        )

    @override
    def read(self, file: StoreFile, found: Findings) -> None:
        firsts: dict[str, str] = {}  # the key of each entity's first note
        for line in sorted(file.plain.entries(), key=lambda line: line.get("type") != "entity"):
            with found.row(file):
                notes = _notes(file, line)
                found.entries += notes
                if line["type"] == "entity":
                    firsts[line["name"]] = notes[0].key
                else:
                    ends = (firsts[line[end]] for end in ("from", "to") if line[end] in firsts)
                    found.ties += (Tie(notes[0].key, "entity", end) for end in ends)
        found.notes[f"lines of {file.path.name} that are damaged"] += len(file.plain.damaged)


def _is_its_line(line: Mapping[str, Any]) -> bool:
    return _FIELDS.get(str(line.get("type"))) in line


def _notes(file: StoreFile, line: Mapping[str, Any]) -> list[PeerRecord]:
    category = label(line.get("entityType"))
    if line["type"] == "entity":
        names, said = [words(line["name"])], line.get("observations") or [category or "entity"]
        texts = [f"{names[0]}: {each}" for each in ([said] if isinstance(said, str) else said)]
    else:
        names = [words(line["from"]), words(line["to"])]
        texts = [f"{names[0]} {line['relationType'].replace('_', ' ')} {names[1]}"]
    return [
        PeerRecord(key=wording_key(text), text=text, at=file.written, category=category, tags=names)
        for text in texts
    ]
