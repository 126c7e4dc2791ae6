"""A file's blocks as passages, each of which becomes a record.

An edit should change only the passages that it touches, so where one ends depends on the text
there and not on what came before.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from zlib import crc32

from ebbing.sources.formats.base import Block
from ebbing.sources.formats.withholding import scrubbed
from ebbing.text import chunks

_SHORT, _ENOUGH = 200, 1_000  # characters
_LONGEST = 3_000  # bytes
_MANY = 1_000  # blocks; after so many, all short ones may share a passage
_MARKUP = re.compile(r"(?m)^[\W_]{3,}$|^#+|(?<=\s)#+$")
# From the best place to cut to the worst: an item or a paragraph, a line, a sentence, a word.
_BREAKS = tuple(map(re.compile, (r"\n(?=\S)", r"\n", rf"[.!?;]\s+|{chunks.OTHER_STOPS}", r"\W+")))
_AROUND = 60  # characters on each side of a break that decide its rank


@dataclass(frozen=True, slots=True)
class Passage:
    """Scrubbed text, the headings above it, and where it lies, such as "page 3"."""

    text: str
    headings: tuple[str, ...]
    location: str | None


def passages(blocks: Sequence[Block]) -> Iterator[Passage]:
    """Yield passages. A heading goes with what follows it, and is then named above the rest."""
    trail, group = dict[int, str](), list[Block]()
    for count, block in enumerate(_sized(scrubbed(blocks))):
        block = replace(block, is_loose=True) if count >= _MANY else block
        if group and not _joins(group, block):
            yield _passage(group, trail)
            trail, group = _after(group, trail) if _goes_on(group[-1], block) else {}, []
        group.append(block)
    if group:
        yield _passage(group, trail)


def _sized(blocks: Iterator[Block]) -> Iterator[Block]:
    for block in blocks:
        text, number = block.text, block.number
        if len(text.encode()) <= _LONGEST:
            yield replace(block, level=block.level * (len(text) <= 2 * _SHORT))
            continue
        for start, stop in pairwise(_cuts(text)):
            yield replace(block, text=text[start:stop].rstrip(), number=number, level=0)
            number += text.count("\n", start, stop) * bool(number)


def _cuts(text: str) -> Iterator[int]:
    """Cut at the break with the lowest hash in reach, so cuts fall in step again after an edit."""

    def rank(place: int) -> tuple[int, int]:
        return crc32(text[place - _AROUND : place + _AROUND].encode()), -place

    yield (start := 0)
    size = _LONGEST // 2
    while (stop := start + len(chunks.clip(text[start : start + size], size))) < len(text):
        found = ([m.end() for m in each.finditer(text, start + _SHORT, stop)] for each in _BREAKS)
        yield (start := min(next(filter(None, found), [stop]), key=rank))
    yield len(text)


def _goes_on(last: Block, block: Block) -> bool:
    """A slide's or a chapter's headings end with it."""
    return last.part == block.part or block.part.startswith(("page", "cell"))


def _joins(group: Sequence[Block], block: Block) -> bool:
    last, size = group[-1], sum(len(each.text) for each in group)
    if block.part != last.part or size > _ENOUGH:
        return False
    if last.level:
        return not block.level or block.level > last.level
    if block.level:
        return False
    if last.text.endswith(":") and len(last.text) < _SHORT:
        return True
    is_cut = size >= _SHORT and (len(last.text) >= _SHORT or crc32(last.text.encode()) % 3 == 0)
    return last.is_loose and block.is_loose and not is_cut


def _after(group: Sequence[Block], trail: dict[int, str]) -> dict[int, str]:
    for heading in (block for block in group if block.level):
        trail = {level: name for level, name in trail.items() if level < heading.level}
        trail[heading.level] = " ".join(_MARKUP.sub("", heading.text).split())
    return trail


def _passage(group: Sequence[Block], trail: dict[int, str]) -> Passage:
    first, last, text = group[0], group[-1], group[0].text
    for above, block in pairwise(group):
        gap = block.number - above.number - above.text.count("\n")
        text += "\n" * (2 if gap > 1 else 1) + block.text
    end = last.number + last.text.count("\n")
    numbers = f"{first.unit}s {first.number}-{end}" if end > first.number else None
    numbers = (numbers or f"{first.unit} {first.number}") if first.number else ""
    headings = tuple(name for level, name in trail.items() if level < (first.level or 99))
    return Passage(text, headings, ", ".join(filter(None, (first.part, numbers))) or None)
