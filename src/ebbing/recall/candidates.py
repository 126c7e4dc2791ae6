"""The few hundred records that are worth every signal."""

from dataclasses import dataclass

import numpy as np

from ebbing.core.arrays import Floats, Integers, Mask
from ebbing.recall.cue import Cue
from ebbing.recall.matching import Matches
from ebbing.store.snapshot import NONE, Snapshot

_PER_SOURCE = 60
# Three records have no mean or spread to speak of, so both start from these, worth ten records.
_USUAL_COSINE, _USUAL_SPREAD, _PRIOR_RECORDS = 0.1, 0.1, 10


@dataclass(frozen=True, slots=True)
class Candidates:
    """Their places, with the scores of all records for signals that look at a neighbour."""

    snapshot: Snapshot
    seen: Mask
    places: Integers
    meaning: Floats  # cosine, in standard deviations above this cue's mean
    words: Floats  # BM25, as a share of this cue's best


def gather(
    snapshot: Snapshot, cue: Cue, matches: Matches, seen: Mask, eligible: Mask, limit: int
) -> Candidates:
    """Take the best by meaning, by words and within the cue's dates, and the turns around them."""
    meaning = _standardised(matches.cosine, seen) if cue.vector is not None else matches.cosine
    words = matches.words / max(matches.words.max(), np.float32(1e-9))
    count = max(_PER_SOURCE, limit)
    found = [_best(words, eligible & (words > 0), count)]
    if cue.vector is not None:
        found.append(_best(meaning + words, eligible, count))
    for first, last in cue.periods:
        within = eligible & (snapshot.at >= first) & (snapshot.at <= last)
        found.append(_best(meaning + 3 * words, within, _PER_SOURCE))
    places = np.concatenate(found)
    for _ in range(2):
        places = np.concatenate([places, snapshot.before[places], snapshot.after[places]])
        places = np.unique(places[places != NONE])
    return Candidates(snapshot, seen, places[eligible[places]], meaning, words)


def _standardised(cosine: Floats, seen: Mask) -> Floats:
    count = np.count_nonzero(seen) + _PRIOR_RECORDS
    mean = (cosine.sum() + _PRIOR_RECORDS * _USUAL_COSINE) / count
    square = (cosine @ cosine + _PRIOR_RECORDS * (_USUAL_COSINE**2 + _USUAL_SPREAD**2)) / count
    spread = np.sqrt(max(square - mean**2, 1e-4))
    standardised: Floats = (cosine - np.float32(mean)) / np.float32(spread)
    return standardised


def _best(scores: Floats, among: Mask, count: int) -> Integers:
    places = np.flatnonzero(among)
    if len(places) <= count:
        return places
    return places[np.argpartition(scores[places], -count)[-count:]]
