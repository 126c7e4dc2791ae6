"""Times to come, as people write them: "tomorrow", "friday", "in 3 days", "12h"."""

import re
from datetime import date, datetime, timedelta

from ebbing.text.dates import WEEKDAYS

_SPAN = re.compile(
    r"(?:in )?(\d{1,5}|an?) ?(min(?:ute)?|h(?:our)?|d(?:ay)?|w(?:eek)?|month|year)s?"
)
_MINUTES = {"mi": 1, "h": 60, "d": 1_440, "w": 10_080, "mo": 43_200, "y": 525_600}
_DAYS_AHEAD = {"today": 0, "tonight": 0, "tomorrow": 1, "next week": 7, "next month": 30}


def time_ahead(phrase: str, now: datetime) -> datetime | date | None:
    """Return the time or day that a phrase means, looking forward. None if it is no such phrase."""
    phrase = " ".join(phrase.lower().split())
    if match := _SPAN.fullmatch(phrase):
        minutes = next(each for unit, each in _MINUTES.items() if match[2].startswith(unit))
        minutes *= int(match[1]) if match[1].isdigit() else 1
        return now + timedelta(minutes=min(minutes, 1_000 * _MINUTES["y"]))
    if phrase in _DAYS_AHEAD:
        return now.date() + timedelta(_DAYS_AHEAD[phrase])
    day = re.sub(r"^(?:on|by|this|next) ", "", phrase)
    if day in WEEKDAYS:
        ahead = (WEEKDAYS.index(day) - now.weekday()) % 7
        return now.date() + timedelta(ahead or 7 * phrase.startswith("next"))
    return None
