"""A piece of the graph that is small enough to draw, however large the store."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from ebbing.core.arrays import Integers
from ebbing.core.browsing import Drawing
from ebbing.core.errors import NotFoundError
from ebbing.core.learning import Link
from ebbing.engine.context import Context
from ebbing.recall import topics
from ebbing.recall.scope import Scope, holding
from ebbing.store import graph
from ebbing.store.fetching import fetch
from ebbing.store.snapshot import Snapshot
from ebbing.store.vocabulary import CAUSAL, SIMILAR

MOST_NODES = 300
_SAMPLED, _NEAREST, _LINKS_A_RECORD = 20, 2, 3


def of_topics(context: Context, scope: Scope, limit: int) -> Drawing:
    """Return the liveliest topics, each linked to those nearest in meaning."""
    with context.read_indexed() as (connection, snapshot):
        held = holding(snapshot, context.caller, scope)
        members = topics.membership(connection, snapshot, held)
        found = list(islice(topics.described(connection, snapshot, held, members), limit))
    pairs = _nearest(snapshot, [members[topic.id] for topic in found])
    links = [
        Link(source=found[one].id, target=found[other].id, type=SIMILAR, weight=cosine)
        for (one, other), cosine in pairs.items()
    ]
    total = len(members) if len(found) == limit else len(found)
    return Drawing(topics=found, records=[], links=links, total=total)


def _nearest(snapshot: Snapshot, groups: Sequence[Integers]) -> dict[tuple[int, int], float]:
    if len(groups) < 2 or not snapshot.parts.vectors.size:
        return {}
    centres = np.stack([snapshot.whole_vectors(own[-_SAMPLED:]).sum(axis=0) for own in groups])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
    cosines = centres @ centres.T
    np.fill_diagonal(cosines, 0)
    return {
        (min(one, other), max(one, other)): round(float(cosines[one, other]), 3)
        for one, others in enumerate(np.argsort(-cosines)[:, :_NEAREST].tolist())
        for other in others
        if cosines[one, other] > 0
    }


def of_records(context: Context, scope: Scope, topic: str, limit: int) -> Drawing:
    """Return a topic's latest records, and the strongest links among them."""
    with context.read_indexed() as (connection, snapshot):
        held = holding(snapshot, context.caller, scope)
        places = snapshot.places(sorted(graph.members(connection, [topic])))
        places = places[held[places]]
        members = {topic: places} if len(places) else {}
        if not (found := list(topics.described(connection, snapshot, held, members))):
            raise NotFoundError("No topic has that id here. `ebbing topics` lists them.")
        wanted = snapshot.row[places[::-1][:limit]].tolist()
        shown = fetch(connection, snapshot.projects, wanted)
        edges = graph.touching(connection, wanted)
    ids = {row: record.id for row, record in zip(wanted, shown, strict=True)}
    within = [edge for edge in edges if edge.source in ids and edge.target in ids]
    within.sort(key=lambda edge: (edge.by_hand, edge.type == CAUSAL, edge.weight), reverse=True)
    links = [
        Link(
            source=ids[edge.source],
            target=ids[edge.target],
            type=edge.type,
            weight=round(edge.weight, 3),
            by_hand=bool(edge.by_hand),
        )
        for edge in within[: _LINKS_A_RECORD * len(shown)]
    ]
    return Drawing(topics=found, records=shown, links=links, total=len(places))
