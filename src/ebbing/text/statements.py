"""The sentences of a text that assert something, and so can be replaced or contradicted."""

import re

from ebbing.text.chunks import CLOSERS, OTHER_STOPS, Span, without_inner_stops
from ebbing.text.terms import count_telling, terms

_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_BOUNDARY = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|vs)\.)(?<!\b(?:Mrs|e\.g|i\.e)\.)"
    rf"(?<=[.!?])[\"'”)]?\s+|\s*\n\s*|{OTHER_STOPS}"
)
_ASKING = (
    r"(?:how|what|which|where|when|why|who|any|can|could|would|will|should|shall|do|does|did"
    r"|is|are|was|were|am|has|have)\b"
)
_LEAD_IN = re.compile(
    rf"(?i)(?!{_ASKING})"
    rf"(\S+(?: \S+){{3,}}?)(?:[,;:]| ?[\u2013\u2014]| -) ?(?:(?:so|and|but) )?{_ASKING}"
    r"\S*(?: \S+){3}"  # more than "is that right?"
)
_SUPPOSING = re.compile(
    r"(?i)\b(?:if|suppos\w+|assum\w+|(?:let\W?s|let us) say|imagine|pretend\w*|hypothetical\w*"
    r"|in (?:case|theory|the event)|unless|maybe|perhaps|whether|might|would|were to)\b"
    r"|^(?:\w+,? )?(?:say|once|before|after|when\w*|until|as soon as|provided)\b"
)
_LONGEST = 400  # characters; beyond it, a line is a paste
_FEWEST_ALONE = 3  # telling terms


def sentences(text: str) -> list[Span]:
    """Return the spans of a text's sentences, outside its blocks of code."""
    prose = without_inner_stops(_CODE.sub(lambda match: "\n" * len(match[0]), text))
    edges = [0, *(edge for match in _BOUNDARY.finditer(prose) for edge in match.span()), len(text)]
    return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def is_question(sentence: str) -> bool:
    """Tell whether a sentence ends as a question does."""
    return sentence.rstrip(f"\"') !{CLOSERS}").endswith(("?", "\uff1f"))


def is_prose(sentence: str) -> bool:
    """Tell whether a line is mostly plain words, unlike code, a log or a table."""
    pieces = sentence.split()
    plain = sum(piece.strip(".,:!\"'").replace("'", "").isalpha() for piece in pieces)
    return 2 * plain >= len(pieces) and not sentence.endswith(("{", "}", ";", "(", "[", ","))


def _told(text: str, span: Span) -> Span:
    """Of a question, what it tells before it asks, if anything."""
    if span[1] - span[0] > _LONGEST or not is_question(text[slice(*span)]):
        return span
    lead_in = _LEAD_IN.match(text, *span)
    return lead_in.span(1) if lead_in and not _SUPPOSING.search(lead_in[1]) else span


def statements(text: str) -> list[Span]:
    """Return the sentences that are no questions and have words of their own.

    "Thanks, Mel!" among other sentences is none; "I smoke." by itself is one. So is the first half
    of "We moved to Buildkite, so how do I cache builds?".
    """
    spans = [_told(text, span) for span in sentences(text)]
    fewest = 1 if len(spans) <= 2 else _FEWEST_ALONE - 1
    return [
        (start, stop)
        for start, stop in spans
        if stop - start <= _LONGEST
        and not is_question(text[start:stop])
        and count_telling(terms(text[start:stop])) >= fewest
    ]
