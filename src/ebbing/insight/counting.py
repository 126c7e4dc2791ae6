"""Counting the records that a caller sees."""

import numpy as np

from ebbing.engine.context import Context
from ebbing.recall import lessons
from ebbing.recall.scope import Scope, in_reach, passing, replaced
from ebbing.store.vocabulary import FADED


def by_kind(context: Context, scope: Scope, *, distinct: bool) -> dict[str, int]:
    """Count each kind. With `distinct`, only what holds, and each thing once."""
    with context.read_indexed() as (connection, snapshot):
        reach = in_reach(snapshot, context.caller, scope)
        kept = passing(connection, snapshot, context.caller, scope, reach)
        if not scope.faded:
            kept[snapshot.standing.marked(FADED)] = False
        if distinct:
            kept &= ~replaced(snapshot, scope)
            derived = snapshot.derived[kept[snapshot.derived]].tolist()
            kept[derived] = False
            groups = set[int]()
            for echo, first in snapshot.standing.first_said.items():
                if kept[echo] and echo != first:
                    kept[echo] = not kept[first] and first not in groups
                    groups.add(first)
            kept[list(lessons.standing(connection, snapshot, derived, reach))] = True
    kinds = snapshot.labels["kind"]
    counts = np.bincount(kinds.codes[kept], minlength=len(kinds.values)).tolist()
    return {kind: counts[code] for kind, code in kinds.values.items() if kind and counts[code]}
