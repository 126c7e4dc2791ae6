"""Reading Hermes's `state.db`, in which compaction and `/branch` write messages a second time.

A copy has a new time and no link to its original, so it is told by its place and its words.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ebbing.core.records import Turn
from ebbing.sources.histories import (
    JsonObject,
    Said,
    Transcript,
    keyed_by_wording,
    since_1970,
    text_of,
    wording_of,
)
from ebbing.sources.hosts import hermes_speech as speech
from ebbing.sources.jsonl import parse, string

_MESSAGES = "SELECT * FROM messages WHERE role IN ('user', 'assistant') ORDER BY id"
# The most seconds between two copies: if each is written by itself, and if all are at once.
_ONE_BY_ONE, _AT_ONCE = 2.0, 0.001
Wording = tuple[str, int]  # a role, and a hash of words


class _Message(NamedTuple):
    role: str
    text: str
    at: float
    is_archived: bool


@dataclass(slots=True)
class _Session:
    parent: str | None = None
    is_orphan: bool = False  # its parent was deleted
    folder: str | None = None
    messages: list[_Message] = field(default_factory=list)
    said: Counter[Wording] = field(default_factory=Counter)  # here and in its ancestors


def read(file: Transcript) -> Iterator[Said]:
    """Yield each turn once, with the time and the session in which it was said."""
    sessions = _sessions(file)
    for own, session in sessions.items():
        parent = sessions.get(session.parent or "", _Session())
        session.folder = session.folder or parent.folder
        session.said = parent.said.copy()
        yield from _turns(own, session)


def _sessions(file: Transcript) -> dict[str, _Session]:
    """Those that people held, in the order of their first messages: a parent before its child."""
    about = {row["id"]: row for row in file.query("SELECT * FROM sessions")}
    found = defaultdict[str, _Session](_Session)
    for row in file.query(_MESSAGES):
        own = about.get(row["session_id"])
        if own is None or not string(own, "id") or own.get("source") in speech.UNATTENDED:
            continue
        if not (session := found[own["id"]]).messages:
            session.parent, session.folder = _parent(own), string(own, "cwd")
            session.is_orphan = session.parent is not None and session.parent not in about
        if text := _stored_text(row["content"]).strip():
            at = row["timestamp"] if isinstance(row["timestamp"], int | float) else 0
            session.messages.append(_Message(row["role"], text, at, bool(row.get("compacted"))))
    return dict(found)


def _parent(session: JsonObject) -> str | None:
    """Deleting a session clears the column in its branches, but not their settings."""
    settings = parse(string(session, "model_config") or "")
    return string(session, "parent_session_id") or string(settings, "_branched_from")


def _stored_text(content: object) -> str:
    """A message with pictures is stored as JSON behind a mark."""
    if isinstance(content, str) and content.startswith("\0json:"):
        with suppress(ValueError, RecursionError):
            return text_of(json.loads(content.removeprefix("\0json:")))
    return text_of(content)


def _turns(own: str, session: _Session) -> Iterator[Said]:
    """Count repeats as the hooks do, to whom what a branch began with is part of it."""
    times, is_unasked, is_opening = Counter[str](), False, session.parent is not None
    runs = _runs(session)
    for message, run, is_copy in zip(session.messages, runs, _copies(session, runs), strict=True):
        text = speech.spoken(message.role, message.text)
        if message.role == "user" and (text or speech.is_own_turn(message.text)):
            is_unasked = not text
        if not text or is_unasked or (is_copy and not is_opening):
            continue
        conversation = session.parent if session.is_orphan and run == 0 else own
        turn = Turn(text, role=message.role, conversation=conversation, at=since_1970(message.at))
        times[wording := wording_of(turn)] += 1
        if not is_copy:
            is_opening = False
            yield Said(keyed_by_wording(turn, times[wording] - 1), session.folder)


def _runs(session: _Session) -> list[int | None]:
    """For each message, where the run of copies that it may belong to begins."""
    messages, starts = session.messages, {0} if session.parent else set()
    for place, message in enumerate(messages):
        if place and messages[place - 1].is_archived and not message.is_archived:
            starts.add(place)
        elif speech.is_summary(message.text):  # the conversation's opening is copied before it
            first = place
            while first and first not in starts and _is_close(messages, first, _AT_ONCE):
                first -= 1
            starts.add(first)
    runs: list[int | None] = []
    for place in range(len(messages)):
        goes_on = place and _is_close(messages, place, _ONE_BY_ONE)
        runs.append(place if place in starts else runs[-1] if goes_on else None)
    return runs


def _is_close(messages: list[_Message], place: int, seconds: float) -> bool:
    return messages[place].at - messages[place - 1].at <= seconds


def _copies(session: _Session, runs: list[int | None]) -> Iterator[bool]:
    """A run may hold new messages too, and repeats each old one at most once."""
    copied, dated = Counter[tuple[int | None, Wording]](), set[tuple[Wording, float]]()
    for message, run in zip(session.messages, runs, strict=True):
        whole = (message.role, hash(message.text))
        olds = _wordings(message) if run is not None else ()
        old = next((each for each in olds if copied[run, each] < session.said[each]), None)
        # Some copies keep their time.
        is_copy = old is not None or (whole, message.at) in dated
        copied[run, old or whole] += is_copy
        session.said[whole] += not is_copy or whole not in session.said
        dated.add((whole, message.at))
        yield is_copy


def _wordings(message: _Message) -> Iterator[Wording]:
    """Compaction may add paragraphs to a prompt, as for a picture that it drops."""
    text = message.text
    while text:
        yield message.role, hash(text)
        text = text.rpartition("\n\n")[0] if message.role == "user" else ""
