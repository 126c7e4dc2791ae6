"""What kind of thing a passage is, whatever its subject. Read once, when it is written."""

import re
from typing import NamedTuple

_SENTENCE = re.compile(r"[^.!?\n\u3002\uff01\uff1f]*+[.!?\n\u3002\uff01\uff1f]*+")
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our)\b")
_SECOND_PERSON = re.compile(r"\byour?\b")
_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|(?:last|next|this) (?:night|week\w*"
    r"|month|year|spring|summer|autumn|fall|winter)|weekend|(?:day|week|month|year)s"
    r"|(?:mon|tues?|wed(?:nes)?|thur?s?|fri|satur|sun)day|(?:19|20)\d\d|(?:jan|febr)uary|march"
    r"|april|june|july|august|(?:sept|nov|dec)ember|october"
    r"|last (?:mon|tues|wed|thu|fri|sat|sun))\b"
)
_RELATIVE_DAY = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|just|again"
    r"|(?:last|next|this) (?:night|morning|week))"
)
# A capital within a sentence that is not someone being addressed, a number, or an identifier.
_PARTICULAR = re.compile(r"(?<=[a-z] )[A-Z][A-Za-z]+\b(?![!,])|\d+|[a-z][_/][a-z]")


class Traits(NamedTuple):
    """Each from 0 to 1."""

    question: float  # the share of it that asks something
    first_person: float
    second_person: float
    time: float  # whether it says when
    particulars: float  # names, numbers and identifiers


def tells_of_a_day(text: str) -> bool:
    """Tell whether a text's meaning depends on the day on which it is said."""
    return _RELATIVE_DAY.search(text.lower()) is not None


def traits(passage: str) -> Traits:
    """Read a passage's traits. Those that rest on words know English alone."""
    lowered = passage.lower()
    asking = sum(len(s) for s in _SENTENCE.findall(passage) if s.rstrip().endswith(("?", "\uff1f")))
    return Traits(
        question=asking / max(len(passage), 1),
        first_person=min(len(_FIRST_PERSON.findall(lowered)), 3) / 3,
        second_person=min(len(_SECOND_PERSON.findall(lowered)), 2) / 2,
        time=float(_TIME.search(lowered) is not None),
        particulars=min(len(_PARTICULAR.findall(passage)), 2) / 2,
    )
