"""Beliefs that an LLM draws from related notes: one call proposes, and another challenges."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ebbing.core.errors import ModelError
from ebbing.core.records import Record
from ebbing.engine.consulting import calls_left, consult
from ebbing.engine.context import Context
from ebbing.engine.identity import scopes_seen
from ebbing.intake import deriving
from ebbing.intake.deriving import Derived
from ebbing.recall.scope import Scope, in_project, replaced
from ebbing.store.fetching import fetch
from ebbing.store.vocabulary import BELIEF
from ebbing.text.lessons import belief_text, may_tell_why, overlap

_LATEST, _COMPARED, _MOST_TOGETHER, _QUOTED = 200, 5_000, 6, 400  # records; characters of each
_RELATED = 0.3  # a cosine
_MOST_GROUPS, _SUREST = 10, 0.8  # a call; an LLM's own word promotes nothing
_LEADS_TO = re.compile(r"\s*(?:\u2192|-+>|=>|\b(?:cause[sd]?|le(?:d|ads?) to|results? in)\b)\s*")
_PROPOSE = (
    "Do these notes together teach why something happens? If so, give that lesson as one sentence "
    "in belief, as `cause -> effect` in causal, and how sure it is, from 0 to 1, in confidence. "
    "If not, leave belief and causal empty, and set confidence to 0."
)
_CHALLENGE = (
    "Note [1] is a lesson that was drawn from the others. Set valid to true only if they support "
    "it, and say why in reason."
)


def generalise(context: Context) -> int:
    """Read the project's new notes, each with those that are like it. Counts the new beliefs."""
    if calls_left(context, for_sleep=False) < 2:
        return 0
    caller, made = context.caller, 0
    with context.read() as (_, projects):
        own = [each for each in scopes_seen(projects, caller) if each]
    if caller.project and not own:
        return 0
    cursor = context.cursor("generalise", min(own, default=""), caller.branch or "")
    groups = _groups(context, own or [None], cursor.load().get("row", 0))
    with suppress(ModelError):  # `status` tells of it, and the next call goes on from here
        for row, group in groups[:_MOST_GROUPS]:
            if found := _drawn_from(context, group):
                made += deriving.save(context, [found])[BELIEF]
            cursor.save({"row": row})
    return made


def _groups(
    context: Context, scopes: Sequence[str | None], last: int
) -> list[tuple[int, list[Record]]]:
    """Return each group with the row up to which all is then read."""
    groups: list[tuple[int, list[Record]]] = []
    with context.read_indexed() as (connection, snapshot):
        if snapshot.parts.vector_sum is None:
            return groups
        usable = in_project(snapshot, context.caller, Scope()) & ~replaced(snapshot, Scope())
        usable &= snapshot.labels["project"].among(scopes)
        usable &= snapshot.labels["kind"].among(["note", "experience"])
        usable[[e for e, first in snapshot.standing.first_said.items() if e != first]] = False
        places = np.flatnonzero(usable)[-_COMPARED:]
        vectors, rows = snapshot.whole_vectors(places), snapshot.row[places]
        waiting = np.flatnonzero(rows > last)[-_LATEST:].tolist()
        while waiting:
            cosines = vectors @ vectors[waiting[0]]
            cosines[waiting[0]] = np.inf
            near = [n for n in np.argsort(-cosines)[:_MOST_TOGETHER] if cosines[n] >= _RELATED]
            waiting = [each for each in waiting if each not in near]
            found = fetch(connection, snapshot.projects, rows[near].tolist())
            found = [record for record in found if not (record.flagged or record.muted)]
            if len(found) > 1 or (found and may_tell_why(found[0].text)):
                groups.append((int(rows[waiting[0]] - 1 if waiting else rows[-1]), found))
    if groups:  # the notes after the last group were read too
        groups[-1] = (int(rows[-1]), groups[-1][1])
    return groups


def _drawn_from(context: Context, group: Sequence[Record]) -> Derived | None:
    """It rests on all that the LLM saw, so that forgetting any of that takes it along."""
    quotes = [record.text[:_QUOTED] for record in group]
    shape = {"belief": str, "causal": str, "confidence": float}
    reply = consult(context, "generalise", _PROPOSE, quotes, shape)
    lesson = reply["belief"].strip()[:600]
    cuts = (_LEADS_TO.split(each.strip(" .")[:600], 1) for each in (reply["causal"], lesson))
    sides = next((each for each in cuts if len(each) == 2 and all(each)), None)
    if not (lesson and sides and overlap(lesson, " ".join(quotes))):
        return None
    verdict = {"valid": bool, "reason": str}
    if not consult(context, "generalise", _CHALLENGE, [lesson, *quotes], verdict)["valid"]:
        return None
    confidence = min(reply["confidence"], _SUREST) if reply["confidence"] > 0 else 0.1
    # Each piece of evidence after the first adds to what is stored here.
    base = max(confidence - 0.1 * (len(group) - 1), 0)
    grounds = [(record, None) for record in group]
    return Derived(BELIEF, belief_text(*sides), grounds, base, {"title": lesson}, "generalised")
