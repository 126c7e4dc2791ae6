"""Turning another system's entries and ties into the lines of an export."""

import json
from collections import defaultdict
from collections.abc import Sequence

from ebbing.core import clock
from ebbing.history.lines import Line, Link
from ebbing.history.wordings import Placed, Wordings
from ebbing.sources.peers.base import Findings, PeerRecord, Tie
from ebbing.store import vocabulary as word
from ebbing.store.database import Connection

_UNPLACED = "0" * 32
_COPIED = ("kind", "text", "at", "trust", "project", "agent", "role", "speaker", "conversation")
_COPIED_TOO = ("title", "name", "category", "valence", "tags")


class Conversion:
    """One system's findings, on their way in."""

    def __init__(self, connection: Connection, user: str, system: str, found: Findings) -> None:
        self.wordings = Wordings(connection, user, system)
        self.new: list[Line] = []
        self.withheld = 0
        self._user, self._system, self._found = user, system, found
        self._lines: dict[str, Line] = {}  # by id
        self._ids: dict[str, str] = {}  # of each key's latest wording

    def lines_of(self, entries: Sequence[PeerRecord]) -> list[Line]:
        """Return these entries' lines, but for what was forgotten, or rests on what is left out."""
        evidence = defaultdict(list)
        for tie in (tie for tie in self._found.ties if tie.type == word.EVIDENCE):
            evidence[tie.source].append(tie.target)
        left_out = {entry.key for entry in self._found.entries} - {entry.key for entry in entries}
        for entry in sorted(entries, key=lambda each: (each.key in evidence, each.at)):
            grounds = evidence.get(entry.key, [])
            try:
                line = self._line(entry, is_founded=any(key in self._ids for key in grounds))
            except (ValueError, RecursionError):
                self._found.notes[
                    "entries with a field of the wrong type, which were left out"
                ] += 1
                continue
            if not left_out.isdisjoint(grounds) or not (placed := self.wordings.place(entry)):
                left_out.add(entry.key)
                self.withheld += 1
            else:
                self._ids[entry.key] = placed.id
                self._add(line, placed)
        self._tie([tie for tie in self._found.ties if not left_out & {tie.source, tie.target}])
        return list(self._lines.values())

    def _line(self, entry: PeerRecord, *, is_founded: bool) -> Line:
        fields = {name: getattr(entry, name) for name in (*_COPIED, *_COPIED_TOO)}
        if entry.kind in word.DERIVED and is_founded:
            fields["trust"] = "derived"
        elif entry.kind in word.DERIVED:  # which would never be shown
            fields |= {"kind": "note", "category": entry.kind}
            self._found.notes["lessons that name no evidence, which became notes"] += 1
        if not isinstance(entry.valence, int | float) or not -1 <= entry.valence <= 1:
            fields["valence"] = None
        meta = json.dumps(dict(entry.meta), default=str, skipkeys=True)
        return Line(
            **fields,
            id=_UNPLACED,
            user=self._user,
            source=f"{self._system}:{entry.file}" if entry.file else self._system,
            meta=json.loads(meta, parse_constant=lambda _: None),
            marks={kind: mark for kind, mark in entry.marks.items() if mark is not None},
        )

    def _add(self, line: Line, placed: Placed) -> None:
        line.id = placed.id
        self._lines.setdefault(placed.id, line)
        if not placed.is_new:
            return
        self.new.append(line)
        if placed.id != placed.first:
            line.meta["revision_of"] = placed.first
        if placed.replaces:
            line.links.append(Link(type=word.SUPERSEDES, target=placed.replaces))
        if later := placed.replaced_by:
            at = clock.from_micros(later.at)
            stored = Line(id=later.id, kind=line.kind, text=later.text, at=at, user=self._user)
            link = Link(type=word.SUPERSEDES, target=placed.id)
            self._lines.setdefault(later.id, stored).links.append(link)

    def _tie(self, ties: Sequence[Tie]) -> None:
        ends = [(self._ids.get(tie.source), tie, self._ids.get(tie.target)) for tie in ties]
        firsts = {
            one: other for one, tie, other in ends if tie.type == word.REPEATS and one and other
        }
        successors: dict[str, str] = {}
        for source, tie, target in ends:
            if source is None or target is None:
                self._found.notes["links to what is not in the store, which were left out"] += 1
                continue
            if tie.type == word.REPEATS:
                target = _path(firsts, target)[-1]
            if source == target or (
                tie.type == word.SUPERSEDES and target in _path(successors, source)
            ):
                self._found.notes["links that lead in a circle, which were left out"] += 1
                continue
            if tie.type == word.SUPERSEDES:
                successors[target] = source
            weight = min(tie.weight, 1) if tie.weight >= 0 else 0
            self._lines[source].links.append(Link(type=tie.type, target=target, weight=weight))


def _path(following: dict[str, str], start: str) -> list[str]:
    """Follow ids to the last, or once around a circle."""
    path = [start]
    while path[-1] in following and path[-1] not in path[:-1]:
        path.append(following[path[-1]])
    return path
