"""The pack that opens a conversation: what is pinned, and where the work here stopped."""

from datetime import datetime
from itertools import islice

import numpy as np

from ebbing.core.arrays import Mask
from ebbing.engine.context import Context
from ebbing.recall import scope as scopes
from ebbing.recall.listing import newest_first
from ebbing.recall.packs import not_to_inject
from ebbing.recall.quoting import Pack, fill
from ebbing.recall.scope import Scope
from ebbing.store import records
from ebbing.store.snapshot import NONE, Snapshot

_TOKENS, _ITEMS = 2_000, 40
_FEWEST_TERMS = 3  # a last "thanks" or "commit it" does not say what the work was


def start_pack(context: Context, conversation: str, now: datetime) -> Pack:
    """Return the pinned records, then the last exchange of the project's latest conversation."""
    with context.read_indexed() as (connection, snapshot):
        seen = scopes.in_project(snapshot, context.caller, Scope())
        wanted = seen & ~scopes.replaced(snapshot, Scope())
        wanted &= ~not_to_inject(context, connection, snapshot, conversation)
        pinned = np.zeros(len(snapshot), np.bool_)
        pinned[snapshot.pinned] = True
        found = list(islice(newest_first(connection, snapshot, pinned & wanted, _ITEMS), _ITEMS))
        last = [
            p for p in _last_exchange(snapshot, seen, conversation) if wanted[p] and not pinned[p]
        ]
        exchange = records.fetch(connection, snapshot.projects, snapshot.row[last].tolist())
    notes = dict.fromkeys((record.id for record in exchange), "where the last conversation stopped")
    return fill([*found, *exchange], now, tokens=_TOKENS, items=_ITEMS, notes=notes)


def _last_exchange(snapshot: Snapshot, seen: Mask, conversation: str) -> list[int]:
    """The last request with a subject, and the last reply to it."""
    labels = snapshot.labels
    requests = seen & ~labels["project"].among([None]) & ~labels["conversation"].among([None])
    requests &= labels["kind"].among(["turn"]) & labels["role"].among(["user"])
    places = np.flatnonzero(
        requests & (snapshot.parts.telling[snapshot.first_part] >= _FEWEST_TERMS)
    )
    if not len(places):
        return []
    request = int(places[np.lexsort((places, snapshot.at[places]))[-1]])
    if labels["conversation"].among([conversation])[request]:
        return []
    is_reply, reply, place = labels["role"].among(["assistant"]), [], int(snapshot.after[request])
    while place != NONE and is_reply[place]:
        if snapshot.parts.telling[snapshot.first_part[place]] >= _FEWEST_TERMS:
            reply = [place]
        place = int(snapshot.after[place])
    return [request, *reply]
