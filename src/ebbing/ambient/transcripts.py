"""Capturing a transcript, from where the last reading stopped."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from ebbing.ambient import conversations, undated
from ebbing.ambient.capturing import capture
from ebbing.core import clock
from ebbing.core.errors import InputError
from ebbing.core.records import Turn
from ebbing.core.tally import Tally
from ebbing.engine.context import Context
from ebbing.sources.histories import History, Transcript
from ebbing.sources.jsonl import read_lines

_BATCH = 100  # turns between two saves of the cursor
_FINGERPRINT_BYTES = 1024


@dataclass(slots=True)
class Imported(Tally):
    """A tally that also names the transcripts with turns that may be an excluded project's."""

    unplaced: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Spoken:
    """A turn, where it was said and, in a file that is read by lines, where to go on after it."""

    turn: Turn
    folder: str | None
    cursor: dict[str, Any] | None = None
    is_dated: bool = False  # by the transcript itself


def capture_transcript(
    context: Context,
    history: History,
    path: Path,
    *,
    importing: bool = False,
    since: datetime | None = None,
    advance: Callable[[int], None] = lambda _offset: None,
) -> Imported:
    """Store the turns that a transcript has gained. Reading one again does no harm.

    An import keeps a cursor of its own, which stops at the first excluded turn: the user may
    include that project later, and then wants its past.
    """
    context = context.calling_as(agent=history.name, source=history.name, trust="user")
    kept = context.cursor("import" if importing else "hook", str(path))
    tally, is_stuck, cursor, stamp = Imported(), False, kept.load(), _stamp(path)
    if cursor.get("stamp") == stamp:
        return tally
    if "offset" in cursor and _fingerprint(path, cursor["offset"]) != cursor["fingerprint"]:
        cursor = {}  # a file that was rewritten, not appended to, is read from its start
    whole = history.read_whole(file := Transcript(path))
    found = (
        _by_lines(history, path, cursor, tally) if whole is None else (_Spoken(*s) for s in whole)
    )
    spoken, before = _dated(found, path, since), undated.Before(**cursor.get("before", {}))
    while batch := list(islice(spoken, _BATCH)):
        for (own, folder), group in groupby(batch, lambda s: (s.turn.conversation, s.folder)):
            folder = folder or conversations.heard(context, history.name, own).folder
            if folder == str(context.engine.home.llm_folder):  # Ebbing's own questions to an LLM
                continue
            place = context.calling_as(folder=folder or context.caller.folder)
            if importing and history.is_host and _may_be_excluded(place):
                tally.unplaced, is_stuck = [str(path)], True
                continue
            turns = _beyond_doubt(place, history, path, list(group), before, tally)
            captured = capture(place, turns, host=history.name, imported=importing)
            states = [record.state for record in captured.records]
            tally.added += len(captured.new)
            tally.known += states.count("stored") - len(captured.new)
            tally.withheld += len(states) - states.count("stored")
            is_stuck |= importing and "excluded" in states
        if last := batch[-1].cursor:
            if not is_stuck:
                last["fingerprint"] = _fingerprint(path, last["offset"])
                kept.save(last | {"before": asdict(before)})
            advance(last["offset"])
    tally.unreadable += len(file.damaged)
    if whole is not None and not is_stuck:
        kept.save({"stamp": stamp})
    return tally


def _may_be_excluded(place: Context) -> bool:
    """Turns of which no folder is known may be from any project."""
    if place.caller.folder or place.caller.project:
        return False
    with place.read() as (_, projects):
        return any(projects.rule(project) == "excluded" for project in projects.names)


def _beyond_doubt(
    place: Context,
    history: History,
    path: Path,
    group: list[_Spoken],
    before: undated.Before,
    tally: Tally,
) -> list[Turn]:
    turns, are_dated = [each.turn for each in group], [each.is_dated for each in group]
    if not history.is_host:
        return turns
    written = path.stat().st_mtime_ns // 1000
    doubts = undated.doubtful(place, history.name, turns, are_dated, before, written)
    tally.withheld += sum(doubts)
    return [turn for turn, is_doubtful in zip(turns, doubts, strict=True) if not is_doubtful]


def _stamp(path: Path) -> list[int]:
    """What changes when a file does, or a database's write-ahead log."""
    found = (each.stat() for each in (path, Path(f"{path}-wal")) if each.exists())
    return [
        number for each in found for number in (each.st_size, each.st_mtime_ns * bool(each.st_size))
    ]


def _by_lines(
    history: History, path: Path, cursor: dict[str, Any], tally: Tally
) -> Iterator[_Spoken]:
    reading, offset = history.begin(path), 0
    if "offset" in cursor:
        offset = cursor["offset"]
        reading.conversation, reading.folder = cursor["conversation"], cursor["folder"]
    for entry, end in read_lines(path, offset):
        if entry is None:
            tally.unreadable += 1
        elif turn := history.read_turn(entry, reading):
            # It stops at a turn, so later tool calls are read again with the turn they lead to.
            own = {"offset": end, "folder": reading.folder, "conversation": reading.conversation}
            yield _Spoken(turn, reading.folder, own)


def _dated(found: Iterator[_Spoken], path: Path, since: datetime | None) -> Iterator[_Spoken]:
    """A turn without a time has that of the one before, or else the file's."""
    at: datetime | None = None
    for each in found:
        is_dated = False
        with suppress(InputError):
            at, is_dated = clock.instant(each.turn.at or "", "timestamp"), True
        at = at or datetime.fromtimestamp(path.stat().st_mtime).astimezone()
        if since is None or at >= since:
            yield replace(each, turn=replace(each.turn, at=at), is_dated=is_dated)


def _fingerprint(path: Path, offset: int) -> str | None:
    try:
        with path.open("rb") as file:
            start = file.seek(max(0, offset - _FINGERPRINT_BYTES))
            return hashlib.sha256(file.read(offset - start)).hexdigest()
    except OSError:
        return None
