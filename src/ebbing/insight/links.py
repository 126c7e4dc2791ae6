"""Linking records by hand or by use, and seeing a record's links."""

from collections.abc import Sequence

from ebbing.core.errors import InputError
from ebbing.core.learning import Link, Neighbour
from ebbing.engine.context import Context
from ebbing.recall.retrieve import used_together
from ebbing.recall.scope import Scope, in_reach
from ebbing.store import graph, records
from ebbing.store.changes import mark_of
from ebbing.store.fetching import fetch, latest_wording
from ebbing.store.vocabulary import CO_OCCURRENCE
from ebbing.text.scrub import scrub

_MOST_LINKED = 20  # records, by one reinforcement


def _label_mark(kind: str, target: str) -> str:
    """A link's label is a mark of this type on its source."""
    return f"label:{kind}:{target}"


def link(
    context: Context, source: str, target: str, kind: str, weight: float, label: str | None = None
) -> Link:
    """Link two records. It is a change like any other, so it is exported and can be reverted."""
    with context.change("graph") as change:
        ends = [
            latest_wording(change.connection, context.caller.user, e).id for e in (source, target)
        ]
        if ends[0] == ends[1]:
            raise InputError("A record can't be linked to itself. Give two different ids.")
        change.link(ends[0], kind, ends[1], weight=weight)
        if label := label and scrub(label):
            change.mark(ends[0], _label_mark(kind, ends[1]), label)
    return Link(source=ends[0], target=ends[1], type=kind, weight=weight, by_hand=True, label=label)


def reinforce(context: Context, prefixes: Sequence[str], *, together: bool = True) -> list[Link]:
    """Count these records as used, and return the links among them."""
    with context.read() as (connection, _):
        user = context.caller.user
        ids = list(dict.fromkeys(latest_wording(connection, user, each).id for each in prefixes))
    context.engine.uses.note(ids, together=together, most=_MOST_LINKED)
    if together:
        context.note("reinforced", records=ids[:_MOST_LINKED])
    return [
        Link(source=one, target=other, type=CO_OCCURRENCE, weight=weight)
        for one, other, weight in context.engine.uses.together(ids)
        if other in ids and one < other
    ]


def neighbours(context: Context, prefix: str) -> list[Neighbour]:
    """Return the records that one is linked to, the most strongly linked first."""
    with context.read_indexed() as (connection, snapshot):
        row = records.find(connection, context.caller.user, prefix)
        seen = in_reach(snapshot, context.caller, Scope())
        edges = [*graph.touching(connection, [row]), *used_together(context, connection, [row])]
        ends = [(edge, edge.source + edge.target - row) for edge in edges]
        ends = [(edge, other) for edge, other in ends if seen[snapshot.places([other])].any()]
        found = fetch(connection, snapshot.projects, [other for _, other in ends])
        ids = records.ids_in(connection, [row, *(other for _, other in ends)])
        labels = {
            edge: mark_of(connection, ids[edge.source], _label_mark(edge.type, ids[edge.target]))
            for edge, _ in ends
            if edge.by_hand
        }
    linked = [
        Neighbour(
            record=record,
            link=Link(
                source=ids[edge.source],
                target=ids[edge.target],
                type=edge.type,
                weight=round(edge.weight, 3),
                by_hand=bool(edge.by_hand),
                label=str(labels[edge]) if labels.get(edge) else None,
            ),
        )
        for (edge, _), record in zip(ends, found, strict=True)
    ]
    return sorted(linked, key=lambda each: -each.link.weight)
