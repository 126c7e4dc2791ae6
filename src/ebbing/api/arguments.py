"""Checking what callers pass, so that a mistake gets a clear error before anything is written."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from numbers import Integral, Real
from typing import Any, get_args

from typing_extensions import TypedDict

from ebbing.core import clock
from ebbing.core.clock import Moment
from ebbing.core.errors import InputError
from ebbing.core.records import EpistemicStatus, Turn
from ebbing.recall.scope import Scope
from ebbing.store import vocabulary as word
from ebbing.text.dates import days_named
from ebbing.text.deadlines import time_ahead
from ebbing.text.scrub import well_formed

_LONGEST_LABEL = 500
_MOST_METADATA, _DEEPEST = 64_000, 20  # characters of JSON; levels
_MOST_OF_A_TURN = 8_000_000  # a message may carry a picture
_SALIENCE = {"unflagged": 0.0, "notable": 0.5, "critical": 1.0}


class Filters(TypedDict, total=False):
    """Ways to narrow a recall, a search or a listing. A bare date as `until` includes that day."""

    since: Moment | None
    until: Moment | None
    project: str | None
    conversation: str | None
    role: str | None
    speaker: str | None
    agent: str | None
    kind: str | None
    tags: Sequence[str]
    all_projects: bool
    faded: bool


def text(value: object, name: str) -> str:
    """Check that an argument is a string."""
    if not isinstance(value, str):
        raise InputError(f"`{name}` must be a string, not {type(value).__name__}.")
    return value


def label(value: object, name: str) -> str:
    """Check that an argument is a usable name."""
    if not text(value, name).strip() or len(str(value)) > _LONGEST_LABEL:
        raise InputError(f"`{name}` must have from 1 to {_LONGEST_LABEL} characters.")
    return well_formed(str(value))


def optional_label(value: object, name: str) -> str | None:
    """Like `label`, allowing None."""
    return None if value is None else label(value, name)


def labels(values: object, name: str) -> tuple[str, ...]:
    """Check a list of names. One string counts as a list of one."""
    if isinstance(values, str):
        values = [values]
    if not isinstance(values, Iterable):
        raise InputError(f"`{name}` must be a list of strings.")
    return tuple(label(value, name) for value in values)


def mapping(value: object, name: str, example: str) -> dict[str, str]:
    """Check names that each have a name as their value."""
    if not isinstance(value, Mapping):
        raise InputError(f"`{name}` must be like {example}.")
    return {label(key, name): label(item, name) for key, item in value.items()}


def metadata(value: object, most: int = _MOST_METADATA) -> dict[str, Any]:
    """Check names that each have a JSON value, and return them as they will be read back."""
    try:
        written = json.dumps(dict(value), allow_nan=False) if isinstance(value, Mapping) else ""
        if len(written) <= most and _depth(found := json.loads(written)) <= _DEEPEST:
            return dict(found)
    except (TypeError, ValueError, RecursionError):
        pass
    raise InputError(
        f'`metadata` must be JSON values by name, such as {{"ticket": 7}}, '
        f"of at most {most:,} characters and {_DEEPEST} levels."
    )


def _depth(value: object) -> int:
    inner = list(value.values()) if isinstance(value, dict) else value
    return 1 + max(map(_depth, inner), default=0) if isinstance(inner, list) else 0


def whole(value: object, name: str, least: int = 1) -> int:
    """Check a count."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"`{name}` must be a whole number, at least {least}.")
    return min(int(value), 2**31)


def share(value: object, name: str) -> float:
    """Check a number from 0 to 1."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"`{name}` must be a number from 0 to 1.")
    return float(value)


def line(value: object, name: str) -> str:
    """Check a name that must fit on one line."""
    if not (checked := label(value, name)).isprintable() or checked != checked.strip():
        raise InputError(f"`{name}` must be one line, without spaces at its ends.")
    return checked


def one_of(value: object, name: str, allowed: Sequence[str]) -> None:
    """Check a choice."""
    if value not in allowed:
        raise InputError(f"`{name}` must be one of: {', '.join(allowed)}.")


def moment(value: Moment | None, name: str) -> datetime | None:
    """Check a time, allowing None."""
    return None if value is None else clock.instant(value, name)


def time_to_come(value: Moment | None, name: str) -> int | None:
    """Check a time, or words such as "in 3 days". A day lasts to its end."""
    if value is None:
        return None
    ahead = time_ahead(value, clock.now()) if isinstance(value, str) else None
    try:
        return clock.to_micros(clock.instant(ahead or value, name, end_of_day=True))
    except InputError:
        raise InputError(
            f'`{name}` is not a time. Write it like 2031-04-09, friday or "in 3 days".'
        ) from None


def rating(
    confidence: float | None, salience: float | str | None, status: str | None
) -> dict[str, Any]:
    """Check how a record is rated, and return the marks for what is given."""
    if isinstance(salience, str):
        one_of(salience, "salience", list(_SALIENCE))
        salience = _SALIENCE[salience]
    marks: dict[str, Any] = {
        name: share(given, name)
        for name, given in ((word.CONFIDENCE, confidence), (word.SALIENCE, salience))
        if given is not None
    }
    if status is not None:
        one_of(status, word.STATUS, [*get_args(EpistemicStatus), "unknown"])
        marks[word.STATUS] = None if status == "unknown" else status
    return marks


def turns(values: object) -> list[Turn]:
    """Check every turn before the first one is stored."""
    found = list(values) if isinstance(values, Iterable) else [None]
    if not all(isinstance(turn, Turn) for turn in found):
        raise InputError('`turns` must be a list of Turn, such as [Turn("Hello", role="user")].')
    return [
        replace(
            turn,
            text=text(turn.text, "text"),
            role=label(turn.role, "role"),
            speaker=optional_label(turn.speaker or None, "speaker"),
            conversation=optional_label(turn.conversation, "conversation"),
            key=optional_label(turn.key, "key"),
            at=None if turn.at is None else clock.instant(turn.at, "at"),
            tools=labels(turn.tools, "tools"),
            metadata=None if turn.metadata is None else metadata(turn.metadata, _MOST_OF_A_TURN),
        )
        for turn in found
        if turn
    ]


def period(since: Moment | None, until: Moment | None) -> tuple[int, int]:
    """Return a stretch of time in microseconds, both ends included."""
    first = -clock.NEVER if since is None else _edge(since, "since", end=False)
    last = clock.NEVER if until is None else _edge(until, "until", end=True)
    if first > last:
        raise InputError("`since` is later than `until`. Swap them.")
    return first, last


def scope(filters: Mapping[str, Any], as_of: Moment | None = None) -> Scope:
    """Check the filters."""
    if unknown := sorted(filters.keys() - Filters.__optional_keys__):
        known = ", ".join(Filters.__annotations__)
        raise InputError(f"There is no option `{unknown[0]}`. The filters are: {known}.")
    since, until = period(filters.get("since"), filters.get("until"))
    named = ("project", "conversation", "role", "speaker", "agent")
    checked: dict[str, Any] = {name: optional_label(filters.get(name), name) for name in named}
    return Scope(
        since=since,
        until=until,
        as_of=None if as_of is None else _edge(as_of, "as_of", end=True),
        kinds=() if filters.get("kind") is None else (label(filters["kind"], "kind"),),
        tags=labels(filters.get("tags", ()), "tags"),
        all_projects=bool(filters.get("all_projects")),
        faded=bool(filters.get("faded")),
        **checked,
    )


def _edge(moment: Moment, name: str, *, end: bool) -> int:
    """The first or last instant of a time, a date, or words such as "last week"."""
    if isinstance(moment, str) and (days := days_named(moment, clock.now().date())):
        moment = days[end]
    return clock.to_micros(clock.instant(moment, name, end_of_day=end))
