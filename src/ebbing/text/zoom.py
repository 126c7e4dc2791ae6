"""A text at four levels of detail. Every level is its own words, and the last is all of them."""

import re
from typing import Literal

from ebbing.text.chunks import Span, excerpt
from ebbing.text.terms import is_function_word, terms

Zoom = Literal["orbital", "medium", "detailed", "full"]
_BYTES = {"orbital": 44, "medium": 160, "detailed": 400}


def zoomed(text: str, span: Span, cue: str, level: Zoom) -> str:
    """Return about 10, 40 or 100 tokens from where a text matched a cue, or all of it."""
    if level == "full" or len(text.encode()) <= _BYTES[level]:
        return text
    wanted, size = set(terms(cue)), _BYTES[level]
    words = list(re.compile(r"\S+").finditer(text, *span))[:200]
    worth = [(not is_function_word(w[0])) * (1 + 2 * bool(wanted & {*terms(w[0])})) for w in words]

    def window(first: int) -> tuple[int, int]:
        own = zip(words[first:], worth[first:], strict=True)
        return sum(n for word, n in own if word.end() - words[first].start() <= size), -first

    best = max(range(len(words)), key=window, default=0)
    start = words[best].start() if best else span[0]
    shown = excerpt(text, (start, start), size)
    stop = max((word.end() for word in words[best:] if word.end() - start <= size), default=start)
    # To end with a sentence reads better, unless that cuts off the words that were asked for.
    is_whole = wanted.intersection(terms(text[start:stop])) <= set(terms(shown))
    return shown if is_whole else excerpt(text, (start, stop), size)
