"""Keeping a pause's promise for turns whose transcript gives them no time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from ebbing.ambient import conversations
from ebbing.core import clock
from ebbing.core.records import Turn
from ebbing.engine.consent import Consent
from ebbing.engine.context import Context
from ebbing.intake.turns import Trace, traces

_MINUTE = 60_000_000


@dataclass(slots=True)
class Before:
    """What the turns so far tell of the next one in their conversation."""

    conversation: str | None = None
    at: int | None = None  # the last time that is known
    is_prompt_refused: bool = False


def doubtful(
    context: Context,
    host: str,
    turns: Sequence[Turn],
    are_dated: Sequence[bool],
    before: Before,
    written: int,
) -> list[bool]:
    """Tell for each of a conversation's turns whether it must stay out, and move `before` on.

    A new turn without a time was said between the known times around it, of which the last is
    when the file was `written`. It stays out if a pause falls between them, or with its prompt.
    """
    conversation = turns[0].conversation
    if all(are_dated):
        before.conversation, before.is_prompt_refused = conversation, False
        before.at = _stated(turns[-1])
        return [False] * len(turns)
    if before.at is None or before.conversation != conversation:
        before.conversation, before.is_prompt_refused = conversation, False
        before.at = conversations.heard(context, host, conversation).since
    found, consent = traces(context, turns, host), Consent.of(context)
    times = list(map(_time, turns, are_dated, found))
    ends = list(accumulate(reversed(times), _end, initial=written))[:0:-1]
    verdicts = []
    for turn, trace, at, end in zip(turns, found, times, ends, strict=True):
        is_doubtful = (at is None and not trace.is_buried) and (
            (turn.role != "user" and before.is_prompt_refused)
            or consent.is_silent_within(min(before.at, end), end, conversation)
        )
        verdicts.append(is_doubtful)
        before.at = before.at if at is None else at
        if turn.role == "user":
            before.is_prompt_refused = is_doubtful or trace.is_buried
    return verdicts


def _time(turn: Turn, is_dated: bool, trace: Trace) -> int | None:
    return _stated(turn) if trace.at is None and is_dated else trace.at


def _stated(turn: Turn) -> int:
    return clock.to_micros(clock.instant(turn.at or "", "timestamp"))


def _end(later: int, at: int | None) -> int:
    """Some hosts cut their times to the minute."""
    return later if at is None else at + _MINUTE * (at % _MINUTE == 0)
