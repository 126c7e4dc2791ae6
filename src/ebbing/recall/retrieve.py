"""Recall: the best records for a cue."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import islice

import numpy as np

from ebbing.core import clock
from ebbing.core.arrays import Integers, Mask
from ebbing.core.errors import LimitError
from ebbing.core.records import Degraded, Hit, RecallResult
from ebbing.core.settings import agent_weights
from ebbing.encoders.embedder import Embedder
from ebbing.engine import vector_index
from ebbing.engine.context import Context
from ebbing.recall import leanings, lessons
from ebbing.recall import scope as scopes
from ebbing.recall.candidates import Candidates
from ebbing.recall.cue import Cue, read_cue
from ebbing.recall.hits import read_hits
from ebbing.recall.ranking import Ranked, Ranking, gather, mode, rank
from ebbing.recall.scope import Scope
from ebbing.recall.shortlist import Finder
from ebbing.recall.spreading import spread
from ebbing.store import records
from ebbing.store.database import Connection
from ebbing.store.graph import Edge
from ebbing.store.snapshot import Snapshot
from ebbing.store.vocabulary import BELIEF, CO_OCCURRENCE
from ebbing.text.labels import DEGRADED
from ebbing.text.tokens import count_tokens

_LESSONS, _LESSON_LEADS, _LESSON_FITS = 3, 0.3, 0.42  # a count; fits to be followed, and shown
_BEFORE_ITS_HOOK = 10_000_000  # microseconds by which a transcript may date a prompt earlier
_DISPLACED = {"strong": 0, "medium": 1, "loose": 3}  # hits, by `literal_preservation`


@dataclass(frozen=True, slots=True, kw_only=True)
class Wanted:
    """How much to return. A budget or a threshold of 0 is none."""

    limit: int
    tokens: int = 0
    min_similarity: float = 0
    around: int = 0
    favour: Sequence[leanings.Favour] = ()
    recency: float | None = None  # from 0 to 1, in place of the weight that the cue's intent gives


@dataclass(frozen=True, slots=True)
class Reader:
    """One state of the store, as one request may see it."""

    connection: Connection
    snapshot: Snapshot
    embedder: Embedder | None
    seen: Mask
    replaced: Mask
    reach: Mask  # derived and faded records too
    trust: Mapping[str, float]  # by agent
    finder: Finder | None
    _cues: dict[str, Cue] = field(default_factory=dict, init=False)

    @property
    def degraded(self) -> Degraded | None:
        """Why some records can be found by their words alone, if so."""
        if self.embedder is None or any(c.terms and c.vector is None for c in self._cues.values()):
            return "model_unavailable"
        return "vectors_pending" if self.seen[self.snapshot.without_vector].any() else None

    def cue(self, text: str, now: datetime) -> Cue:
        """Read a cue, once for each request."""
        if (cue := self._cues.get(text)) is None or cue.now != clock.to_micros(now):
            cue = read_cue(text, now, self.embedder, self.snapshot, self.seen)
            self._cues[text] = cue = replace(cue, trust=self.trust) if self.trust else cue
        return cue

    def candidates(
        self, text: str, now: datetime, eligible: Mask, count: int, *, is_task: bool = False
    ) -> Candidates | None:
        """Gather a cue's candidates or, if it `is_task`, those of what such a task needs."""
        cue = self.cue(text, now)
        if is_task and cue.task:
            cue = replace(cue, sought=cue.task.expected_memory)
        return gather(self.connection, self.snapshot, cue, self.seen, eligible, count, self.finder)


@contextmanager
def reading(context: Context, scope: Scope) -> Iterator[Reader | None]:
    """Read within a slot; None if there is none. Loading the model and the index needs no slot."""
    embedder, settings = context.embedder(), context.settings
    with (
        context.read_indexed() as (connection, snapshot),
        context.engine.slots.take(settings.recall_slots, settings.recall_wait) as had_slot,
    ):
        if embedder and snapshot.generation not in (None, embedder.generation):
            embedder = context.embedder()  # `reembed` has just finished
            embedder = embedder if embedder and embedder.generation == snapshot.generation else None
        reach = scopes.in_reach(snapshot, context.caller, scope)
        seen, replaced = scopes.said(snapshot, reach, scope), scopes.replaced(snapshot, scope)
        trust = agent_weights(settings.agent_trust)
        is_outside = context.keeper and not context.scans
        finder = partial(vector_index.nearest, context, connection) if is_outside else None
        reader = Reader(connection, snapshot, embedder, seen, replaced, reach, trust, finder)
        yield reader if had_slot else None


def recall(
    context: Context, text: str, now: datetime, scope: Scope, wanted: Wanted
) -> RecallResult:
    """Return the best records that hold, and those that they replaced."""
    with reading(context, scope) as reader:
        if reader is None:
            return RecallResult(degraded="recall_busy")
        snapshot, cue = reader.snapshot, reader.cue(text, now)
        passing = partial(scopes.passing, reader.connection, snapshot, context.caller, scope)
        are_asked_for, near = lessons.are_asked_for(scope.kinds), []
        if len(snapshot.derived):
            near = lessons.fitting(
                reader.connection,
                snapshot,
                cue,
                reader.reach,
                among=passing(reader.reach),
                least=max(0.01 if are_asked_for else _LESSON_LEADS, wanted.min_similarity),
                limit=wanted.limit if are_asked_for else _LESSONS,
            )
        found = [each for each in near if are_asked_for or each.why["fit"] >= _LESSON_FITS]
        leads = [each.evidence[0] for each in near[:2] if cue.wants_a_cause and each.kind == BELIEF]
        eligible = passing(reader.seen)
        eligible[_prompt_being_answered(context, snapshot)] = False
        hits, anti_hits = _what_was_said(context, reader, cue, eligible, wanted, leads)
        if not wanted.tokens:
            displace = _DISPLACED[snapshot.profile.literal_preservation]
            hits = lessons.after(hits, found, wanted.limit, displace)
        return RecallResult(hits=hits, anti_hits=anti_hits, lessons=found, degraded=reader.degraded)


def recall_or_refuse(context: Context, text: str, scope: Scope, wanted: Wanted) -> RecallResult:
    """Recall now, for a result that can't say it was busy and would seem to have found nothing."""
    result = recall(context, text, clock.now(), scope, wanted)
    if result.degraded == "recall_busy":
        raise LimitError(DEGRADED["recall_busy"])
    return result


def _prompt_being_answered(context: Context, snapshot: Snapshot) -> Integers:
    """An assistant's cue is made from the prompt, which would match best and tell it nothing."""
    caller, labels = context.caller, snapshot.labels
    is_a_tool = caller.source == "mcp"
    open_ = context.engine.usage.being_answered(caller.user, caller.agent) if is_a_tool else {}
    if len(open_) != 1:  # a tool call does not name its conversation
        return np.empty(0, np.int64)
    own = labels["conversation"].among(open_) & labels["kind"].among(["turn"])
    own &= snapshot.at > min(open_.values()) - _BEFORE_ITS_HOOK  # it may not be stored yet
    return snapshot.by_time(np.flatnonzero(own & labels["role"].among(["user"])))[-1:]


def _what_was_said(
    context: Context, reader: Reader, cue: Cue, eligible: Mask, wanted: Wanted, leads: list[str]
) -> tuple[list[Hit], list[Hit]]:
    connection, snapshot = reader.connection, reader.snapshot
    # Several wordings of one fact make one hit.
    folded = int(np.count_nonzero(reader.replaced)) + len(snapshot.standing.first_said)
    count = 2 * wanted.limit + min(folded, 20 * wanted.limit)
    candidates = gather(connection, snapshot, cue, reader.seen, eligible, count, reader.finder)
    if candidates is None:
        return [], []
    # Where the filters leave out a successor, the old wording stands, marked by its `valid_to`.
    replaced = reader.replaced.copy()
    replaced[replaced] = eligible[snapshot.standing.successor[replaced]]
    ranking = rank(candidates, replaced, eligible)
    ranking = leanings.leaning(connection, ranking, wanted.favour, wanted.recency)
    together = partial(used_together, context, connection) if "links" in wanted.favour else None
    ranking = spread(connection, ranking, leads, together)
    best = list(islice(_acceptable(connection, ranking, wanted), wanted.limit))
    is_cued = snapshot.profile.task_support == "cued_recognition"
    return (
        read_hits(connection, ranking, best, around=wanted.around, related=is_cued),
        read_hits(connection, ranking, ranking.anti_hits(best)),
    )


def used_together(
    context: Context, connection: Connection, among: Sequence[int] | None
) -> list[Edge]:
    """Return the edges that use has made from these rows, or from all."""
    ids = None if among is None else list(records.ids_in(connection, among).values())
    links = context.engine.uses.together(ids)
    rows = records.rows_of(connection, {end for link in links for end in link[:2]})
    return [
        Edge(rows[a], CO_OCCURRENCE, rows[b], w) for a, b, w in links if a in rows and b in rows
    ]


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
