"""Steps that learn nothing: the mirror, expiries, missing vectors and tidying."""

from ebbing.core import clock
from ebbing.core.errors import ModelError
from ebbing.engine.context import Context
from ebbing.history.forget import destroy
from ebbing.intake import writer
from ebbing.kinds import mirror
from ebbing.sleep.backlog import Advance
from ebbing.store import counts, records
from ebbing.store.changes import marks_of_type
from ebbing.store.database import Connection
from ebbing.store.vocabulary import EXPIRY


def mirror_files(context: Context, _advance: Advance) -> dict[str, int]:
    """Level the mirror folder."""
    return {"mirrored": mirror.sync(context)}


def destroy_expired(context: Context, _advance: Advance) -> dict[str, int]:
    """Forget what has passed an expiry that counts on main."""

    def expired(connection: Connection) -> list[str]:
        now, user = clock.to_micros(clock.now()), context.caller.user
        marks = marks_of_type(connection, EXPIRY).items()
        due = (id for id, time in marks if time is not None and time <= now)
        return [id for id in due if records.owner_of(connection, id) == user]

    return {"expired": len(destroy(context.calling_as(branch=None), "expire", expired))}


def fill_in_vectors(context: Context, _advance: Advance) -> dict[str, int]:
    """Embed all that was stored while there was no model."""
    with context.read() as (connection, _):
        waiting = counts.awaiting_vectors(connection, context.caller.user)
    if waiting and context.embedder() is None:
        raise ModelError("no embedder")
    while writer.fill_in_vectors(context):
        pass
    return {"embedded": waiting}


def tidy(context: Context, _advance: Advance) -> dict[str, int]:
    """Keep the usage database and the write-ahead log small."""
    context.engine.usage.prune()
    context.engine.uses.prune()
    context.engine.database.empty_log(patient=False)
    return {}
