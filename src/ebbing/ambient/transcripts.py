"""Capturing a host's transcript, from where the last reading stopped."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from ebbing.ambient.capturing import capture
from ebbing.core import clock
from ebbing.core.errors import InputError
from ebbing.core.records import Turn
from ebbing.core.tally import Tally
from ebbing.engine.context import Context
from ebbing.sources.hosts.base import Host, Reading
from ebbing.sources.jsonl import read_lines
from ebbing.store import cursors

_BATCH = 100  # turns between two saves of the cursor
_FINGERPRINT_BYTES = 1024


@dataclass(frozen=True, slots=True)
class _Spoken:
    """A turn, where it was said, and where its line ends."""

    turn: Turn
    folder: str | None
    conversation: str | None
    end: int


def capture_transcript(
    context: Context,
    host: Host,
    path: Path,
    *,
    importing: bool = False,
    advance: Callable[[int], None] = lambda _offset: None,
) -> Tally:
    """Store the turns that a transcript has gained. Reading one again does no harm.

    An import keeps a cursor of its own, which stops at the first excluded turn: the user may
    include that project later, and then wants its past.
    """
    context = context.calling_as(agent=host.name, source=host.name, trust="user")
    database = context.engine.database
    source = ("import" if importing else "hook", context.caller.user, str(path))
    tally, is_stuck = Tally(), False
    spoken = _read(host, path, cursors.load(database, *source), tally)
    while batch := list(islice(spoken, _BATCH)):
        for folder, group in groupby(batch, lambda each: each.folder):
            place = context.calling_as(folder=folder or context.caller.folder)
            captured = capture(
                place, [each.turn for each in group], host=host.name, imported=importing
            )
            states = [record.state for record in captured.records]
            tally.added += len(captured.new)
            tally.known += states.count("stored") - len(captured.new)
            tally.withheld += len(states) - states.count("stored")
            is_stuck |= importing and "excluded" in states
        if not is_stuck:
            cursors.save(database, _cursor(path, batch[-1]), *source)
        advance(batch[-1].end)
    return tally


def _read(host: Host, path: Path, cursor: dict[str, Any], tally: Tally) -> Iterator[_Spoken]:
    # A file that was rewritten, not appended to, is read from its start.
    if not cursor or _fingerprint(path, cursor["offset"]) != cursor["fingerprint"]:
        cursor = {"offset": 0}
    reading = Reading(conversation=cursor.get("conversation"), folder=cursor.get("folder"))
    at: datetime | None = None
    for entry, end in read_lines(path, cursor["offset"]):
        if entry is None:
            tally.unreadable += 1
        elif turn := host.read_turn(entry, reading):
            at = _time_of(turn) or at or datetime.fromtimestamp(path.stat().st_mtime).astimezone()
            yield _Spoken(replace(turn, at=at), reading.folder, reading.conversation, end)


def _time_of(turn: Turn) -> datetime | None:
    try:
        return clock.instant(turn.at or "", "timestamp")
    except InputError:
        return None


def _cursor(path: Path, last: _Spoken) -> dict[str, Any]:
    # It stops at a turn, so tool calls after it are read again with the turn that they lead to.
    return {
        "offset": last.end,
        "fingerprint": _fingerprint(path, last.end),
        "folder": last.folder,
        "conversation": last.conversation,
    }


def _fingerprint(path: Path, offset: int) -> str | None:
    try:
        with path.open("rb") as file:
            start = file.seek(max(0, offset - _FINGERPRINT_BYTES))
            return hashlib.sha256(file.read(offset - start)).hexdigest()
    except OSError:
        return None
