"""How long ago something was, in words."""

from datetime import datetime

from ebbing.text.plurals import counted

_UNITS = (
    ("year", 365 * 86_400, 2),
    ("month", 30 * 86_400, 2),
    ("week", 7 * 86_400, 2),
    ("day", 86_400, 1),
    ("hour", 3_600, 1),
    ("minute", 60, 1),
)


def age(at: datetime, now: datetime) -> str:
    """Return, say, "3 days ago"; for a time that is still to come, its date."""
    seconds = (now - at).total_seconds()
    if seconds < -60:
        return f"on {at.date().isoformat()}"
    for unit, length, least in _UNITS:
        if (count := int(seconds // length)) >= least:
            return f"{counted(count, unit)} ago"
    return "just now"
