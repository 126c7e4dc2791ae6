"""Cutting a text into the parts that each get a vector."""

import re
from itertools import pairwise

from ebbing.text.languages import TABLES, language_of, signs

Span = tuple[int, int]

_STOPS = "\u3002\uff01\uff1f\u0964\u0965\u061f"  # of Chinese, Japanese, Hindi and Arabic
CLOSERS = "\u300d\u300f\uff09\u3011\u300b\u3009\u201d\u2019"  # brackets and quotation marks
# After such a stop and what it closes, unless Japanese goes on to say who said it.
OTHER_STOPS = (
    rf"(?:(?<=[{_STOPS}])|(?:(?<=[{_STOPS}][{CLOSERS}])|(?<=[{_STOPS}][{CLOSERS}]{{2}}))(?!と|って))"
    rf"(?![{_STOPS}{CLOSERS}])\s*"
)
# The space that ends a Thai sentence.
OTHER_STOPS += r"|(?<=[\u0e00-\u0e7f]{8}) +(?=[\u0e00-\u0e7f]{8})"
PASSAGE_BYTES = 700
_SHORT_TEXT, _SHORTEST_PART, _SHORTEST_LAST = 1_000, 60, 40  # characters
_SENTENCE_END = re.compile(rf"[.!?]\s+|\n+|{OTHER_STOPS}")
# From the best place to cut to the worst: a paragraph, a line, a sentence, a word.
_BREAKS = tuple(map(re.compile, (r"\n\s*\n", r"\n", rf"[.!?;]\s+|{OTHER_STOPS}", r"\s+", r"\W")))
_INNER_STOPS = {
    code: re.compile(rf"(?<![\w.])(?:{'|'.join(own)})\.(?= )", re.IGNORECASE)
    for code, table in TABLES.items()
    if (own := [*table.get("abbreviations", "").split(), *filter(None, [table.get("ordinal")])])
}


def parts(text: str) -> list[Span]:
    """Return spans that cover the text: its sentences if it is short, else its passages.

    A remark made in passing drowns in the vector of a whole message. A long text would cost too
    many vectors by the sentence.
    """
    if len(text) > _SHORT_TEXT:
        return passages(text)
    cuts = [0]
    for match in _SENTENCE_END.finditer(without_inner_stops(text)):
        if match.end() - cuts[-1] >= _SHORTEST_PART and len(text) - match.end() >= _SHORTEST_LAST:
            cuts.append(match.end())
    return [
        (start + first, start + last)
        for start, stop in pairwise([*cuts, len(text)])
        for first, last in passages(text[start:stop])
    ]


def without_inner_stops(text: str) -> str:
    """Blank the full stops of another language's abbreviations and ordinals, as in "am 3. März"."""
    for code in _written_in(text) if ". " in text else ():
        if code in _INNER_STOPS:
            text = _INNER_STOPS[code].sub(lambda match: match[0].replace(".", " "), text)
    return text


def _written_in(text: str) -> list[str]:
    """A text's language or, if it has no word of English either, those that its letters suggest."""
    if (language := language_of(text)) != "en":
        return [language]
    return [
        code
        for code, found in ({} if text.isascii() else signs(text)).items()
        if not found.english and not set(TABLES[code].get("letters", "")).isdisjoint(text)
    ]


def passages(text: str, size: int = PASSAGE_BYTES) -> list[Span]:
    """Return spans that cover the text without gap or overlap, each within `size` bytes.

    Bytes follow a model's tokens across scripts better than characters do.
    """
    spans: list[Span] = []
    start = 0
    while True:
        window = clip(text[start : start + size], size)
        if start + len(window) == len(text):
            return [*spans, (start, len(text))]
        stop = start + _last_break(window)
        spans.append((start, stop))
        start = stop


def clip(text: str, size: int) -> str:
    """Return the longest start of a text that fits in `size` bytes of UTF-8."""
    return text.encode()[:size].decode(errors="ignore")


def _last_break(window: str) -> int:
    for pattern in _BREAKS:
        if found := list(pattern.finditer(window, len(window) // 2)):
            return found[-1].end()
    return len(window)


def excerpt(text: str, span: Span, size: int) -> str:
    """Return a text whole if it fits in `size` bytes, else from its span on, with … at each cut."""
    if len(text) <= size and len(text.encode()) <= size:
        return text
    start, stop = span
    if stop - start < size // 2 or len(text[start:stop].encode()) > size:
        stop = start + passages(text[start : start + size + 1], size)[0][1]
    return f"{'… ' * (start > 0)}{text[start:stop].strip()}{' …' * (stop < len(text))}"
