"""A count with its noun."""

import re


def counted(count: int, noun: str) -> str:
    """Return "1 record" or "1,200 records"."""
    plural = re.sub(r"(?<![aeiou])y$", "ie", noun) + "s"
    return f"{count:,} {noun if count == 1 else plural}"
