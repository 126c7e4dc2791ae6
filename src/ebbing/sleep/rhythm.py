"""The quiet window: the hours of the day in which the user is least often at work."""

from collections.abc import Sequence
from datetime import datetime, time
from typing import NamedTuple

from ebbing.core import clock
from ebbing.engine.context import Context
from ebbing.store.database import column

_SLOTS, _SHORTEST, _LONGEST = 48, 6, 16  # half-hours
_FEWEST_DAYS = 5  # of the last seven


class Window(NamedTuple):
    """Local times. It may run past midnight."""

    start: time = time(2)
    end: time = time(6)

    def holds(self, moment: datetime) -> bool:
        """Tell whether a local time lies within."""
        own = moment.time()
        return (self.start <= own) + (own < self.end) > (self.start < self.end)


def quiet_window(context: Context) -> Window:
    """Learn it from the last week's turns; with too few days of those, it is 02:00 to 06:00."""
    query = """SELECT DISTINCT at / 1800000000 * 1800000000 FROM records
               WHERE user = ? AND at > ? AND role = 'user'"""
    since = clock.to_micros(clock.now()) - 7 * clock.DAY
    with context.read() as (connection, _):
        busy = [
            clock.from_micros(at) for at in column(connection, query, context.caller.user, since)
        ]
    return _quietest(busy) if len({each.date() for each in busy}) >= _FEWEST_DAYS else Window()


def _quietest(busy: Sequence[datetime]) -> Window:
    slots = [each.hour * 2 + each.minute // 30 for each in busy]

    def load(start: int, length: int) -> tuple[float, int, int]:
        """The least busy; of those the longest; of those the furthest from any work."""
        after = [(slot - start) % _SLOTS for slot in slots]
        margin = min(min(each - length, _SLOTS - each) for each in after)
        return sum(each < length for each in after) / length, -length, -margin

    spans = ((start, n) for start in range(_SLOTS) for n in range(_SHORTEST, _LONGEST + 1))
    start, length = min(spans, key=lambda span: load(*span))
    return Window(*(time(slot % _SLOTS // 2, slot % 2 * 30) for slot in (start, start + length)))
