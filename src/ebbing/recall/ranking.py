"""Candidates, then signals, then one weighted sum whose terms are each hit's `why`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ebbing.core.arrays import Floats, Mask
from ebbing.core.caller import Caller
from ebbing.core.records import Degraded, Hit
from ebbing.recall import scope as scopes
from ebbing.recall.candidates import Candidates, gather
from ebbing.recall.cue import Cue
from ebbing.recall.matching import Matches, match
from ebbing.recall.scope import Scope
from ebbing.recall.signals import SIGNALS
from ebbing.store import records
from ebbing.store.database import Connection, rows
from ebbing.store.snapshot import Snapshot

WEIGHTS_FILE = Path(__file__).parent / "weights.json"
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text("utf-8"))


@dataclass(frozen=True, slots=True)
class Ranked:
    """A record that holds, and the candidate that earned its rank: itself, or one it replaced."""

    place: int
    candidate: int


@dataclass(frozen=True, slots=True)
class Ranking:
    """Every candidate for one cue, scored."""

    connection: Connection
    cue: Cue
    matches: Matches
    candidates: Candidates
    replaced: Mask
    names: list[str]
    terms: Floats  # shape: (candidates, names)

    @property
    def degraded(self) -> Degraded | None:
        """Why some records could be found by their words alone, if so."""
        parts = self.candidates.snapshot.parts
        waiting = self.candidates.seen[parts.owner[parts.scale == 0]].any()
        return "vectors_pending" if waiting else None

    def best_first(self) -> Iterator[Ranked]:
        """Yield each record once. A replaced one hands its rank to the one that holds now."""
        snapshot, places = self.candidates.snapshot, self.candidates.places
        given = set()
        for candidate in np.lexsort((-places, -self.terms.sum(axis=1))).tolist():
            place, passed = int(places[candidate]), set()
            while self.replaced[place] and place not in passed:  # imported links may form a loop
                passed.add(place)
                place = int(snapshot.successor[place])
            if place not in given and self.candidates.seen[place]:
                given.add(place)
                yield Ranked(place, candidate)

    def predecessors(self, ranked: list[Ranked]) -> list[Ranked]:
        """Return the records that these replaced: each one's own, the latest first."""
        snapshot, replaced_by = self.candidates.snapshot, dict[int, list[int]]()
        for old in np.flatnonzero(self.replaced & self.candidates.seen).tolist():
            replaced_by.setdefault(int(snapshot.successor[old]), []).append(old)
        numbers = {place: number for number, place in enumerate(self.candidates.places.tolist())}
        found = []
        for hit in ranked:
            chain = [hit.place]
            for place in chain:
                chain += replaced_by.pop(place, [])
            found += [Ranked(old, numbers.get(old, hit.candidate)) for old in chain[1:]]
        return found

    def hits(self, ranked: list[Ranked]) -> list[Hit]:
        """Read these records from the store, each with its score and the reasons for it."""
        snapshot = self.candidates.snapshot
        wanted = [int(snapshot.row[hit.place]) for hit in ranked]
        found = records.fetch_fields(self.connection, snapshot.projects, wanted)
        hits = []
        for hit, fields in zip(ranked, found, strict=True):
            why = self._why(hit)
            span = self._span(hit.place) or (0, len(fields["text"]))
            hits.append(Hit(**fields, score=round(sum(why.values()), 4), why=why, span=span))
        return hits

    def _why(self, hit: Ranked) -> dict[str, float]:
        terms = self.terms[hit.candidate]
        if self.candidates.places[hit.candidate] != hit.place:
            return {"other_wording": round(float(terms.sum()), 4)}
        named = sorted(zip(terms.tolist(), self.names, strict=True), reverse=True)
        return {name: round(term, 4) for term, name in named if round(term, 4)}

    def _span(self, place: int) -> tuple[int, int] | None:
        """The best of a record's parts, if it has several."""
        snapshot = self.candidates.snapshot
        parts = snapshot.parts_of(place)
        if parts.stop - parts.start == 1:
            return None
        best = (self.matches.part_cosine[parts] + self.matches.part_words[parts]).argmax()
        query = "SELECT start, stop FROM parts WHERE row = ? AND field = 'text'"
        found = rows(self.connection, query, int(snapshot.parts.row[parts][best]))
        return found[0] if found else None


def rank(
    connection: Connection, snapshot: Snapshot, caller: Caller, cue: Cue, scope: Scope, limit: int
) -> Ranking | None:
    """Score the candidates for a cue. None if there is nothing to ask, or nothing to find."""
    seen = scopes.in_project(snapshot, caller, scope)
    eligible = seen & scopes.passing(connection, snapshot, caller, scope)
    if not cue.terms or not eligible.any():
        return None
    matches = match(connection, snapshot, cue, seen)
    replaced = scopes.replaced(snapshot, scope)
    enough = limit + int(np.count_nonzero(replaced & eligible))
    candidates = gather(snapshot, cue, matches, seen, eligible, min(enough, limit * 20))
    weights = WEIGHTS["words_alone" if cue.vector is None else "with_model"]
    terms = [weight * SIGNALS[name](cue, candidates) for name, weight in weights.items()]
    return Ranking(
        connection, cue, matches, candidates, replaced, list(weights), np.stack(terms, axis=1)
    )
