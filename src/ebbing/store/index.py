"""Keeping a snapshot level with the store, which other processes write to as well."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np

from ebbing.core.arrays import Integers, Quantized
from ebbing.core.caller import Caller
from ebbing.core.system import release_free_memory
from ebbing.store import generations, profiles, timelines
from ebbing.store.appraising import Rows, appraise, reappraise
from ebbing.store.database import Connection, Database, rows
from ebbing.store.nearest.stored import StoredVectors
from ebbing.store.projects import Projects
from ebbing.store.snapshot import LABELS, Snapshot, inverse_norms, locate
from ebbing.store.standing import NONE
from ebbing.store.vocabulary import SCOPE

_BATCH = 5_000  # rows held as Python objects at a time
_VIEWS_KEPT = 3
_OVERHEAD = 100_000  # bytes, of even an empty index


class _Level(NamedTuple):
    """How far the store has got: the last row of each table that a snapshot reflects."""

    epoch: int = -1
    record: int = 0
    part: int = 0
    vector: int = 0
    link: int = 0
    mark: int = 0
    alias: int = 0


_LEVEL = """SELECT (SELECT value FROM meta WHERE key = 'epoch'),
    (SELECT max(row) FROM records), (SELECT max(row) FROM parts), (SELECT max(seq) FROM vectors),
    (SELECT max(row) FROM links), (SELECT max(row) FROM marks), (SELECT max(row) FROM aliases)"""


class Index:
    """One user's snapshot. It reads only what is new, and never changes one that is in use."""

    def __init__(self, database: Database, user: str, *, holds_vectors: bool) -> None:
        self._database, self._user, self._holds_vectors = database, user, holds_vectors
        self._lock = threading.Lock()
        self._reset()

    @property
    def bytes_held(self) -> int:
        """About how much memory it takes."""
        return self._snapshot.bytes_held + _OVERHEAD

    def _reset(self) -> None:
        self._level = _Level()
        self._snapshot = Snapshot(Projects({}, {}, {}, {}))
        self._matrix: Quantized = np.empty((0, 0), np.int8)
        self._threads: dict[tuple[str | None, str], int] = {}
        self._views: dict[str, tuple[_Level, Snapshot]] = {}  # by branch

    @contextmanager
    def read(self, caller: Caller) -> Iterator[tuple[Connection, Snapshot]]:
        """See the store and a snapshot of that very state of it, on the caller's branch."""
        with self._database.read() as connection:
            # A transaction's view is fixed by its first query, so under the lock none is older
            # than the snapshot.
            with self._lock:
                level = _Level(*(found or 0 for found in rows(connection, _LEVEL)[0]))
                if level != self._level:
                    try:
                        self._catch_up(connection, level)
                    except BaseException:
                        self._reset()
                        raise
                timelines.enter(connection, caller)
                snapshot = self._view(connection)
            yield connection, snapshot

    def _view(self, connection: Connection) -> Snapshot:
        """Return the snapshot with its records' standing on the connection's branch."""
        level, snapshot = self._level, self._snapshot
        known, view = self._views.get(connection.branch, (_Level(), snapshot))
        if known == level:
            return view
        if known.epoch == level.epoch:
            since = Rows(known.record, known.link, known.mark)
            standing = reappraise(connection, self._user, snapshot, view.standing, since)
        else:
            standing = appraise(connection, self._user, snapshot)
        labels = dict(snapshot.labels)
        if moved := {place: scope or None for place, scope in standing.marks[SCOPE].items()}:
            labels["project"] = labels["project"].changed(moved)
        view = replace(snapshot, standing=standing, labels=labels, labels_as_stored=snapshot.labels)
        recent = dict(list(self._views.items())[-_VIEWS_KEPT:])
        self._views = recent | {connection.branch: (level, view)}
        return view

    def _catch_up(self, connection: Connection, level: _Level) -> None:
        if level.epoch != self._level.epoch:
            self._reset()
        known, snapshot = self._level, self._snapshot
        if level.record != known.record:
            snapshot = self._with_parts(connection, self._with_records(connection, snapshot))
        if level.part != known.part or level.vector != known.vector:
            snapshot = self._with_vectors(connection, snapshot)
        if (level.link, level.mark, level.alias) != (known.link, known.mark, known.alias):
            projects = Projects.load(connection, self._user)
            profile = profiles.load(connection, self._user)
            snapshot = replace(snapshot, projects=projects, profile=profile)
        self._level, self._snapshot = level, snapshot
        if level.part - known.part > _BATCH:
            release_free_memory()

    def _with_records(self, connection: Connection, snapshot: Snapshot) -> Snapshot:
        start = len(snapshot)
        query = f"SELECT row, at, {', '.join(LABELS)} FROM records WHERE row > ? AND +user = ?"
        for row, at, *labels in _columns(connection, query, self._level.record, self._user):
            named = dict(zip(LABELS, labels, strict=True))
            # A thread's number is the place of its first record.
            threads = [
                place if key[1] is None else self._threads.setdefault(key, place)
                for place, key in enumerate(
                    zip(named["project"], named["conversation"], strict=True), len(snapshot)
                )
            ]
            snapshot = replace(
                snapshot,
                row=np.append(snapshot.row, row),
                at=np.append(snapshot.at, at),
                thread=np.append(snapshot.thread, threads),
                labels={name: snapshot.labels[name].extended(named[name]) for name in LABELS},
            )
        return _chained(snapshot, start)

    def _with_parts(self, connection: Connection, snapshot: Snapshot) -> Snapshot:
        parts, known = snapshot.parts, len(snapshot.first_part)
        query = "SELECT row, record, min(telling, 255), traits, terms FROM parts WHERE row > ?"
        for row, record, telling, traits, terms in _columns(connection, query, self._level.part):
            records = np.array(record, np.int64)
            own = np.isin(records, snapshot.row[known:])
            lengths = np.array([len(codes) // 4 for codes in terms], np.int64)[own]
            places = np.repeat(np.arange(len(lengths)) + len(parts.row), lengths)
            codes = np.frombuffer(b"".join(compress(terms, own)), "<u4")
            table = np.frombuffer(b"".join(traits), np.uint8).reshape(len(row), -1)
            parts = replace(
                parts,
                row=np.append(parts.row, np.array(row, np.int64)[own]),
                owner=np.append(parts.owner, np.searchsorted(snapshot.row, records[own])),
                length=np.append(parts.length, lengths.astype(np.float32)),
                telling=np.append(parts.telling, np.array(telling, np.uint8)[own]),
                traits=np.concatenate([parts.traits, table[own]]),
                postings=parts.postings.extended(codes, places),
            )
        first = np.searchsorted(parts.owner, np.arange(known, len(snapshot)))
        return replace(snapshot, parts=parts, first_part=np.append(snapshot.first_part, first))

    def _with_vectors(self, connection: Connection, snapshot: Snapshot) -> Snapshot:
        parts, count = snapshot.parts, len(snapshot.parts.row)
        scale = np.append(parts.scale, np.zeros(count - len(parts.scale), np.float32))
        stored = generations.find(connection)
        if stored is None:
            return replace(snapshot, parts=replace(parts, scale=scale))
        generation_row, generation = stored
        self._make_room(count * self._holds_vectors, generation.width)
        total = parts.vector_sum
        query = "SELECT part, vector FROM vectors WHERE seq > ? AND generation = ?"
        for part, blobs in _columns(connection, query, self._level.vector, generation_row):
            new = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, generation.width)
            part_rows = np.array(part, np.int64)
            places = locate(parts.row, part_rows)
            new = new[np.isin(part_rows, parts.row[places])]
            scale[places] = inverse_norms(new)
            if self._holds_vectors:  # earlier snapshots share it, but their scale there stays 0
                self._matrix[places] = new
            weights = scale[places] * ~np.isin(parts.owner[places], snapshot.derived)
            added = np.einsum("i,ij->j", weights, new, dtype=np.float32)
            total = added if total is None else total + added
        on_disk = StoredVectors(self._database, generation_row, generation.width, parts.row)
        vectors = self._matrix[:count] if self._holds_vectors else on_disk
        filled = replace(parts, vectors=vectors, scale=scale, vector_sum=total)
        return replace(snapshot, parts=filled, generation=generation)

    def _make_room(self, count: int, width: int) -> None:
        if len(self._matrix) < count or self._matrix.shape[1] != width:
            # Spare rows cost no memory until they are written.
            grown = np.zeros((count * 2 + 64, width), np.int8)
            if self._matrix.size:
                grown[: len(self._matrix)] = self._matrix
            self._matrix = grown


def _columns(connection: Connection, query: str, *values: Any) -> Iterator[list[Any]]:
    """Yield a query's result in batches, each as a list of columns."""
    cursor = connection.execute(query, values)
    while batch := list(islice(cursor, _BATCH)):
        yield list(zip(*batch, strict=True))


def _padded(values: Integers, count: int, filler: int) -> Integers:
    return np.append(values, np.full(count, filler, np.int64))


def _chained(snapshot: Snapshot, start: int) -> Snapshot:
    """Chain anew, by time and then arrival, the threads that gained records from `start` on."""
    added = len(snapshot) - start
    before, after = _padded(snapshot.before, added, NONE), _padded(snapshot.after, added, NONE)
    grown = np.zeros(len(snapshot), np.bool_)
    grown[snapshot.thread[start:]] = True
    places = np.flatnonzero(grown[snapshot.thread])
    places = places[np.lexsort((snapshot.at[places], snapshot.thread[places]))]
    before[places] = after[places] = NONE
    joined = snapshot.thread[places[1:]] == snapshot.thread[places[:-1]]
    before[places[1:][joined]] = places[:-1][joined]
    after[places[:-1][joined]] = places[1:][joined]
    depth, threads = _padded(snapshot.depth, added, 0), snapshot.thread[places]
    depth[places] = np.arange(len(places)) - threads.searchsorted(threads)
    return replace(snapshot, before=before, after=after, depth=depth)
