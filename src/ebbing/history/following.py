"""Following the store's activity as it happens, in whichever process."""

import time
from collections.abc import Iterator

from ebbing.core.log import Effect
from ebbing.engine.context import Context
from ebbing.history.effects import Effects
from ebbing.recall.scope import Scope, in_reach, passing
from ebbing.store import records
from ebbing.store.database import column, value

_PAUSE = 0.3  # seconds
_LATER = """SELECT seq FROM changes WHERE seq > ? AND user = ?
            AND seq NOT IN (SELECT change FROM hidden WHERE branch = branch())"""


def latest_change(context: Context) -> int:
    """Return the place in the log from which to follow."""
    with context.read() as (connection, _):
        return int(value(connection, "SELECT max(seq) FROM changes") or 0)


def follow(context: Context, scope: Scope, seq: int) -> Iterator[Effect]:
    """Yield, without end, what is done to the records in scope after a change."""
    caller = context.caller
    everywhere = context.calling_as(project=None, folder=None)
    while True:
        time.sleep(_PAUSE)
        with context.read_indexed() as (connection, snapshot):
            seqs = column(connection, _LATER, seq, caller.user)
            if not seqs:
                continue
            seq, effects = max(seqs), Effects(everywhere, connection).first(seqs, -1)
            seen = in_reach(snapshot, caller, scope, hidden_too=True)
            wanted = set(snapshot.row[passing(connection, snapshot, caller, scope, seen)].tolist())
            rows = records.rows_of(connection, (each.record.id for each in effects))
        yield from (each for each in effects if rows[each.record.id] in wanted)
