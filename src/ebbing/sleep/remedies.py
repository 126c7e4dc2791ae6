"""Actions: a remedy, and the trouble that it cured, either of which may have been said earlier."""

import re
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from ebbing.encoders.causes import Reading
from ebbing.engine.context import Context
from ebbing.intake.deriving import Derived
from ebbing.recall import affect
from ebbing.sleep.pairing import Statement
from ebbing.sleep.sequences import earlier_in_time
from ebbing.store.fetching import fetch
from ebbing.store.vocabulary import ACTION
from ebbing.text.lessons import is_vague, says_it_worked, tells_of_a_cure
from ebbing.text.statements import is_question, sentences
from ebbing.text.terms import count_telling, terms

_LOOKING_BACK, _LONGEST = 6, 240  # records; characters
_PER_TURN = 0.5  # of the log odds of being a trouble, lost with distance


def action(
    context: Context, said: Statement, reading: Reading | None, confidence: float
) -> Iterator[Derived]:
    """Yield the action that a sentence tells of. With no `reading`, it is like "that worked"."""
    cause, effect = (
        (said.text[slice(*span)] for span in (reading.cause, reading.effect))
        if reading
        else ("", "")
    )
    before = _before(context, said) if is_vague(cause) or is_vague(effect) else []
    remedy = _remedy(before) if is_vague(cause) else said
    trouble = (
        _trouble(context, [e for e in before if e[1] is not remedy]) if is_vague(effect) else None
    )
    if remedy is None or (remedy is not said and is_vague(effect) and trouble is None):
        return
    conditions = trouble.text if trouble else said.record.title or effect * (not is_vague(effect))
    grounds = [(each.record, each.span) for each in (said, remedy, trouble) if each]
    yield Derived(
        ACTION, remedy.text, grounds, confidence, {"title": conditions[:_LONGEST] or None}
    )


def _before(context: Context, said: Statement) -> list[tuple[int, Statement]]:
    """Return the sentences shortly before, each with how many records back it is."""
    with context.read_indexed() as (connection, snapshot):
        rows = earlier_in_time(connection, snapshot, said.record.id, _LOOKING_BACK)
        earlier = [
            record for record in fetch(connection, snapshot.projects, rows) if not record.flagged
        ]
    own = [span for span in sentences(said.record.text) if span < said.span][::-1][:4]
    found = [(0, Statement(said.record, span)) for span in own] + [
        (distance, Statement(record, span))
        for distance, record in enumerate(earlier, 1)
        for span in sentences(record.text)[:8]
    ]
    unsolved = takewhile(lambda each: not says_it_worked(each[1].text), found)
    return [each for each in unsolved if count_telling(terms(each[1].text)) > 1]


def _remedy(before: list[tuple[int, Statement]]) -> Statement | None:
    """What was said last; of a longer text, its first command or suggestion."""
    near = [each for distance, each in before if distance == before[0][0] <= 1]
    near = [each for each in near if not is_question(each.text)]
    commands = [
        each for each in near if re.search(r"(?i)`|^\W*(?:try|run|set|add|use)\b", each.text)
    ]
    return next(iter(commands or near * (len(near) <= 2)), None)


def _trouble(context: Context, before: list[tuple[int, Statement]]) -> Statement | None:
    before = [each for each in before if not tells_of_a_cure(each[1].text)]  # a failed attempt
    if not before or (embedder := context.embedder()) is None:
        return None
    odds = affect.trouble(embedder.embed([each.text for _, each in before])).clip(max=2)
    odds -= _PER_TURN * np.array([far + (each.record.role != "user") for far, each in before])
    return before[int(odds.argmax())][1] if odds.max() > -1.5 else None
