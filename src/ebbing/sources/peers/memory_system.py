"""Memory System For AI. Its columns and metadata are not documented, so they are discovered."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from typing_extensions import override

from ebbing.sources.markdown import read_document
from ebbing.sources.peers import chroma
from ebbing.sources.peers.base import (
    Findings,
    Peer,
    PeerRecord,
    label,
    strings,
    unpacked,
    wording_key,
    words,
)
from ebbing.sources.peers.files import Row, StoreFile

_FOLDERS = {"patterns": "pattern", "skills": "skill"}
_KEYS, _VALUES = ("key", "fact_key", "name"), ("value", "fact_value", "content", "values")
_TIMES = ("updated_at", "timestamp", "created_at", "created", "date", "chroma:added")
_PARENTS = ("memory_id", "experience_id", "parent_id", "pair_id")
_SIDE_NAMES = ("type", "doc_type", "part", "index_type", "kind", "memory_type")
_SIDE = re.compile(r"(?i)(.+)[-_:](q|a|question|answer)|(q|a|question|answer)[-_:](.+)")
_INDEXED = re.compile(r"_*(pattern|skill)s?[:_/.]+(.+)")
_KNOWN = {*_TIMES, *_PARENTS, *_SIDE_NAMES, "id", "category", "project", "tags", chroma.DOCUMENT}


class MemorySystem(Peer):
    """Usually in `~/.memory_system`."""

    name, title = "memory-system", "Memory System For AI"
    usual_names = ("facts.db", "chroma_db/chroma.sqlite3")

    @override
    def recognises(self, file: StoreFile) -> bool:
        path = file.path
        if path.suffix.lower() == ".md":
            return path.parent.name in _FOLDERS and _is_its_folder(path.parent.parent)
        if path.parent.name == "chroma_db" and chroma.collections(file):
            return True
        return file.has("facts", "key", "value") or (path.name == "facts.db" and file.is_sqlite)

    @override
    def read_all(self, files: Sequence[StoreFile], found: Findings) -> None:
        # The Markdown files come first, so that the facts which only index them are known.
        super().read_all(sorted(files, key=lambda file: file.path.suffix.lower() != ".md"), found)

    @override
    def read(self, file: StoreFile, found: Findings) -> None:
        if not file.is_sqlite:
            _read_markdown(file, found)
        elif chroma.collections(file):
            _read_experiences(file, found)
        else:
            for table in file.tables:
                if not table.startswith("sqlite_"):
                    _read_facts(file, table, found)


def _is_its_folder(folder: Path) -> bool:
    parts = (folder / "facts.db", folder / "chroma_db")
    return folder.name == ".memory_system" or any(map(Path.exists, parts))


def _first(row: Mapping[str, Any], names: Sequence[str]) -> Any:
    return next((row[name] for name in names if row.get(name) not in (None, "")), None)


def _read_markdown(file: StoreFile, found: Findings) -> None:
    kind, name, document = (
        _FOLDERS[file.path.parent.name],
        file.path.stem,
        read_document(file.text()),
    )
    found.entries.append(
        PeerRecord(
            key=f"{kind}:{name}",
            text=document.body,
            at=file.written,
            kind=kind,
            name=name,
            title=document.description,
            meta={"front_matter": document.extra} if document.extra else {},
        )
    )


def _fact_columns(file: StoreFile, table: str) -> tuple[str, str] | None:
    columns = {name.lower(): name.lower() for name in file.tables[table]}
    key, value = _first(columns, _KEYS), _first(columns, _VALUES)
    return (key, value) if key and value else None


def _read_facts(file: StoreFile, table: str, found: Findings) -> None:
    if not (columns := _fact_columns(file, table)):
        found.notes[f"rows of the table {table}, which was not understood"] += sum(
            1 for _ in file.rows(table)
        )
        return
    indexed = {entry.key: place for place, entry in enumerate(found.entries) if entry.name}
    for given in file.rows(table):
        with found.row(file):
            row = {name.lower(): value for name, value in given.items()}
            name, value = str(row[columns[0]]), row[columns[1]]
            match, category = _INDEXED.fullmatch(name), str(row.get("category")).removesuffix("s")
            place = indexed.get(f"{match[1]}:{match[2]}" if match else f"{category}:{name}")
            if place is not None and (own := found.entries[place]).kind != "fact":
                found.entries[place] = replace(own, title=own.title or label(value))
            else:
                found.entries += _facts(name, value, _base(file, row, found))
            _note_unknown("column", row, columns, found)


def _base(file: StoreFile, row: Row, found: Findings) -> PeerRecord:
    return PeerRecord(
        key="",
        text="",
        at=found.time(file, *map(row.get, _TIMES)),
        project=label(row.get("project"), "default", "global"),
        category=label(row.get("category")),
        tags=strings(row.get("tags")),
    )


def _facts(name: str, value: object, base: PeerRecord) -> list[PeerRecord]:
    if value is None or isinstance(value, bytes):
        raise TypeError("not text")
    base, plain = replace(base, kind="fact", name=name), unpacked(value)
    key = f"fact:{wording_key(base.project or '', name)}"
    if not isinstance(plain, list):
        return [
            replace(base, key=key, text=f"{name}: {plain if isinstance(plain, str) else value}")
        ]
    items = (i if isinstance(i, str) else json.dumps(i, ensure_ascii=False) for i in plain)
    return [
        replace(base, key=f"{key}:{wording_key(item)}", text=f"{name}: {item}", meta={"item": True})
        for item in items
    ]


def _note_unknown(noun: str, row: Row, used: Sequence[str], found: Findings) -> None:
    for name in row.keys() - _KNOWN - set(used):
        found.notes[f"values of the {noun} {name}, which was not understood"] += bool(row[name])


def _read_experiences(file: StoreFile, found: Findings) -> None:
    memories: dict[str, Row] = defaultdict(dict)
    for collection, own, row in chroma.documents(file):
        match = _SIDE.fullmatch(own)
        stem, side = (match[1] or match[4], match[2] or match[3]) if match else (own, "")
        said = f"{' '.join(str(row.get(name)) for name in _SIDE_NAMES)} {collection}".lower()
        told = next((word for word in ("summar", "question", "answer") if word in said), "")
        name = {"s": "summary", "q": "question", "a": "answer"}.get((side or told)[:1].lower())
        name = "summary" if told == "summar" else name or "text"
        memory = memories[str(_first(row, _PARENTS) or stem)]
        # Where the metadata has a side too, it may be cut short.
        memory |= row | memory | ({name: row[chroma.DOCUMENT]} if row.get(chroma.DOCUMENT) else {})
    for key, row in memories.items():
        with found.row(file):
            text = words(_first(row, ("answer", "summary", "text", "question")))
            title = label(row.get("question"), text)
            kind = "summary" if "summary" in row else "experience" if title else "note"
            base = _base(file, row, found)
            found.entries.append(replace(base, key=key, text=text, title=title, kind=kind))
            _note_unknown("field", row, ("answer", "summary", "text", "question"), found)
