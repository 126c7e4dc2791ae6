"""What is stored on purpose: a note, a record of another kind, or a correction."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from ebbing.core import clock
from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.ids import random_id
from ebbing.core.records import Draft, Record
from ebbing.engine.consent import Consent
from ebbing.engine.context import Context
from ebbing.engine.identity import enter_project
from ebbing.intake.revising import link_repeat, supersede
from ebbing.intake.writer import Writer, scrubbed
from ebbing.store import erasure, records
from ebbing.store import vocabulary as word
from ebbing.store.changes import Change
from ebbing.store.database import rows
from ebbing.store.fetching import METADATA, latest_wording, read_record
from ebbing.store.projects import Projects
from ebbing.text.terms import wording, wording_digest
from ebbing.text.traits import tells_of_a_day

Marks = Mapping[str, Any]
_REFUSALS = {
    "paused": "Ebbing is paused, so this was not saved. The user can run `ebbing resume`.",
    "excluded": "Ebbing is off in this project, so this was not saved. "
    "The user can run `ebbing project include`.",
}
_NOT_CORRECTED = {"directive": "`ebbing directive remove` and `add`", "state": "`ebbing state`"}
_NOT_CORRECTED |= dict.fromkeys(word.DERIVED, "its evidence, which `ebbing show` names")


def draft(context: Context, text: str, *, everywhere: bool = False, **fields: Any) -> Draft:
    """Return a scrubbed draft in the caller's project, or for every project.

    Only the user decides what holds everywhere: an assistant's stays in its project.
    """
    caller, is_user = context.caller, context.caller.trust == "user"
    made = Draft(
        id=caller.write_id or random_id(),
        kind="note",
        text=text,
        at=clock.now(),
        user=caller.user,
        trust=caller.trust,
        agent=caller.agent,
        role="user" if is_user else "assistant",
        # The user's own deliberate note is kept even while paused; an assistant's is not.
        conversation=None if is_user else permitted_conversation(context),
        source=caller.source,
    )
    made = scrubbed(replace(made, **{k: v for k, v in fields.items() if v is not None}))
    if not made.text.strip():
        raise InputError("There is nothing to store. Give some text.")
    if "project" in fields or (everywhere and is_user):
        return made
    return replace(made, project=enter_project(context))


def save(
    context: Context,
    operation: str,
    new: Draft,
    marks: Marks | None = None,
    then: Callable[[Change], None] | None = None,
) -> Record:
    """Write a draft with its marks, and whatever else belongs in the same change."""
    writer = Writer.prepare(context, [new])
    with context.change(operation) as change:
        if _is_unwritten(change, new):
            writer.write(change, new)
            for kind, mark in (marks or {}).items():
                change.mark(new.id, kind, mark)
            if then:
                then(change)
        return read_record(change.connection, new.user, new.id)


def remember(
    context: Context, text: str, marks: Marks, *, everywhere: bool, **fields: Any
) -> Record:
    """Store a note. One that was stored before is kept too, and counts as a repeat."""
    new = draft(context, text, everywhere=everywhere, **fields)
    if everywhere and new.project:
        marks = {**marks, word.OFFER: f"0:{len(new.text)}"}
    return save(context, "remember", new, marks, lambda change: _count_repeat(change, new))


def _count_repeat(change: Change, new: Draft) -> None:
    connection = change.connection
    projects = Projects.load(connection, new.user)
    scopes = projects.members(new.project) if new.project else [None]
    query = """SELECT id, text, scope, at FROM holding_records
               WHERE wording = ? AND +user = ? AND id != ? ORDER BY +row"""
    for old, text, scope, at in rows(connection, query, wording_digest(new.text), new.user, new.id):
        # "I ran today", said on two days, tells of two runs.
        is_other_day = clock.from_micros(at, clock.offset_seconds(new.at)).date() != new.at.date()
        is_other_event = is_other_day and tells_of_a_day(text)
        if scope in scopes and wording(text) == wording(new.text) and not is_other_event:
            link_repeat(change, new.id, old)
            return


def correct(context: Context, record_id: str, text: str, at: datetime | None) -> Record:
    """Store new wording that replaces a record, or whatever has replaced it since."""
    user = context.caller.user
    with context.read() as (connection, _):
        old = latest_wording(connection, user, record_id)
        scope, meta = records.scope_of(connection, old.id), records.meta_of(connection, old.id)
    if old.id == context.caller.write_id:  # a retry
        return old
    if old.kind in _NOT_CORRECTED:
        raise InputError(f"That {old.kind} is changed with {_NOT_CORRECTED[old.kind]}.")
    if at is not None and at < old.at:
        raise InputError(
            f"A correction can't predate what it replaces. Give an `at` after {old.at}."
        )
    if old.kind == "fact" and text.strip() and not text.startswith(f"{old.name}: "):
        text = f"{old.name}: {text}"
    kept = {name: getattr(old, name) for name in ("tags", "title", "name", "category")}
    if old.kind not in ("turn", word.DOCUMENT):
        kept |= {"kind": old.kind, "meta": meta}
    if old.metadata:
        kept["meta"] = {**kept.get("meta", {}), METADATA: old.metadata}
    when = at or max(clock.now(), old.at + timedelta(microseconds=1))
    new = draft(context, text, at=when, project=scope, **kept)

    def retire(change: Change) -> None:
        supersede(change, new.id, latest_wording(change.connection, user, old.id))

    marks = {word.EXPIRY: old.expires_at and clock.to_micros(old.expires_at)}
    return save(context, "correct", new, marks, retire)


def permitted_conversation(context: Context) -> str | None:
    """A tool call does not name its conversation, so any that is mid-turn may be the one."""
    possible = [*context.engine.usage.being_answered(context.caller.user, context.caller.agent)]
    check_consent(context, None, *possible)
    return possible[0] if len(possible) == 1 else None


def check_consent(context: Context, *conversations: str | None) -> None:
    """Refuse if Ebbing is off in the caller's project, or paused in any of these conversations."""
    for refusal in map(Consent.of(context).refusal, conversations):
        if refusal:
            raise InputError(_REFUSALS[refusal])


def _is_unwritten(change: Change, new: Draft) -> bool:
    """False when this is a retry of a write that got through."""
    if erasure.buried_because(change.connection, new.id):
        raise NotFoundError("That record was stored and has been forgotten since. Store it anew.")
    stored = records.text_of(change.connection, new.id)
    if stored not in (None, new.text):
        raise InputError("That `Idempotency-Key` was used for other text. Send a new key.")
    return stored is None
