"""Cutting a long text into passages that an embedding model can read whole."""

import re

Span = tuple[int, int]

PASSAGE_BYTES = 700
# From the best place to cut to the worst: a paragraph, a line, a sentence, a word.
_BREAKS = tuple(map(re.compile, (r"\n\s*\n", r"\n", r"[.!?;]\s+|[。！？]", r"\s+", r"\W")))  # noqa: RUF001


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
    """Return a text whole if it fits in `size` bytes, else its span, with … where it was cut."""
    if len(text) <= size and len(text.encode()) <= size:
        return text
    start, stop = span
    stop = start + passages(text[start:stop], size)[0][1]
    return f"{'… ' * (start > 0)}{text[start:stop].strip()}{' …' * (stop < len(text))}"
