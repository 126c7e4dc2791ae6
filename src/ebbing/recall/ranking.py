"""Candidates, then signals, then one weighted sum whose terms are each hit's `why`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ebbing.core.arrays import Floats, Integers, Mask
from ebbing.recall.candidates import Candidates, choose
from ebbing.recall.cue import Cue
from ebbing.recall.matching import completed, match
from ebbing.recall.pointers import follow
from ebbing.recall.shortlist import Finder, shortlist, with_neighbours
from ebbing.recall.signals import SIGNALS
from ebbing.store.database import Connection
from ebbing.store.snapshot import Snapshot
from ebbing.text.chunks import Span

WEIGHTS_FILE = Path(__file__).parent / "weights.json"
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text("utf-8"))
_REORDERED, _SAME_SUBJECT, _LIKELY = 30, 4.0, 0.3  # records; of a score; a chance
_NEAR_TIE, _PER_CHANCE = 3.0, 18.0  # of a score: the likelier an update, the wider the tie


@dataclass(frozen=True, slots=True)
class Ranked:
    """A record, and the candidate that earned its rank: itself, or another wording of it."""

    place: int
    candidate: int
    span: Span | None = None  # the words that are meant, if not the candidate's best


@dataclass(frozen=True)
class Ranking:
    """Candidates, scored."""

    candidates: Candidates
    replaced: Mask  # of all records
    eligible: Mask
    names: list[str]
    terms: Floats  # shape: (candidates, names)

    @property
    def scores(self) -> Floats:
        """Each candidate's score."""
        scores: Floats = self.terms.sum(axis=1)
        return scores

    def adding(self, name: str, term: Floats) -> "Ranking":
        """Return this with one more term in each score."""
        return replace(self, names=[*self.names, name], terms=np.column_stack([self.terms, term]))

    def best_first(self) -> Iterator[Ranked]:
        """Yield each record once, and of repeats only one.

        A replaced record hands its rank to the one that holds now. One with a replaced or disputed
        sentence follows the record that overtook it. A cue about the past gets the old one first.
        """
        candidates, given = self.candidates, set[tuple[int, bool]]()
        standing, of_past = candidates.snapshot.standing, candidates.cue.asking.of_past
        for candidate in np.lexsort((-candidates.places, -self.scores)).tolist():
            own = Ranked(int(candidates.places[candidate]), candidate)
            line = [own]
            if self.replaced[own.place] or own.place in standing.overtaken:
                line = self._line(own)
            if not of_past:
                line = [hit for hit in line[::-1] if not self.replaced[hit.place]]
            elif len(line) == 1:
                line = [*self._replaced_by(own)[:1], own]
            for hit in line:
                said = standing.first_said.get(hit.place, hit.place), bool(self.replaced[hit.place])
                if said not in given and candidates.seen[hit.place]:
                    given.add(said)
                    yield hit

    def _line(self, own: Ranked) -> list[Ranked]:
        """Return a record, then those that overtook its best words, then what overtook those."""
        candidates, line = self.candidates, [own]
        snapshot, standing = candidates.snapshot, candidates.snapshot.standing
        part = int(snapshot.parts.row[candidates.parts[own.candidate]])
        for hit in line:
            heirs = [
                Ranked(each.by, own.candidate, each.by_span)
                for each in standing.overtaken.get(hit.place, ())[::-1]
                if (
                    part in each.parts and each.concerns(candidates.cue.terms)
                    if hit is own
                    else _overlap(hit.span, each.span)
                )
                and self.eligible[each.by]
            ]
            if self.replaced[hit.place]:
                heirs = [Ranked(int(standing.successor[hit.place]), own.candidate)]
            known = {each.place for each in line}  # imported links may form a loop
            line += [heir for heir in heirs if heir.place not in known]
        later = sorted(line[1:], key=lambda hit: snapshot.at[hit.place])
        return [own, *later]

    def _replaced_by(self, hit: Ranked) -> list[Ranked]:
        """Return the records that one replaced, and those that they had replaced."""
        places, standing = self.candidates.places, self.candidates.snapshot.standing
        olds, chain = self._olds, [hit.place]
        for place in chain:
            chain += [o for o in olds[standing.successor[olds] == place].tolist() if o not in chain]
        numbers = (np.flatnonzero(places == old) for old in chain[1:])
        return [
            Ranked(old, int(own[0]) if len(own) else hit.candidate)
            for old, own in zip(chain[1:], numbers, strict=True)
        ]

    @cached_property
    def _olds(self) -> Integers:
        olds = np.flatnonzero(self.replaced)[::-1]
        seen: Integers = olds[self.candidates.seen[olds]]
        return seen

    def anti_hits(self, ranked: list[Ranked]) -> list[Ranked]:
        """Return what these records replaced, in whole or in part, or are in conflict with."""
        standing, found = self.candidates.snapshot.standing, list[Ranked]()
        for hit in ranked:
            found += self._replaced_by(hit) if len(self._olds) else ()
            found += [
                Ranked(old, hit.candidate, span)
                for old, span in standing.overtook.get(hit.place, ())
            ]
        return list({hit.place: hit for hit in found if self.candidates.seen[hit.place]}.values())

    def why(self, hit: Ranked) -> dict[str, float]:
        """Return the terms of a score, the largest first."""
        places, terms = self.candidates.places, self.terms[hit.candidate]
        names = self.names
        if places[hit.candidate] != hit.place:
            own = self.terms[places == hit.place].sum(axis=0)
            terms, names = np.append(own, terms.sum() - own.sum()), [*names, "other_wording"]
        named = zip(terms.astype(np.float64).round(4).tolist(), names, strict=True)
        return {name: term for term, name in sorted(named, reverse=True) if term}


def _overlap(span: Span | None, other: Span) -> bool:
    return span is None or (span[0] < other[1] and other[0] < span[1])


def gather(
    connection: Connection,
    snapshot: Snapshot,
    cue: Cue,
    seen: Mask,
    eligible: Mask,
    count: int,
    finder: Finder | None = None,
) -> Candidates | None:
    """Return at least `count` candidates among the eligible, if there are so many; None if none."""
    if not (cue.terms or cue.periods) or not eligible.any():
        return None
    nearest = shortlist(finder, snapshot, cue, eligible, count) if finder else None
    matches = match(snapshot, cue, seen, nearest)
    pointers = follow(connection, snapshot, cue, matches, seen)
    places = choose(snapshot, cue, matches, pointers, eligible, count)
    if nearest is not None:
        matches = completed(snapshot, cue, seen, matches, with_neighbours(snapshot, places))
    return Candidates(snapshot, cue, matches, pointers, seen, places) if len(places) else None


def rank(candidates: Candidates, replaced: Mask, eligible: Mask) -> Ranking:
    """Score candidates for recall."""
    weights = WEIGHTS[mode(candidates)]
    signals = np.stack([SIGNALS[name](candidates) for name in weights], axis=1)
    terms = signals * np.array(list(weights.values()), np.float32)
    return _later_first(Ranking(candidates, replaced, eligible, list(weights), terms))


def _later_first(ranking: Ranking) -> Ranking:
    """In a near tie, a record that updates another leads it, and the talk that surrounded it."""
    found, standing = ranking.candidates, ranking.candidates.snapshot.standing
    if found.cue.asking.of_past or found.cue.asking.of_events or found.cue.periods:
        return ranking
    if not (standing.updates or standing.overtaken or ranking.replaced[found.places].any()):
        return ranking
    scores, lifted = ranking.scores, ranking.scores
    best = np.argsort(-scores)[:_REORDERED]
    numbers = dict(zip(found.places[best].tolist(), best.tolist(), strict=True))
    threads = found.snapshot.thread[found.places]
    for old in sorted(numbers):
        for new, chance in (each for each in _updates(ranking, old) if each[0] in numbers):
            own, level = numbers[new], lifted[numbers[old]]
            around = lifted[threads == threads[numbers[old]]].max()
            if threads[own] != threads[numbers[old]] and around - level < _SAME_SUBJECT:
                level = around
            if 0 <= level - scores[own] < _NEAR_TIE + _PER_CHANCE * min(chance, _LIKELY):
                lifted[own] = max(lifted[own], level + 0.01)
    return ranking.adding("later_word", lifted - scores)


def _updates(ranking: Ranking, old: int) -> Iterator[tuple[int, float]]:
    """Yield the places of what may update a record as far as the cue goes, each with its chance."""
    standing, cue_terms = ranking.candidates.snapshot.standing, ranking.candidates.cue.terms
    yield from standing.updates.get(old, ())
    yield from ((e.by, 1.0) for e in standing.overtaken.get(old, ()) if e.concerns(cue_terms))
    if ranking.replaced[old]:
        yield int(standing.successor[old]), 1.0


def mode(candidates: Candidates) -> str:
    """Name the set of weights that applies."""
    has_vectors = candidates.snapshot.parts.vector_sum is not None
    return "with_model" if has_vectors and candidates.cue.vector is not None else "words_alone"
