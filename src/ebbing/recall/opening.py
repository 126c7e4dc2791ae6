"""The pack that opens a conversation: what is pinned, and where the work here stopped."""

from datetime import datetime
from itertools import islice

import numpy as np

from ebbing.core.arrays import Integers, Mask
from ebbing.engine.context import Context
from ebbing.recall import scope as scopes
from ebbing.recall.fitness import probe
from ebbing.recall.listing import newest_first
from ebbing.recall.packs import not_to_inject
from ebbing.recall.quoting import Pack, fill
from ebbing.recall.scope import Scope
from ebbing.store import records
from ebbing.store.snapshot import NONE, Snapshot

_TOKENS, _ITEMS = 2_000, 40
_FEWEST_TERMS, _FEWEST_LATER = 3, 8
_REQUESTS_TRIED = 20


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
    """The last request with a subject, the last reply to it, and any later reply of substance."""
    labels, parts = snapshot.labels, snapshot.parts
    requests = seen & ~labels["project"].among([None]) & ~labels["conversation"].among([None])
    places = np.flatnonzero(
        requests & labels["kind"].among(["turn"]) & labels["role"].among(["user"])
    )
    latest = places[np.lexsort((places, snapshot.at[places]))[::-1][:_REQUESTS_TRIED]]
    request = next((int(place) for place in latest if _has_subject(snapshot, place)), NONE)
    if request == NONE or labels["conversation"].among([conversation])[request]:
        return []
    is_reply, replies = labels["role"].among(["assistant"]), dict[bool, int]()
    place, is_later = request, False
    while (place := int(snapshot.after[place])) != NONE:
        is_later |= not is_reply[place]
        telling = parts.telling[_parts_of(snapshot, place)].sum()
        if is_reply[place] and telling >= (_FEWEST_LATER if is_later else _FEWEST_TERMS):
            replies[is_later] = place
    return [request, *replies.values()]


def _parts_of(snapshot: Snapshot, place: int) -> Integers:
    return np.arange(snapshot.first_part[place], snapshot.part_stops(np.array([place]))[0])


def _has_subject(snapshot: Snapshot, place: int) -> bool:
    """A last "thanks" or "commit and push it" does not say what the work was."""
    parts, own = snapshot.parts, _parts_of(snapshot, place)
    if parts.telling[own].sum() < _FEWEST_TERMS:
        return False
    if not parts.scale[own].all():
        return True
    return bool(probe("needs_context", parts.unit_vectors(own)).max() > 0)
