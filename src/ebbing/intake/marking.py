"""Marks that the user sets on a stored record."""

from collections.abc import Mapping
from typing import Any

from ebbing.core.errors import InputError
from ebbing.core.ids import SHORT
from ebbing.core.records import Record
from ebbing.engine.context import Context
from ebbing.store.changes import Change
from ebbing.store.fetching import latest_wording, read_record
from ebbing.store.vocabulary import DERIVED, EXPIRY, FADED, MUTE, PIN


def set_marks(context: Context, operation: str, record_id: str, marks: Mapping[str, Any]) -> Record:
    """Mark a record, or whatever has replaced it since."""
    with context.change(operation) as change:
        # An expiry destroys, so it must not pass to a record that the user did not name.
        find = read_record if EXPIRY in marks else latest_wording
        record = find(change.connection, context.caller.user, record_id)
        check_may_mark(context, record)
        if record.kind in DERIVED and marks.get(PIN):
            raise InputError(
                f"Pin its evidence instead: `ebbing pin {record.evidence[0][:SHORT]}`."
            )
        apply_marks(change, record, marks)
        return read_record(change.connection, context.caller.user, record.id)


def apply_marks(change: Change, record: Record, marks: Mapping[str, Any]) -> None:
    """Mark a record within a change. A pin and a hiding undo each other."""
    for kind, mark in marks.items():
        change.mark(record.id, kind, mark)
    if marks.get(PIN) and record.muted:
        change.mark(record.id, MUTE, False)
    if marks.get(PIN) and record.faded:
        change.mark(record.id, FADED, False)
    if (marks.get(MUTE) or marks.get(FADED)) and record.pinned:
        change.mark(record.id, PIN, False)


def check_may_mark(context: Context, record: Record) -> None:
    """Refuse an assistant's mark on a directive."""
    if record.kind == "directive" and context.caller.trust != "user":
        raise InputError("Only the user may change a directive. Ask them to.")
