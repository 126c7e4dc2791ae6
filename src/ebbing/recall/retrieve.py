"""Recall: the best records for a cue."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

import numpy as np

from ebbing.core.arrays import Mask
from ebbing.core.records import Degraded, RecallResult
from ebbing.core.settings import agent_weights
from ebbing.encoders.embedder import Embedder
from ebbing.engine.context import Context
from ebbing.recall import scope as scopes
from ebbing.recall.candidates import Candidates
from ebbing.recall.cue import read_cue
from ebbing.recall.hits import read_hits
from ebbing.recall.ranking import Ranked, Ranking, gather, mode, rank
from ebbing.recall.scope import Scope
from ebbing.store import records
from ebbing.store.database import Connection
from ebbing.store.snapshot import Snapshot
from ebbing.store.vectors import check_generation
from ebbing.text.tokens import count_tokens


@dataclass(frozen=True, slots=True, kw_only=True)
class Wanted:
    """How much to return. A budget or a threshold of 0 is none."""

    limit: int
    tokens: int = 0
    min_similarity: float = 0
    around: int = 0


@dataclass(frozen=True, slots=True)
class Reader:
    """One state of the store, as one request may see it."""

    connection: Connection
    snapshot: Snapshot
    embedder: Embedder | None
    seen: Mask
    replaced: Mask
    trust: Mapping[str, float]  # by agent

    @property
    def degraded(self) -> Degraded | None:
        """Why some records can be found by their words alone, if so."""
        if self.embedder is None:
            return "model_unavailable"
        return "vectors_pending" if self.seen[self.snapshot.without_vector].any() else None

    def candidates(
        self, text: str, now: datetime, eligible: Mask, count: int, *, is_task: bool = False
    ) -> Candidates | None:
        """Read a cue and gather its candidates."""
        cue = read_cue(text, now, self.embedder, self.snapshot, self.seen)
        cue = replace(cue, trust=self.trust) if self.trust else cue
        if is_task and cue.task:
            cue = replace(cue, sought=cue.task.expected_memory)
        return gather(self.connection, self.snapshot, cue, self.seen, eligible, count)


@contextmanager
def reading(context: Context, scope: Scope) -> Iterator[Reader | None]:
    """Read within a slot; None if there is none. Loading the model and the index needs no slot."""
    embedder, settings = context.embedder(), context.settings
    with (
        context.read_indexed() as (connection, snapshot),
        context.engine.slots.take(settings.recall_slots, settings.recall_wait) as had_slot,
    ):
        if embedder and snapshot.generation:
            check_generation(snapshot.generation, embedder.generation)
        seen = scopes.in_project(snapshot, context.caller, scope)
        replaced = scopes.replaced(snapshot, scope)
        trust = agent_weights(settings.agent_trust)
        yield Reader(connection, snapshot, embedder, seen, replaced, trust) if had_slot else None


def recall(
    context: Context, text: str, now: datetime, scope: Scope, wanted: Wanted
) -> RecallResult:
    """Return the best records that hold, and those that they replaced."""
    with reading(context, scope) as reader:
        if reader is None:
            return RecallResult(degraded="recall_busy")
        connection = reader.connection
        eligible = scopes.passing(connection, reader.snapshot, context.caller, scope, reader.seen)
        # Several wordings of one fact make one hit.
        spare = min(
            int(np.count_nonzero(reader.replaced)) + len(reader.snapshot.standing.first_said),
            20 * wanted.limit,
        )
        candidates = reader.candidates(text, now, eligible, 2 * wanted.limit + spare)
        if candidates is None:
            return RecallResult(degraded=reader.degraded)
        # Where the filters leave out a successor, the old wording stands, marked by its `valid_to`.
        replaced = reader.replaced.copy()
        replaced[replaced] = eligible[reader.snapshot.standing.successor[replaced]]
        ranking = rank(candidates, replaced, eligible)
        best = list(islice(_acceptable(connection, ranking, wanted), wanted.limit))
        return RecallResult(
            hits=read_hits(connection, ranking, best, around=wanted.around),
            anti_hits=read_hits(connection, ranking, ranking.anti_hits(best)),
            degraded=reader.degraded,
        )


def _acceptable(connection: Connection, ranking: Ranking, wanted: Wanted) -> Iterator[Ranked]:
    """A record that is too long for what is left of the budget makes way for shorter ones."""
    candidates, room = ranking.candidates, wanted.tokens
    close = np.ones(len(candidates.places), np.bool_)
    if wanted.min_similarity and mode(candidates) == "with_model":
        close = candidates.similarities(np.arange(len(close))) >= wanted.min_similarity
    for hit in (each for each in ranking.best_first() if close[each.candidate]):
        if wanted.tokens:
            (text,) = records.texts_in(connection, [int(candidates.snapshot.row[hit.place])])
            if count_tokens(text) > room:
                continue
            room -= count_tokens(text)
        yield hit
