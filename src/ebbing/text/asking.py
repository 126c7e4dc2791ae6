"""What the form of a cue says about the answer that it wants. It knows English best."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ebbing.text.languages import FUNCTION_WORDS, LIGHT_WORDS, TABLES
from ebbing.text.terms import is_function_word, words

_WHEN = re.compile(r"^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date|time)\b")
_OF_ASSISTANT = re.compile(
    r"\byou (?:\w+ly )?(?:\w+ed|said|told|gave|wrote|found|made|did)\b|\bdid you\b"
    r"|\byour (?:\w+ )?(?:answer|suggestion|advice|recommendation)|\bremind me\b"
)
_OF_SELF = re.compile(r"\b(?:i|my|me)\b")
_LOOKS_BACK = re.compile(r"\b(?:did|was|were|had|have|has|am|do) (?:i|we|my|our)\b|\bremind me\b")
_OF_PAST = re.compile(
    r"\b(?:previously|originally|formerly|initially|used to|use to|at first|in the past"
    r"|(?:old|previous|former|original|earlier) (?!conversation|chat|discussion|session|\w*ly\b)"
    r"(?<!how old )(?<!year old )(?<!year-old )\w+|before(?: that| this| then| it)?\W*$"
    r"|before (?:we|i|the|it) (?:mov|switch|chang|migrat))"
)
_OF_EVENTS = re.compile(r"\b(?:did|was|were)\b|\b(?:has|have)\b[^.?!]{0,60}ed\b")
_WHY = re.compile(
    r"\b(?:why|caus\w+|reasons?|how come|culprit|to blame|explains?|what went wrong"
    r"|what(?:'s| \w+)? (?:behind|led|leads?|triggere?d?|made|makes|broke|kept|stopped))\b"
)
Intent = Literal["temporal", "exploratory", "action", "default"]
_INTENTS: dict[Intent, re.Pattern[str]] = {
    "temporal": re.compile(r"\b(?:recent(?:ly)?|latest|newest|last time)\b"),
    "exploratory": re.compile(
        r"\b(?:list|all (?:the|my|our|of)|every\w*|ever|how many|overview)\b"
    ),
    "action": re.compile(r"\b(?:how (?:to|do|can|should)|fix\w*|solve|resolve|work ?around)\b"),
}
_EVENT = re.compile(
    r"\b(?:(?P<before>before|prior to|until)|after|since) "
    r"(?P<event>(?:the|our|my|we|i) [^,.?!;\n]+)"
)
_QUOTED = re.compile(r"[\"“`]([^\"“”`\n]{3,200})[\"”`]|(?<!\w)'([^'\n]{3,200})'(?!\w)")
# Several words to the index, but one thing to whoever typed it: src/app.py, ERR-4412, v2.1.
_COMPOUND = re.compile(r"(?<![\w./:-])(?=[\w./:-]*[\d./:_]\w)\w++(?:[./:-]++\w++)+")
CAMEL_CASE = re.compile(r"[a-z]{2,}+(?:[A-Z][a-z]++)+")
# parse_config, E1042, parseConfig
_CODE = re.compile(rf"\b(?:[^\W_]++(?:_[^\W_]++)+|[A-Za-z]++\d{{3,}}|{CAMEL_CASE.pattern})\b")
# Words for the conversation itself, which are no subject of it.
_TALK = re.compile(
    r"(?:talk|discuss|chat+|speak|spoke|say|said|tell|told|mention|ask|happen|work|go|went|done|cover"
    r"|decide|remind|recap|summari[sz]e|show|conversation|session|thing|anything|everything|stuff|up)"
    r"(?:e?s|e?d|ing)?",
    re.IGNORECASE,
)
_MOST_LITERALS = 4


@dataclass(frozen=True, slots=True)
class Asking:
    """How a cue asks."""

    when: bool  # it wants a time
    of_assistant: bool  # it wants what an assistant said
    of_self: bool  # it is about whoever asks
    looks_back: bool  # it asks for something known, and sets no task
    of_past: bool  # it wants what held before
    of_events: bool  # it asks what happened, which no later word changes
    why: bool  # it wants a cause
    intent: Intent
    literals: tuple[str, ...]  # wordings that it wants as they are
    event: str | None  # as in "before the migration"
    before_event: bool


def read_asking(cue: str) -> Asking:
    """Read a cue's form."""
    lowered = cue.lower()
    event = _EVENT.search(lowered)
    of_assistant = bool(_OF_ASSISTANT.search(lowered))
    quoted = [match[1] or match[2] for match in _QUOTED.finditer(cue)]
    return Asking(
        when=bool(_WHEN.search(lowered)),
        of_assistant=of_assistant,
        of_self=not of_assistant and bool(_OF_SELF.search(lowered)),
        looks_back=of_assistant or bool(_LOOKS_BACK.search(lowered)),
        of_past=bool(_OF_PAST.search(lowered)),
        of_events=bool(_OF_EVENTS.search(lowered)),
        why=bool(_WHY.search(lowered)),
        intent=next((name for name, own in _INTENTS.items() if own.search(lowered)), "default"),
        literals=tuple(dict.fromkeys(quoted + _COMPOUND.findall(cue) + _CODE.findall(cue)))[
            :_MOST_LITERALS
        ],
        event=event["event"] if event else None,
        before_event=bool(event and event["before"]),
    )


def has_no_subject(cue: str, languages: Collection[str] = ()) -> bool:
    """Tell whether a cue only asks what was said or done, as in "what did we talk about"."""
    return all(
        is_function_word(word)
        or _TALK.fullmatch(word)
        or any(_idle(code).fullmatch(word.lower()) for code in languages)
        for word in words(cue)
    )


@cache
def _idle(code: str) -> re.Pattern[str]:
    """A word that names no subject or, where no spaces part them, a run of such words."""
    idle = sorted(FUNCTION_WORDS[code] | LIGHT_WORDS[code], key=len, reverse=True)
    return re.compile(f"(?:{'|'.join(idle)}){'++' * TABLES[code].get('is_unspaced', False)}")
