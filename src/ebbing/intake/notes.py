"""What is stored on purpose: a note, or the correction of a record."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from ebbing.core import clock
from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.ids import random_id
from ebbing.core.records import Draft, Record
from ebbing.engine.consent import Consent
from ebbing.engine.context import Context
from ebbing.engine.identity import enter_project
from ebbing.intake.writer import Writer, scrubbed
from ebbing.store import erasure, records
from ebbing.store.changes import MUTE, PIN, SUPERSEDES, Change
from ebbing.store.database import Connection, value
from ebbing.store.projects import Projects

_REFUSALS = {
    "paused": "Ebbing is paused, so this was not saved. The user can run `ebbing resume`.",
    "excluded": "Ebbing is off in this project, so this was not saved. "
    "The user can run `ebbing project include`.",
}


def remember(context: Context, text: str, at: datetime, tags: Sequence[str], pin: bool) -> Record:
    """Store a note in the caller's project."""
    draft = _draft(context, text, at, tags)
    draft = replace(draft, project=enter_project(context))
    writer = Writer.prepare(context, [draft])
    with context.change("remember") as change:
        if _is_unwritten(change, draft):
            writer.write(change, draft)
            if pin:
                change.mark(draft.id, PIN, True)
        return read_record(change.connection, draft.user, draft.id)


def correct(context: Context, record_id: str, text: str, at: datetime | None) -> Record:
    """Store new wording that replaces a record, or whatever has replaced it since."""
    user, draft = context.caller.user, _draft(context, text, at or clock.now(), ())
    writer = Writer.prepare(context, [draft])
    with context.change("correct") as change:
        if _is_unwritten(change, draft):
            old = _latest_wording(change.connection, user, record_id)
            if at is not None and at < old.at:
                raise InputError(
                    f"A correction can't predate what it replaces. Give an `at` after {old.at}."
                )
            draft = replace(
                draft,
                at=at or max(draft.at, old.at + timedelta(microseconds=1)),
                kind="note" if old.kind == "turn" else old.kind,
                project=value(
                    change.connection, "SELECT project FROM records WHERE id = ?", old.id
                ),
                tags=old.tags,
            )
            writer.write(change, draft)
            supersede(change, draft.id, old)
        return read_record(change.connection, user, draft.id)


def supersede(change: Change, new: str, old: Record) -> None:
    """Replace a record. A pin moves on to the new one."""
    change.link(new, SUPERSEDES, old.id)
    if old.pinned:
        change.mark(old.id, PIN, False)
        change.mark(new, PIN, True)


def set_mark(context: Context, record_id: str, kind: str, on: bool) -> Record:
    """Pin or mute a record, or whatever has replaced it since. Each undoes the other."""
    with context.change(kind) as change:
        record = _latest_wording(change.connection, context.caller.user, record_id)
        change.mark(record.id, kind, on)
        if on and (record.pinned or record.muted):
            change.mark(record.id, MUTE if kind == PIN else PIN, False)
        return read_record(change.connection, context.caller.user, record.id)


def read_record(connection: Connection, user: str, record_id: str) -> Record:
    """Return the user's record with this id, or with an id that begins so."""
    row = records.find(connection, user, record_id)
    return records.fetch(connection, Projects.load(connection, user), [row])[0]


def _latest_wording(connection: Connection, user: str, record_id: str) -> Record:
    record, passed = read_record(connection, user, record_id), set()
    while record.replaced_by and record.id not in passed:
        passed.add(record.id)
        record = read_record(connection, user, record.replaced_by)
    return record


def _draft(context: Context, text: str, at: datetime, tags: Sequence[str]) -> Draft:
    caller = context.caller
    draft = Draft(
        id=caller.write_id or random_id(),
        kind="note",
        text=text,
        at=at,
        user=caller.user,
        trust=caller.trust,
        agent=caller.agent,
        role="user" if caller.trust == "user" else "assistant",
        # The user's own deliberate note is kept even while paused; an assistant's is not.
        conversation=None if caller.trust == "user" else _permitted_conversation(context),
        source=caller.source,
        tags=tuple(dict.fromkeys(tags)),
    )
    draft = scrubbed(draft)
    if not draft.text.strip():
        raise InputError("There is nothing to store. Give some text.")
    return draft


def _permitted_conversation(context: Context) -> str | None:
    """A tool call does not name its conversation, so any that is mid-turn may be the one."""
    possible = context.engine.usage.being_answered(context.caller.user, context.caller.agent)
    consent = Consent.of(context)
    for conversation in (None, *possible):
        if refusal := consent.refusal(conversation):
            raise InputError(_REFUSALS[refusal])
    return possible[0] if len(possible) == 1 else None


def _is_unwritten(change: Change, draft: Draft) -> bool:
    """False when this is a retry of a write that got through."""
    if erasure.buried_because(change.connection, draft.id):
        raise NotFoundError("That record was stored and has been forgotten since. Store it anew.")
    return records.text_of(change.connection, draft.id) is None
