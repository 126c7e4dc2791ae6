"""How well each record matches a cue, by meaning and by words."""

from dataclasses import dataclass

import numpy as np

from ebbing.core.arrays import Floats, Mask
from ebbing.recall.cue import Cue
from ebbing.store import words
from ebbing.store.database import Connection
from ebbing.store.snapshot import Snapshot, locate

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.5  # BM25's k1 and b


@dataclass(frozen=True, slots=True)
class Matches:
    """Scores of all parts, and of all records, each as its best part. 0 outside the scope."""

    part_cosine: Floats
    part_words: Floats
    cosine: Floats
    words: Floats  # BM25, as a share of what a record with all of the cue's terms would get


def match(connection: Connection, snapshot: Snapshot, cue: Cue, seen: Mask) -> Matches:
    """Score the records that are seen. Rarity is counted among them alone."""
    parts = snapshot.parts
    seen_parts = seen[parts.owner]
    if cue.vector is None:
        cosine = np.zeros(len(parts.row), np.float32)
    else:
        cosine = parts.cosines(cue.vector) * seen_parts
    by_words = _bm25(connection, snapshot, cue, seen_parts)
    return Matches(cosine, by_words, _best_part(snapshot, cosine), _best_part(snapshot, by_words))


def _bm25(connection: Connection, snapshot: Snapshot, cue: Cue, seen_parts: Mask) -> Floats:
    parts, count = snapshot.parts, np.count_nonzero(seen_parts)
    usual_length = max(float(parts.length @ seen_parts) / count, 1)
    scores, attainable = np.zeros(len(parts.row), np.float32), 0.0
    for term in cue.terms:
        used = locate(parts.row, words.uses(connection, term))
        places, times = np.unique(used[seen_parts[used]], return_counts=True)
        rarity = float(np.log1p((count - len(places) + 0.5) / (len(places) + 0.5)))
        length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * parts.length[places] / usual_length
        scores[places] += rarity * times * (_SATURATION + 1) / (times + _SATURATION * length)
        attainable += rarity
    return scores / np.float32(attainable)


def _best_part(snapshot: Snapshot, scores: Floats) -> Floats:
    if len(scores) == len(snapshot):
        return scores
    return np.maximum.reduceat(scores, snapshot.first_part)
