"""What a hook injects: at a conversation's start, and for each prompt."""

from datetime import datetime
from itertools import islice

import numpy as np

from ebbing.core.arrays import Mask
from ebbing.engine.context import Context
from ebbing.recall import scope as scopes
from ebbing.recall.listing import newest_first
from ebbing.recall.quoting import Pack, fill
from ebbing.recall.ranking import Ranked, Ranking
from ebbing.recall.retrieve import ranked
from ebbing.recall.scope import Scope
from ebbing.store import records
from ebbing.store.database import Connection
from ebbing.store.snapshot import Snapshot

_CONSIDERED = 30
_FITS = 0.33  # cosine, plus a share of the word match
_WORDS_SHARE = 0.3
_FITS_BY_WORDS_ALONE = 0.3
_NEAR_THE_BEST = 0.7
_FEWEST_TERMS = 2  # in a record: "yes" and "thanks" tell nothing
_START_TOKENS, _START_ITEMS = 1_500, 30


def prompt_pack(context: Context, prompt: str, conversation: str | None, now: datetime) -> Pack:
    """Return the records that fit a prompt and that its conversation does not hold yet."""
    with ranked(context, prompt, now, Scope(), _CONSIDERED) as (ranking, _):
        if ranking is None:
            return Pack()
        snapshot = ranking.candidates.snapshot
        held = _held(context, ranking.connection, snapshot, conversation)
        fresh = (hit for hit in ranking.best_first() if not held[hit.place])
        considered = [(hit, _fit(ranking, hit)) for hit in islice(fresh, _CONSIDERED)]
        best = max((fit for _, fit in considered), default=0)
        fitting = [hit for hit, fit in considered if fit >= max(1, best * _NEAR_THE_BEST)]
        settings = context.settings
        return fill(
            ranking.hits(fitting), now, tokens=settings.pack_tokens, items=settings.pack_items
        )


def _fit(ranking: Ranking, hit: Ranked) -> float:
    """1 or more if the record fits. Unlike a score, it does not depend on the other records."""
    snapshot, place = ranking.candidates.snapshot, ranking.candidates.places[hit.candidate]
    parts = snapshot.parts_of(place)
    if snapshot.parts.length[parts].sum() <= _FEWEST_TERMS:
        return 0
    words = float(ranking.matches.words[place])
    if ranking.cue.vector is None or not snapshot.parts.scale[parts].all():
        return words / _FITS_BY_WORDS_ALONE
    return (float(ranking.matches.cosine[place]) + _WORDS_SHARE * words) / _FITS


def start_pack(context: Context, conversation: str | None, now: datetime) -> Pack:
    """Return the pinned records that the conversation does not hold yet."""
    with context.read_indexed() as (connection, snapshot):
        held = _held(context, connection, snapshot, conversation)
        seen = scopes.in_project(snapshot, context.caller, Scope())
        seen &= ~scopes.replaced(snapshot, Scope())
        pinned = np.zeros(len(snapshot), np.bool_)
        pinned[snapshot.pinned] = True
        found = newest_first(connection, snapshot, pinned & seen & ~held, _START_ITEMS)
        return fill(found, now, tokens=_START_TOKENS, items=_START_ITEMS)


def _held(
    context: Context, connection: Connection, snapshot: Snapshot, conversation: str | None
) -> Mask:
    """Which records are in the conversation's context already."""
    if conversation is None:
        return np.zeros(len(snapshot), np.bool_)
    known = context.engine.usage.held(context.caller.user, conversation)
    held = snapshot.labels["conversation"].among([conversation]) & (snapshot.at >= known.own_since)
    held[snapshot.places(records.rows_of(connection, known.served).values())] = True
    return held
