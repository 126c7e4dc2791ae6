"""Pausing and resuming."""

from ebbing.core import clock
from ebbing.core.errors import NotFoundError
from ebbing.core.records import Pause
from ebbing.engine.context import Context
from ebbing.store import pauses
from ebbing.store.database import Connection
from ebbing.store.pauses import Interval
from ebbing.store.records import find_conversation

LAST = "last"


def pause(context: Context, conversation: str | None) -> list[Pause]:
    """Pause one conversation, or all. Returns the pauses in force."""
    with context.change("pause") as change:
        pauses.begin(change, conversation=_full_id(context, change.connection, conversation))
    return pauses_in_force(context)


def resume(context: Context, conversation: str | None) -> list[Pause]:
    """End one conversation's pause, or every pause. Returns those still in force."""
    with context.change("resume") as change:
        wanted = _full_id(context, change.connection, conversation)
        for interval in _open(context, change.connection):
            if wanted in (None, interval.conversation):
                pauses.end(change, interval)
    return pauses_in_force(context)


def pauses_in_force(context: Context) -> list[Pause]:
    """Return the pauses that have not ended."""
    with context.database.read() as connection:
        return [
            Pause(since=clock.from_micros(interval.since), conversation=interval.conversation)
            for interval in _open(context, connection)
        ]


def _open(context: Context, connection: Connection) -> list[Interval]:
    found = pauses.load(connection, context.caller.user)
    return [interval for interval in found if interval.is_open and interval.project is None]


def _full_id(context: Context, connection: Connection, conversation: str | None) -> str | None:
    """An id that matches nothing stands as it is: its conversation may have no turns yet."""
    user = context.caller.user
    if conversation != LAST:
        return conversation and (find_conversation(connection, user, conversation) or conversation)
    if last := context.engine.usage.last_active(user):
        return last
    raise NotFoundError("No assistant has reported a conversation yet. Give its id, or pause all.")
