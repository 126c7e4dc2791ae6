"""iai-memory: its database in either format, and the turns that it has yet to drain."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from typing_extensions import override

from ebbing.core import clock
from ebbing.core.profile import Profile
from ebbing.core.records import Trust
from ebbing.sources.peers import iai_lilli
from ebbing.sources.peers.base import (
    Findings,
    Peer,
    PeerRecord,
    Tie,
    label,
    mapping,
    picked,
    strings,
    unpacked,
    words,
)
from ebbing.sources.peers.files import Row, StoreFile
from ebbing.sources.peers.iai_keys import Keys

_SPOOL, _SPOOL_OWNER, _PROFILE = ".deferred-captures", "iai-mcp:deferred-spool:v1", "profile_state"
_SALIENCE = {"notable": 0.5, "critical": 1.0}
_EDGES = {"hebbian": "co_occurrence", "entity_shared": "entity"}
_SUMMARIES = {"cls_summary", "overnight_insight"}
_STATISTICS = {"schema", "chunk", "dmn_reflection"}  # counts and tag pairs, which are not prose
_OWN_TAG = re.compile(r"capture$|(?:role|idem|shield):")
_TOOLS = re.compile(r"\n\[tools: ([^\]\n]+?)(?: \+\d+)?\]\Z")
_DIRECTIVE = re.compile(r"\s*standing directive:\s*", re.IGNORECASE)


class Iai(Peer):
    """Usually in `~/.iai-mcp`."""

    name, title, usual_names = "iai", "iai-memory", ("brain.sqlite3",)

    @override
    def recognises(self, file: StoreFile) -> bool:
        return (
            file.path.parent.name == _SPOOL
            or file.plain.head.startswith(iai_lilli.MAGIC)
            or file.has("records", "literal_surface", "tier")
        )

    @override
    def read_all(self, files: Sequence[StoreFile], found: Findings) -> None:
        keys = Keys(folder for file in files for folder in file.path.parents[1::-1])
        spools = [file for file in files if file.path.parent.name == _SPOOL]
        for file in (file for file in files if file not in spools):
            with found.reading(file):
                _read_database(file, keys, found)
        _inherit_folders(found)
        drained = {(entry.former_key, entry.text) for entry in found.entries}
        for file in spools:
            with found.reading(file):
                _read_spool(file, keys, drained, found)
        found.failures += [keys.failure()] if keys.refused else []


def _read_database(file: StoreFile, keys: Keys, found: Findings) -> None:
    rows: Callable[[str], Iterable[Row]]
    if file.is_sqlite:
        rows = partial(file.rows, without=("embedding", "structure_hv", "structure_hv_payload"))
    else:
        rows = ({"records": [], "edges": [], "_hippo_meta": []} | iai_lilli.read_tables(file)).pop
    first = len(found.entries)
    for row in rows("records"):
        with found.row(file):
            _read_record(file, row, keys, found)
    summaries = {entry.key: entry.at for entry in found.entries[first:] if entry.kind == "insight"}
    for row in rows("edges"):
        with found.row(file):
            kind, ends = row["edge_type"], (row["src"].lower(), row["dst"].lower())
            if kind == "contradicts":
                found.ties.append(Tie(ends[1], "supersedes", ends[0]))
            elif kind == "consolidated_from":  # its ends are sorted, and so tell no direction
                source, summary = sorted(
                    ends, key=lambda end: (end in summaries, summaries.get(end))
                )
                found.ties += [Tie(summary, "evidence", source)] if summary in summaries else []
            elif kind not in _EDGES:
                found.notes[f"links of the type {kind}, which were left out"] += 1
            elif ends[0] != ends[1]:
                found.ties.append(Tie(ends[0], _EDGES[kind], ends[1], float(row["weight"])))
    for row in rows("_hippo_meta"):
        if row["key"] == _PROFILE:
            with found.row(file):
                _read_profile(mapping(keys.open(row["value"], _PROFILE)), found)


def _inherit_folders(found: Findings) -> None:
    """A correction or a summary belongs where its source was said. A directive holds everywhere."""
    sources = defaultdict(list)
    for tie in found.ties:
        if tie.type in ("supersedes", "evidence"):
            sources[tie.source].append(tie.target)
    folders = {entry.key: entry.folder for entry in found.entries}
    for place, entry in sorted(enumerate(found.entries), key=lambda each: each[1].at):
        if entry.key in sources and not entry.folder and entry.kind != "directive":
            folders[entry.key] = next(filter(None, map(folders.get, sources[entry.key])), None)
            found.entries[place] = replace(entry, folder=folders[entry.key])


def _read_record(file: StoreFile, row: Row, keys: Keys, found: Findings) -> None:
    key, tags = row["id"].lower(), strings(row.get("tags_json"))
    if tags and tags[0] in _STATISTICS:
        found.notes["statistics from its sleep, which Ebbing works out anew"] += 1
        return
    if (text := keys.open(row.get("literal_surface"), key)) is None:
        return
    history = unpacked(keys.open(row.get("provenance_json"), key)) or [{}]
    origin = {name: value for each in history[1::-1] for name, value in each.items()}
    roles = [tag.removeprefix("role:") for tag in tags if tag.startswith("role:")]
    entry = PeerRecord(
        key=key,
        text=text,
        at=found.time(file, row.get("created_at"), naive_is_utc=True),
        role=label(row.get("role") or next(iter(roles), origin.get("role"))),
        folder=label(origin.get("cwd")),
        valence=row.get("valence") or None,
        tags=[tag for tag in tags if not _OWN_TAG.match(tag)],
        meta=picked(row, "tier", "language"),
        marks=_marks(row),
    )
    session = label(history[0].get("session_id"), "-")
    if documents := [tag.removeprefix("doc:") for tag in tags if tag.startswith("doc:")]:
        name = label(origin.get("filename")) or documents[0]
        entry = replace(entry, kind="document", trust="document", file=name, role=None)
    elif _SUMMARIES.intersection(tags):
        entry = replace(entry, kind="insight")
    elif row["tier"] == "episodic" and session and entry.role:
        entry = _turn(entry, session)
        entry = replace(entry, former_key=_spool_key(entry))
    elif "contradict" in tags or entry.role == "user":
        entry = replace(entry, trust="user")
    _add(entry, found, is_directive=bool(row.get("directive")) and not row.get("tombstoned_at"))


def _marks(row: Row) -> Row:
    return {
        "pin": bool(row.get("pinned")) or None,
        "faded": True if row.get("tombstoned_at") else False if row.get("never_decay") else None,
        "salience": _SALIENCE.get(row.get("salience_level", "")),
        "epistemic_status": label(row.get("epistemic_status"), "unknown"),
    }


def _turn(entry: PeerRecord, session: str | None) -> PeerRecord:
    """iai-memory writes the names of a reply's tool calls at the end of its text."""
    if entry.role == "assistant" and (tools := _TOOLS.search(entry.text)):
        meta = {**entry.meta, "tools": tools[1].split(", ")}
        entry = replace(entry, text=entry.text[: tools.start()], meta=meta)
    trust: Trust = "user" if entry.role == "user" else "agent"
    return replace(entry, kind="turn", trust=trust, conversation=session)


def _spool_key(turn: PeerRecord) -> str:
    return f"{turn.conversation}:{turn.role}:{clock.to_micros(turn.at)}"


def _add(entry: PeerRecord, found: Findings, *, is_directive: bool) -> None:
    found.entries.append(entry)
    if is_directive:
        marker = _DIRECTIVE.match(entry.text)
        key, text = f"{entry.former_key or entry.key}:order", entry.text[marker and marker.end() :]
        found.entries.append(PeerRecord(key=key, text=text, at=entry.at, kind="directive"))
        found.ties.append(Tie(key, "evidence", entry.key))


def _read_spool(
    file: StoreFile, keys: Keys, drained: set[tuple[str | None, str]], found: Findings
) -> None:
    header: Row = {}
    times = Counter[str]()
    for line in filter(str.strip, file.text().replace("\r", "\n").split("\n")):
        with found.row(file):
            if (plain := keys.open(line.strip(), _SPOOL_OWNER)) is None:
                continue
            if "text" not in (event := mapping(plain)):
                header = {"session_id": event["session_id"], **event}
                continue
            at = found.time(file, event.get("ts"), header.get("deferred_at"), naive_is_utc=True)
            role, folder = label(event.get("role")) or "user", label(header.get("cwd"))
            turn = PeerRecord(key="", text=words(event["text"]), at=at, role=role, folder=folder)
            turn = _turn(turn, label(header.get("session_id"), "-"))
            times[key := _spool_key(turn)] += 1
            if (key, turn.text) not in drained:
                is_order = role == "user" and bool(_DIRECTIVE.match(turn.text))
                key += f":{times[key]}" if times[key] > 1 else ""
                _add(replace(turn, key=key), found, is_directive=is_order)


def _read_profile(state: Row, found: Findings) -> None:
    for name, value in state.get("knobs", {}).items():
        is_set = name in state.get("pins", ())
        if name == "monotropism_depth":
            found.notes["weights of topics, which Ebbing learns anew"] += len(value)
        elif is_set or value != getattr(Profile(), name, value):
            found.profile[name] = ("set" if is_set else "learned", value)
