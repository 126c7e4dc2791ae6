"""IMI: a SQLite store with its graph beside it, or a folder of JSON files."""

from collections.abc import Sequence
from dataclasses import replace

from typing_extensions import override

from ebbing.core import clock
from ebbing.core.errors import InputError
from ebbing.sources.peers.base import (
    Findings,
    Peer,
    PeerRecord,
    Tie,
    label,
    mapping,
    moment,
    picked,
    strings,
    words,
)
from ebbing.sources.peers.files import Row, StoreFile

_SEALED, _USUAL_SALIENCE = "[ENC:v1]", 0.5
_SUMMARIES = ("summary_medium", "summary_detailed", "summary_orbital", "seed")
_EDGES = ("causal", "co_occurrence", "similar")
_LISTS = ("episodic.json", "semantic.json")


class Imi(Peer):
    """Usually in the working folder."""

    name, title, usual_names = "imi", "IMI", ("imi_memory.db",)

    @override
    def recognises(self, file: StoreFile) -> bool:
        if file.has("memory_nodes", "node_id", "store_name", "data"):
            return True
        start = "" if file.is_sqlite else file.plain.start
        if file.path.name in _LISTS:
            return start.startswith("[") or "summary_" in start
        return start.startswith("[") and '"summary_orbital"' in start

    @override
    def read_all(self, files: Sequence[StoreFile], found: Findings) -> None:
        super().read_all(files, found)
        for path in dict.fromkeys(
            file.path.with_name(f"{file.path.stem}.graph.json" if file.is_sqlite else "graph.json")
            for file in files
        ):
            if path.exists():
                with found.reading(graph := StoreFile(path, files[0].scratch)):
                    _read_graph(graph, found)

    @override
    def read(self, file: StoreFile, found: Findings) -> None:
        if file.is_sqlite:
            nodes = _latest(file, found)
        else:
            nodes = [(file.path.stem, node) for node in _listed(file, "nodes")]
        for store, node in nodes:
            with found.row(file):
                _read_node(file, store, mapping(node), found)


def _listed(file: StoreFile, name: str) -> list[Row]:
    content = file.json()
    listed = content.get(name) if isinstance(content, dict) else content
    if not isinstance(listed, list):
        raise InputError(f"{file.path} holds no list of {name}. Restore a backup of it.")
    return listed


def _latest(file: StoreFile, found: Findings) -> list[tuple[str, Row]]:
    latest: dict[tuple[str, str], Row] = {}
    for row in file.rows("memory_nodes", without=("embedding",)):
        with found.row(file):
            node = (row["store_name"], row["node_id"])
            if node not in latest or row["version"] > latest[node]["version"]:
                latest[node] = row
    found.notes["nodes that were deleted there"] += sum(
        bool(row.get("is_deleted")) for row in latest.values()
    )
    return [
        (store, {"id": key, **mapping(row["data"])})
        for (store, key), row in latest.items()
        if not row.get("is_deleted")
    ]


def _read_node(file: StoreFile, store: str, node: Row, found: Findings) -> None:
    affect, seed = mapping(node.get("affect")), mapping(node.get("seed"))
    temporal = mapping(node.get("temporal"))
    worth, salience = seed | mapping(node.get("mw_data")), affect.get("salience")
    is_salient = isinstance(salience, int | float) and salience > _USUAL_SALIENCE
    entry = PeerRecord(
        key=str(node["id"]),
        text=_text(node, found),
        at=found.time(
            file, node.get("occurred_at"), temporal.get("timestamp"), node.get("created_at")
        ),
        category="pattern" if store == "semantic" else None,
        conversation=label(temporal.get("session_id")),
        valence=float(affect["valence"]) if affect.get("valence") else None,
        tags=strings(node.get("tags")),
        meta=picked(node, "source", "affect", "mass", "access_count", "valid_until"),
        marks={
            "salience": salience if is_salient else None,
            "successes": worth.get("mw_success"),
            "failures": worth.get("mw_failure"),
            **found.ending(moment(node.get("valid_until"))),
        },
    )
    found.entries.append(_intention(entry, seed) if entry.key.startswith("intent_") else entry)
    if successor := label(node.get("invalidated_by")):
        found.ties.append(Tie(successor, "supersedes", entry.key))
    for number, each in enumerate(node.get("affordances") or ()):
        action = PeerRecord(
            key=f"{entry.key}:action:{number}",
            text=words(each["action"]),
            at=entry.at,
            kind="action",
            title=label(each.get("conditions")),
            category=label(each.get("domain")),
            marks=picked(each, "confidence"),
        )
        found.entries.append(action)
        found.ties.append(Tie(action.key, "evidence", entry.key))


def _text(node: Row, found: Findings) -> str:
    original = words(node.get("original") or "")
    if original.startswith(_SEALED):
        found.notes["sealed originals, for which IMI's summary stands in"] += 1
        original = node.get("summary_detailed") or ""
    return words(original or next(filter(None, map(node.get, _SUMMARIES)), None))


def _intention(entry: PeerRecord, seed: Row) -> PeerRecord:
    due = moment(seed.get("deadline_ts")) or moment(seed.get("deadline"))
    is_open = seed.get("status", "pending") == "pending"
    done = None if is_open else moment(seed.get("fulfilled_at")) or entry.at
    times = {"deadline": due, "done": done}
    return replace(
        entry,
        kind="intention",
        project=label(seed.get("project")),
        meta={**entry.meta, **picked(seed, "context", "notes", "status")},
        marks={
            **entry.marks,
            **picked(seed, "confidence"),
            **{name: clock.to_micros(at) for name, at in times.items() if at},
        },
    )


def _read_graph(file: StoreFile, found: Findings) -> None:
    """IMI writes a link in both directions. One is kept: that from the earlier memory."""
    times = {entry.key: entry.at for entry in found.entries}
    ties: dict[tuple[str, frozenset[str]], Tie] = {}
    for edge in _listed(file, "edges"):
        with found.row(file):
            kind, ends = edge["edge_type"].lower(), (str(edge["source_id"]), str(edge["target_id"]))
            tie = Tie(ends[0], kind, ends[1], float(edge.get("weight", 1)))
            if kind not in _EDGES:
                found.notes[f"links of the type {kind}, which were left out"] += 1
            elif (pair := (kind, frozenset(ends))) not in ties:
                ties[pair] = tie
                found.notes["labels of links, which were left out"] += bool(edge.get("label"))
            elif pair[1] <= times.keys() and times[tie.source] < times[tie.target]:
                ties[pair] = tie
    found.ties += ties.values()
