"""MemPalace: its drawers in Chroma, its knowledge graph, and its identity file."""

from collections import defaultdict
from pathlib import Path

from typing_extensions import override

from ebbing.sources.peers import chroma
from ebbing.sources.peers.base import (
    Findings,
    Peer,
    PeerRecord,
    Tie,
    label,
    mapping,
    moment,
    picked,
    words,
)
from ebbing.sources.peers.files import Row, StoreFile

_DRAWERS, _CLOSETS = "mempalace_drawers", "mempalace_closets"
_UNRATED = 1.0  # the confidence of a fact that was given none
_PLACES = ("wing", "room", "hall", "topic")


class MemPalace(Peer):
    """Usually in `~/.mempalace` or `~/.config/mempalace`."""

    name, title = "mempalace", "MemPalace"
    usual_names = ("knowledge_graph.sqlite3", "palace/chroma.sqlite3")

    @override
    def recognises(self, file: StoreFile) -> bool:
        if file.path.name == "identity.txt":
            return file.path.with_name("palace").is_dir()
        return (
            file.has("triples", "subject", "predicate", "source_closet")
            or (file.has("documents", "metadata_json") and _DRAWERS in _names(file).values())
            or _DRAWERS in chroma.collections(file)
        )

    @override
    def read(self, file: StoreFile, found: Findings) -> None:
        if not file.is_sqlite:
            identity = PeerRecord(
                key="identity", text=file.text(), at=file.written, trust="user", marks={"pin": True}
            )
            found.entries.append(identity)
        elif file.has("triples"):
            _read_graph(file, found)
        else:
            _read_drawers(file, found)


def _names(file: StoreFile) -> dict[object, str]:
    return {row["id"]: row["name"] for row in file.rows("collections")}


def _documents(file: StoreFile) -> list[tuple[str, str, Row]]:
    """Its other local backend, `sqlite_exact`, keeps the same fields in one table."""
    if not file.has("documents"):
        return chroma.documents(file)
    names = _names(file)
    return [
        (
            names.get(row["collection_id"], ""),
            row["id"],
            mapping(row["metadata_json"]) | {chroma.DOCUMENT: row["document"]},
        )
        for row in file.rows("documents", without=("embedding",))
    ]


def _read_drawers(file: StoreFile, found: Findings) -> None:
    drawers: dict[str, list[Row]] = defaultdict(list)
    for collection, key, row in _documents(file):
        if collection not in (_DRAWERS, _CLOSETS):  # a closet is an index of drawers
            found.notes[f"entries of the collection {collection}, which were left out"] += 1
        elif (
            collection == _DRAWERS and row.get("room") != "_registry" and not row.get("is_sentinel")
        ):
            drawers[row.get("parent_drawer_id") or row.get("parent_entry_id") or key].append(row)
    for key, chunks in drawers.items():
        with found.row(file):
            chunks.sort(key=lambda row: row.get("chunk_index") or 0)
            text = "".join(words(row[chroma.DOCUMENT]) for row in chunks)
            found.entries.append(_drawer(file, key, text, chunks[0], found))


def _drawer(file: StoreFile, key: str, text: str, row: Row, found: Findings) -> PeerRecord:
    source = label(row.get("source_file"))
    # A tool's drawer may name a file too. Before `normalize_version`, none had `last_modified`.
    is_mined = "normalize_version" in row or "last_modified" not in row
    is_passage = source and is_mined and row.get("ingest_mode", "extract") == "extract"
    # `last_modified` is no date of the text: a move to another room sets it.
    times = ("authored_at", "timestamp", "filed_at", "chroma:added")
    return PeerRecord(
        key=key,
        text=text,
        at=found.time(file, *map(row.get, times)),
        kind="document" if is_passage else "note",
        trust="document" if is_passage else "agent",
        file=source if is_passage else None,
        folder=str(Path(source).parent) if source and Path(source).is_file() else None,
        conversation=source if row.get("ingest_mode") == "convos" else label(row.get("session_id")),
        role=label(row.get("role")),
        agent=label(row.get("agent") or row.get("added_by"), "mcp", "mempalace"),
        category=label(row.get("room")),
        tags=[f"{name}:{value}" for name, value in picked(row, *_PLACES).items()],
        meta=picked(row, "source_file", "content_date", "type"),
    )


def _read_graph(file: StoreFile, found: Findings) -> None:
    """A fact that ended gives way to one that began just then. If none did, it fades."""
    names = {row["id"]: row["name"] for row in file.rows("entities")}
    triples = list(file.rows("triples"))
    begun = {(r["subject"], r["predicate"], moment(r.get("valid_from"))): r["id"] for r in triples}
    for row in triples:
        with found.row(file):
            subject, thing = (names.get(row[end], row[end]) for end in ("subject", "object"))
            end = moment(row.get("valid_to"))
            successor = begun.get((row["subject"], row["predicate"], end)) if end else None
            if is_replaced := successor not in (None, row["id"]):
                found.ties.append(Tie(str(successor), "supersedes", row["id"]))
            marks = {} if row.get("confidence") == _UNRATED else picked(row, "confidence")
            found.entries.append(
                PeerRecord(
                    key=words(row["id"]),
                    text=f"{subject} {row['predicate'].replace('_', ' ')} {thing}",
                    at=found.time(file, row.get("valid_from"), row.get("extracted_at")),
                    meta=picked(row, "valid_to", "source_file"),
                    marks=marks | found.ending(None if is_replaced else end),
                )
            )
            if drawer := label(row.get("source_drawer_id")):
                found.ties.append(Tie(row["id"], "evidence", drawer))
