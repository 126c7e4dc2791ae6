"""Candidates, then signals, then one weighted sum whose terms are each hit's `why`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ebbing.core.arrays import Floats, Mask
from ebbing.recall.candidates import Candidates, choose
from ebbing.recall.cue import Cue
from ebbing.recall.matching import match
from ebbing.recall.pointers import follow
from ebbing.recall.signals import SIGNALS
from ebbing.store.database import Connection
from ebbing.store.snapshot import Snapshot

WEIGHTS_FILE = Path(__file__).parent / "weights.json"
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text("utf-8"))


@dataclass(frozen=True, slots=True)
class Ranked:
    """A record, and the candidate that earned its rank: itself, or another wording of it."""

    place: int
    candidate: int


@dataclass(frozen=True, slots=True)
class Ranking:
    """Candidates, scored."""

    candidates: Candidates
    replaced: Mask  # of all records
    names: list[str]
    terms: Floats  # shape: (candidates, names)

    @property
    def scores(self) -> Floats:
        """Each candidate's score."""
        scores: Floats = self.terms.sum(axis=1)
        return scores

    def best_first(self) -> Iterator[Ranked]:
        """Yield each record once. A replaced one hands its rank to the one that holds now."""
        snapshot, places = self.candidates.snapshot, self.candidates.places
        given = set()
        for candidate in np.lexsort((-places, -self.scores)).tolist():
            place, passed = int(places[candidate]), set()
            while self.replaced[place] and place not in passed:  # imported links may form a loop
                passed.add(place)
                place = int(snapshot.successor[place])
            if place not in given and self.candidates.seen[place]:
                given.add(place)
                yield Ranked(place, candidate)

    def predecessors(self, ranked: list[Ranked]) -> list[Ranked]:
        """Return the records that these replaced: each one's own, the latest first."""
        snapshot, places = self.candidates.snapshot, self.candidates.places
        olds = np.flatnonzero(self.replaced)
        olds = olds[self.candidates.seen[olds]]
        successors, found = snapshot.successor[olds], []
        for hit in ranked if len(olds) else ():
            chain = [hit.place]
            for place in chain:
                chain += [old for old in olds[successors == place].tolist() if old not in chain]
            for old in chain[1:]:
                own = np.flatnonzero(places == old)
                found.append(Ranked(old, int(own[0]) if len(own) else hit.candidate))
        return found

    def why(self, hit: Ranked) -> dict[str, float]:
        """Return the terms of a score, the largest first."""
        terms = self.terms[hit.candidate]
        if self.candidates.places[hit.candidate] != hit.place:
            return {"other_wording": round(float(terms.sum()), 4)}
        named = zip(terms.astype(np.float64).round(4).tolist(), self.names, strict=True)
        return {name: term for term, name in sorted(named, reverse=True) if term}


def gather(
    connection: Connection, snapshot: Snapshot, cue: Cue, seen: Mask, eligible: Mask, count: int
) -> Candidates | None:
    """Return at least `count` candidates among the eligible, if there are so many; None if none."""
    if not (cue.terms or cue.periods) or not eligible.any():
        return None
    matches = match(snapshot, cue, seen)
    pointers = follow(connection, snapshot, cue, matches, seen)
    places = choose(snapshot, cue, matches, pointers, eligible, count)
    return Candidates(snapshot, cue, matches, pointers, seen, places) if len(places) else None


def rank(candidates: Candidates, replaced: Mask) -> Ranking:
    """Score candidates for recall."""
    weights = WEIGHTS[mode(candidates)]
    signals = np.stack([SIGNALS[name](candidates) for name in weights], axis=1)
    terms = signals * np.array(list(weights.values()), np.float32)
    return Ranking(candidates, replaced, list(weights), terms)


def mode(candidates: Candidates) -> str:
    """Name the set of weights that applies."""
    has_vectors = candidates.snapshot.parts.vector_sum is not None
    return "with_model" if has_vectors and candidates.cue.vector is not None else "words_alone"
