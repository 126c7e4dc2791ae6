"""Things to do, which surface when they are due or relevant, until they are fulfilled."""

from typing import Literal

from ebbing.core import clock
from ebbing.core.errors import NotFoundError
from ebbing.core.records import Record
from ebbing.engine.context import Context
from ebbing.engine.identity import scopes_seen
from ebbing.intake import notes
from ebbing.store import named, records
from ebbing.store.changes import Change
from ebbing.store.fetching import latest_wording, read_record
from ebbing.store.vocabulary import DONE, EVIDENCE

KIND = "intention"
Status = Literal["pending", "fulfilled", "all"]


def listing(context: Context, status: Status) -> list[Record]:
    """Return the caller's intentions, the soonest due first."""
    with context.read() as (connection, projects):
        scopes = scopes_seen(projects, context.caller)
        found = named.of_kind(connection, context.caller.user, KIND, scopes)
    return sorted(
        (each for each in found if status in ("all", "fulfilled" if each.done_at else "pending")),
        key=lambda each: clock.to_micros(each.due_at) if each.due_at else clock.NEVER,
    )


def fulfil(context: Context, record_id: str, note: str | None) -> Record:
    """Mark an intention done. A note on how is stored as a record of its own."""
    with context.read() as (connection, _):
        record = latest_wording(connection, context.caller.user, record_id)
        scope = records.scope_of(connection, record.id)
    if record.kind != KIND:
        raise NotFoundError(f"No intention has the id {record_id}. `ebbing intention` lists them.")

    def finish(change: Change, by: str | None = None) -> None:
        if by:
            change.link(by, EVIDENCE, record.id)  # it quotes the intention, and so goes with it
        if record.done_at is None:
            change.mark(record.id, DONE, change.time)

    if note:
        new = notes.draft(context, note, title=record.text, project=scope)
        notes.save(context, "fulfil", new, then=lambda change: finish(change, new.id))
    with context.change("fulfil") as change:
        if not note:
            finish(change)
        return read_record(change.connection, context.caller.user, record.id)
