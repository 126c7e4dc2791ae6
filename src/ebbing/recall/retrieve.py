"""Recall: the best records for a cue."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice

from ebbing.core.records import Degraded, RecallResult
from ebbing.engine.context import Context
from ebbing.recall.cue import read_cue
from ebbing.recall.ranking import Ranking, rank
from ebbing.recall.scope import Scope
from ebbing.store.vectors import check_generation


def recall(context: Context, text: str, now: datetime, scope: Scope, limit: int) -> RecallResult:
    """Return the best `limit` records that hold, and those that they replaced."""
    with ranked(context, text, now, scope, limit) as (ranking, degraded):
        if ranking is None:
            return RecallResult(degraded=degraded)
        best = list(islice(ranking.best_first(), limit))
        return RecallResult(
            hits=ranking.hits(best),
            anti_hits=ranking.hits(ranking.predecessors(best)),
            degraded=degraded or ranking.degraded,
        )


@contextmanager
def ranked(
    context: Context, text: str, now: datetime, scope: Scope, limit: int
) -> Iterator[tuple[Ranking | None, Degraded | None]]:
    """Rank within a slot. Loading the model and the index counts toward no one's wait."""
    embedder, settings = context.embedder(), context.settings
    with (
        context.read_indexed() as (connection, snapshot),
        context.engine.slots.take(settings.recall_slots, settings.recall_wait) as had_slot,
    ):
        if not had_slot:
            yield None, "recall_busy"
            return
        if embedder and snapshot.generation:
            check_generation(snapshot.generation, embedder.generation)
        cue = read_cue(text, now, embedder)
        ranking = rank(connection, snapshot, context.caller, cue, scope, limit)
        yield ranking, None if embedder else "model_unavailable"
