"""Reading ranked records from the store."""

import numpy as np

from ebbing.core.arrays import Integers
from ebbing.core.records import Hit, Record
from ebbing.recall.ranking import Ranked, Ranking, mode
from ebbing.store import fetching, records
from ebbing.store.database import Connection
from ebbing.store.standing import NONE


def read_hits(
    connection: Connection, ranking: Ranking, ranked: list[Ranked], *, around: int = 0
) -> list[Hit]:
    """Return these records with their scores and reasons, and `around` turns on each side."""
    if not ranked:
        return []
    candidates, snapshot = ranking.candidates, ranking.candidates.snapshot
    numbers = np.array([hit.candidate for hit in ranked], np.int64)
    wanted = snapshot.row[[hit.place for hit in ranked]].tolist()
    found = fetching.fetch_fields(connection, snapshot.projects, wanted)
    similarities = candidates.similarities(numbers).tolist()
    has_model, hits = mode(candidates) == "with_model", []
    for hit, fields, similarity in zip(ranked, found, similarities, strict=True):
        why = ranking.why(hit)
        hits.append(
            Hit(
                **fields,
                score=round(sum(why.values()), 4),
                why=why,
                similarity=round(similarity, 4) if has_model else None,
                span=hit.span or _span(connection, ranking, hit) or (0, len(fields["text"])),
                before=_turns(connection, ranking, hit.place, snapshot.before, around)[::-1],
                after=_turns(connection, ranking, hit.place, snapshot.after, around),
            )
        )
    return hits


def _span(connection: Connection, ranking: Ranking, hit: Ranked) -> tuple[int, int] | None:
    """The best of a record's parts, if it has several."""
    candidates = ranking.candidates
    if candidates.part_counts[hit.candidate] == 1 or candidates.places[hit.candidate] != hit.place:
        return None
    row = candidates.snapshot.parts.row[candidates.parts[hit.candidate]]
    return records.span_of(connection, int(row))


def _turns(
    connection: Connection, ranking: Ranking, place: int, step: Integers, count: int
) -> tuple[Record, ...]:
    snapshot, rows = ranking.candidates.snapshot, list[int]()
    while len(rows) < count and (place := int(step[place])) != NONE:
        if ranking.candidates.seen[place]:
            rows.append(int(snapshot.row[place]))
    return tuple(fetching.fetch(connection, snapshot.projects, rows)) if rows else ()
