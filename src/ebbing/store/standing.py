"""What links and marks say of a snapshot's records on one branch, by place."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ebbing.core import clock, confidence
from ebbing.core.arrays import Floats, Integers
from ebbing.store import vocabulary as word
from ebbing.store.database import Connection, column, rows
from ebbing.text.terms import terms

NONE = -1  # in a column of places: no such record
_AROUND = 120  # characters


def _integers() -> Integers:
    return np.empty(0, np.int64)


class Sparse(NamedTuple):
    """A value for each of a few places, which ascend."""

    places: Integers
    values: np.ndarray[Any, Any]

    @classmethod
    def of(cls, by_place: Mapping[int, float]) -> "Sparse":
        """Keep these values."""
        places = sorted(by_place)
        return cls(np.array(places, np.int64), np.array([by_place[place] for place in places]))

    def at(self, places: Integers) -> Floats:
        """Return these places' values, and 0 for any that has none."""
        if not len(self.places):
            return np.zeros(len(places), np.float32)
        found = self.places.searchsorted(places).clip(max=len(self.places) - 1)
        return np.where(self.places[found] == places, self.values[found], 0).astype(np.float32)


class Overtaking(NamedTuple):
    """A sentence that another record's replaced, or disputes. That other record leads it."""

    span: tuple[int, int]
    parts: frozenset[int]  # the rows of the parts that it lies in
    by: int
    by_span: tuple[int, int]
    is_conflict: bool
    terms: frozenset[str]
    other_terms: frozenset[str]  # of the sentences around it

    def concerns(self, cue_terms: Sequence[str]) -> bool:
        """Tell whether a cue that matched its part is not rather about the rest of that."""
        return len(self.terms.intersection(cue_terms)) >= len(
            self.other_terms.intersection(cue_terms)
        )


@dataclass(frozen=True, slots=True)
class Standing:
    """Two columns with one entry a record, and what is known of only a few."""

    valid_to: Integers = field(default_factory=_integers)  # clock.NEVER while it holds
    successor: Integers = field(default_factory=_integers)  # a place, or NONE
    hidden: Integers = field(default_factory=_integers)  # reverted, removed or on another branch
    overtaken: Mapping[int, Sequence[Overtaking]] = field(default_factory=dict)
    overtook: Mapping[int, Sequence[tuple[int, tuple[int, int]]]] = field(default_factory=dict)
    updates: Mapping[int, Sequence[tuple[int, float]]] = field(default_factory=dict)  # by whom
    first_said: Mapping[int, int] = field(default_factory=dict)  # of each repeat
    marks: Mapping[str, Mapping[int, Any]] = field(default_factory=lambda: defaultdict(dict))
    columns: Mapping[str, Sparse] = field(
        default_factory=lambda: defaultdict(lambda: Sparse.of({}))
    )

    def marked(self, kind: str) -> Integers:
        """Return the places that have a numeric mark."""
        return self.columns[kind].places

    def grown(self, count: int) -> "Standing":
        """Return this with records added, up to `count`, that have no link or mark."""
        added = count - len(self.valid_to)
        return replace(
            self,
            valid_to=np.append(self.valid_to, np.full(added, clock.NEVER)),
            successor=np.append(self.successor, np.full(added, NONE)),
        )


# How much each epistemic status adds to rank, from -1 to 1.
_CERTAINTY = {"fact": 0.5, "opinion": -0.3, "estimate": -0.5, "hypothesis": -1.0}
_NUMERIC = (
    *(word.PIN, word.MUTE, word.SALIENCE, word.EXPIRY, word.DEADLINE, word.DONE, word.FLAGGED),
    *(word.FADED, word.FEEDBACK, word.SUCCESSES, word.FAILURES),
)
_PAIRS = """SELECT old.row, new.row FROM live_links l JOIN records old ON old.id = l.target
            JOIN live_records new ON new.id = l.source
            WHERE type = ? AND start IS NULL AND old.user = ? ORDER BY new.at DESC, new.id DESC"""
_SENTENCES = """
    SELECT old.row, new.row, type = 'conflicts',
           coalesce(start, 0), coalesce(stop, length(old.text)),
           coalesce(source_start, 0), coalesce(source_stop, length(new.text)), old.text
    FROM (SELECT * FROM live_links WHERE type = 'supersedes' AND start IS NOT NULL
          UNION ALL SELECT * FROM open_conflicts) l
    JOIN records old ON old.id = l.target JOIN live_records new ON new.id = l.source
    WHERE old.user = ? ORDER BY new.at DESC"""
_PARTS = "SELECT row FROM parts WHERE record = ? AND field = 'text' AND start < ? AND stop > ?"
_MARKS = """SELECT r.row, type, value FROM live_marks m CROSS JOIN records r ON r.id = target
            WHERE user = ? ORDER BY m.row"""
_HIDDEN = """SELECT row FROM hidden h CROSS JOIN records r ON r.change = h.change
             WHERE branch = branch() AND +user = ?"""


def load_standing(connection: Connection, user: str, row: Integers, at: Integers) -> Standing:
    """Work it out for all of a user's records, given each one's row and time."""
    blank = Standing().grown(len(row))
    old, new = _pairs(connection, user, row, word.SUPERSEDES)
    blank.successor[old], blank.valid_to[old] = new, at[new]  # the earliest is assigned last
    first, echo = _pairs(connection, user, row, word.REPEATS)
    first_said = dict(zip(echo.tolist(), first.tolist(), strict=True))
    marks: dict[str, dict[int, Any]] = defaultdict(dict)
    for stored, kind, mark in rows(connection, _MARKS, user):
        marks[kind][int(row.searchsorted(stored))] = mark
    removed = [place for place, mark in marks[word.REMOVED].items() if mark]
    hidden = row.searchsorted(np.array(column(connection, _HIDDEN, user), np.int64))
    overtaken, overtook = _overtaken(connection, user, row), defaultdict(list)
    for place, own in overtaken.items():
        for each in own:
            overtook[each.by].append((place, each.span))
    return replace(
        blank,
        hidden=np.append(hidden, np.array(removed, np.int64)),
        overtaken=overtaken,
        overtook=dict(overtook),
        updates=_updates(connection, user, row),
        first_said=first_said,
        marks=marks,
        columns=_columns(marks, first_said),
    )


def _pairs(connection: Connection, user: str, row: Integers, kind: str) -> Integers:
    return row.searchsorted(
        np.array(rows(connection, _PAIRS, kind, user), np.int64).reshape(-1, 2).T
    )


def _updates(
    connection: Connection, user: str, row: Integers
) -> dict[int, list[tuple[int, float]]]:
    found: dict[int, list[tuple[int, float]]] = {}
    query = _PAIRS.replace("new.row FROM", "new.row, weight FROM")
    for old, new, chance in rows(connection, query, word.MAY_UPDATE, user):
        found.setdefault(int(row.searchsorted(old)), []).append(
            (int(row.searchsorted(new)), chance)
        )
    return found


def _overtaken(connection: Connection, user: str, row: Integers) -> dict[int, list[Overtaking]]:
    found: dict[int, list[Overtaking]] = {}
    for old, new, is_conflict, start, stop, first, last, text in rows(connection, _SENTENCES, user):
        parts = frozenset(column(connection, _PARTS, old, stop, start))
        by = int(row.searchsorted(new))
        own = found.setdefault(int(row.searchsorted(old)), [])
        around = f"{text[max(start - _AROUND, 0) : start]} {text[stop : stop + _AROUND]}"
        words = frozenset(terms(text[start:stop])), frozenset(terms(around))
        own.append(Overtaking((start, stop), parts, by, (first, last), bool(is_conflict), *words))
    return found


def _columns(marks: Mapping[str, dict[int, Any]], first_said: dict[int, int]) -> dict[str, Sparse]:
    found = {kind: {p: mark for p, mark in marks[kind].items() if mark} for kind in _NUMERIC}
    found[word.STATUS] = {p: _CERTAINTY.get(mark, 0) for p, mark in marks[word.STATUS].items()}
    given = marks[word.CONFIDENCE]
    levels = {place: confidence.earned(mark, 1) for place, mark in given.items()}
    groups: dict[int, list[int]] = {}
    for echo, first in first_said.items():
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
