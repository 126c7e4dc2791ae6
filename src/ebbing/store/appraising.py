"""Working out records' standing from their links and marks: of all, or of those that changed.

Years leave tens of thousands of links and marks, and a prompt can't wait for them all to be read.
"""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ebbing.core import clock, confidence
from ebbing.store import vocabulary as word
from ebbing.store.database import Connection, column, rows, value
from ebbing.store.marks import NOT_OF_RECORDS
from ebbing.store.snapshot import Snapshot
from ebbing.store.standing import NONE, Overtaking, Sparse, Standing
from ebbing.text.terms import terms

_Value = TypeVar("_Value")

_AROUND = 120  # characters
# How much each epistemic status adds to rank, from -1 to 1.
_CERTAINTY = {"fact": 0.5, "opinion": -0.3, "estimate": -0.5, "hypothesis": -1.0}
_NUMERIC = (
    *(word.PIN, word.MUTE, word.SALIENCE, word.EXPIRY, word.DEADLINE, word.DONE, word.FLAGGED),
    *(word.FADED, word.FEEDBACK, word.SUCCESSES, word.FAILURES),
)
# `{among}` gives way to a condition, if only some records are read.
_PAIRS = """SELECT old.row, new.row, weight FROM live_links l JOIN records old ON old.id = l.target
            JOIN live_records new ON new.id = l.source
            WHERE type = :type AND start IS NULL AND +old.user = :user {among}
            ORDER BY new.at DESC, new.id DESC, l.row"""
_SENTENCES = """
    SELECT old.row, new.row, type = 'conflicts',
           coalesce(start, 0), coalesce(stop, length(old.text)),
           coalesce(source_start, 0), coalesce(source_stop, length(new.text)), old.text
    FROM (SELECT * FROM live_links WHERE type = 'supersedes' AND start IS NOT NULL {among}
          UNION ALL SELECT * FROM open_conflicts WHERE 1 {among}) l
    JOIN records old ON old.id = l.target JOIN live_records new ON new.id = l.source
    WHERE +old.user = :user ORDER BY new.at DESC, l.row"""
_MARKS = """SELECT r.row, type, value FROM live_marks m CROSS JOIN records r ON r.id = target
            WHERE +user = :user {among} ORDER BY m.row"""
_PARTS = "SELECT row FROM parts WHERE record = ? AND field = 'text' AND start < ? AND stop > ?"
_HIDDEN = """SELECT row FROM hidden h CROSS JOIN records r ON r.change = h.change
             WHERE branch = branch() AND +user = ?"""
_ANY_OF_THE_LOG = f"""SELECT 1 FROM links WHERE row > ? AND +type IN {NOT_OF_RECORDS} UNION ALL
                      SELECT 1 FROM marks WHERE row > ? AND +type IN {NOT_OF_RECORDS} LIMIT 1"""
_BEARING = (word.SUPERSEDES, word.CONFLICTS, word.REPEATS, word.MAY_UPDATE)
# A record's arrival may end one that it replaces, and with that a conflict of the latter: two hops.
_TOUCHED = f"""
    WITH RECURSIVE touched (id, hops) AS (
        SELECT source, 1 FROM links NOT INDEXED WHERE row > ?2
        UNION SELECT target, 1 FROM links NOT INDEXED WHERE row > ?2
        UNION SELECT target, 1 FROM marks NOT INDEXED WHERE row > ?3
        UNION SELECT +id, 0 FROM placed_records r WHERE row > ?1 AND (NOT is_live
            OR EXISTS (SELECT 1 FROM links WHERE source = r.id)
            OR EXISTS (SELECT 1 FROM links WHERE target = r.id)
            OR EXISTS (SELECT 1 FROM marks WHERE target = r.id))
        UNION SELECT target, hops + 1 FROM touched CROSS JOIN links ON source = id
            WHERE hops < 2 AND +type IN {_BEARING}
        UNION SELECT source, hops + 1 FROM touched CROSS JOIN links ON target = id
            WHERE hops < 2 AND +type IN {_BEARING})
    SELECT DISTINCT id, row FROM touched CROSS JOIN records USING (id) WHERE +user = ?4"""


class Rows(NamedTuple):
    """The last row of each table that a standing reflects."""

    record: int
    link: int
    mark: int


def appraise(connection: Connection, user: str, snapshot: Snapshot) -> Standing:
    """Return the standing of all of a user's records."""
    return _Appraisal(connection, user, snapshot, None).onto(Standing())


def reappraise(
    connection: Connection, user: str, snapshot: Snapshot, earlier: Standing, since: Rows
) -> Standing:
    """Return what `appraise` would, reading only the records that later rows may bear on."""
    if value(connection, _ANY_OF_THE_LOG, since.link, since.mark):  # a revert may hide anything
        return appraise(connection, user, snapshot)
    if touched := dict(rows(connection, _TOUCHED, *since, user)):
        return _Appraisal(connection, user, snapshot, touched).onto(earlier)
    return earlier.grown(len(snapshot))


@dataclass(frozen=True)
class _Appraisal:
    connection: Connection
    user: str
    snapshot: Snapshot
    only: Mapping[str, int] | None  # records' rows, by id

    def onto(self, earlier: Standing) -> Standing:
        """Return a standing in which what is read now takes the place of what was known."""
        places = self.snapshot.places((self.only or {}).values())
        stale = set(places.tolist())
        found = earlier.grown(len(self.snapshot))  # with copies of its columns
        found.successor[places], found.valid_to[places] = NONE, clock.NEVER
        for old, new, _ in self._pairs(word.SUPERSEDES):  # the earliest comes last
            found.successor[old], found.valid_to[old] = new, self.snapshot.at[new]
        echoes = {echo: first for first, echo, _ in self._pairs(word.REPEATS, "l.source")}
        first_said = _renewed(earlier.first_said, stale, echoes)
        marks, new_marks = defaultdict[str, Mapping[int, Any]](dict), self._marks()
        for kind in {*earlier.marks, *new_marks}:
            marks[kind] = _renewed(earlier.marks.get(kind, {}), stale, new_marks[kind])
        removed = [place for place, mark in marks[word.REMOVED].items() if mark]
        hidden = self.snapshot.places(column(self.connection, _HIDDEN, self.user))
        overtaken = _renewed(earlier.overtaken, stale, self._overtaken())
        overtook = defaultdict(list)
        for place, own in sorted(overtaken.items()):
            for each in own:
                overtook[each.by].append((place, each.span))
        return replace(
            found,
            hidden=np.append(hidden, np.array(removed, np.int64)),
            overtaken=overtaken,
            overtook=dict(overtook),
            updates=_renewed(earlier.updates, stale, self._updates()),
            first_said=first_said,
            marks=marks,
            columns=_columns(marks, first_said),
        )

    def _read(self, query: str, end: str = "target", **values: str) -> list[Any]:
        """Run a query for the links or marks that have one of the records at this end."""
        among = "" if self.only is None else f"AND {end} IN (SELECT value FROM json_each(:ids))"
        values |= {"user": self.user, "ids": json.dumps(list(self.only or ()))}
        return self.connection.execute(query.format(among=among), values).fetchall()

    def _place(self, row: int) -> int:
        return int(self.snapshot.row.searchsorted(row))

    def _pairs(self, kind: str, end: str = "target") -> list[tuple[int, int, float]]:
        found = self._read(_PAIRS, end, type=kind)
        return [(self._place(old), self._place(new), weight) for old, new, weight in found]

    def _marks(self) -> dict[str, dict[int, Any]]:
        found = defaultdict[str, dict[int, Any]](dict)
        for row, kind, mark in self._read(_MARKS):
            found[kind][self._place(row)] = mark
        return found

    def _updates(self) -> dict[int, list[tuple[int, float]]]:
        found: dict[int, list[tuple[int, float]]] = {}
        for old, new, chance in self._pairs(word.MAY_UPDATE):
            found.setdefault(old, []).append((new, chance))
        return found

    def _overtaken(self) -> dict[int, list[Overtaking]]:
        found: dict[int, list[Overtaking]] = {}
        for old, new, is_conflict, start, stop, first, last, text in self._read(_SENTENCES):
            parts = frozenset(column(self.connection, _PARTS, old, stop, start))
            around = f"{text[max(start - _AROUND, 0) : start]} {text[stop : stop + _AROUND]}"
            words = frozenset(terms(text[start:stop])), frozenset(terms(around))
            by = self._place(new), (first, last), bool(is_conflict)
            found.setdefault(self._place(old), []).append(
                Overtaking((start, stop), parts, *by, *words)
            )
        return found


def _renewed(
    earlier: Mapping[int, _Value], stale: set[int], new: Mapping[int, _Value]
) -> dict[int, _Value]:
    kept = dict(earlier)
    for place in kept.keys() & stale:
        del kept[place]
    kept.update(new)
    return kept


def _columns(
    marks: Mapping[str, Mapping[int, Any]], first_said: dict[int, int]
) -> dict[str, Sparse]:
    found = {kind: {p: mark for p, mark in marks[kind].items() if mark} for kind in _NUMERIC}
    found[word.STATUS] = {p: _CERTAINTY.get(mark, 0) for p, mark in marks[word.STATUS].items()}
    given = marks[word.CONFIDENCE]
    levels = {place: confidence.earned(mark, 1) for place, mark in given.items()}
    groups: dict[int, list[int]] = {}
    for echo, first in sorted(first_said.items()):
        groups.setdefault(first, [first]).append(echo)
    for group in groups.values():
        levels |= {place: confidence.earned(given.get(place), len(group)) for place in group}
        if any(place in found[word.MUTE] for place in group):
            found[word.MUTE] |= dict.fromkeys(group, 1)
    found[word.CONFIDENCE] = {
        place: level - confidence.USUAL
        for place, level in levels.items()
        if place not in found[word.FLAGGED]
    }
    return {kind: Sparse.of(by_place) for kind, by_place in found.items()}
