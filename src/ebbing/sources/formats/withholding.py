"""Scrubbing a file's blocks, where a private span or a key may run over several."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ebbing.sources.formats.base import Block
from ebbing.text.frame import remove_packs
from ebbing.text.scrub import PRIVATE_MARK, PRIVATE_TAG, well_formed
from ebbing.text.secrets import continues_key, leaves_key_open, remove_secrets

_CODE = re.compile(
    r"^[ \t>]*+(`{3,}+|~{3,}+)[^\n`]*+\n(?s:.*?)^[ \t>]*+\1"  # a fence
    r"|(?<!`)(`++)[^\n]{1,500}?(?<!`)\2(?!`)",
    re.MULTILINE,
)
_BASE64 = re.compile(
    r"(?P<stated>(?<=;base64,)[\w+/=%]{16,}+)"
    r"|(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{60,}+(?:(?:\s++|\\n)[A-Za-z0-9+/]{60,}+)*+"
    r"(?:\s*+[A-Za-z0-9+/]*+=+)?",
    re.ASCII,
)
_DATA_MARK, _SHORTEST_DATA = "[data removed]", 300  # characters


class _Place(NamedTuple):
    block: int
    offset: int


def scrubbed(blocks: Sequence[Block]) -> Iterator[Block]:
    """Yield blocks without private spans, Ebbing's own packs, secrets and encoded data."""
    for block in _with_whole_keys(_public(blocks)):
        text = remove_secrets(remove_packs(well_formed(block.text)))
        yield replace(block, text=_BASE64.sub(_without_data, text))


def unclosed_at(blocks: Sequence[Block]) -> str | None:
    """Say where a private span begins that never ends, and so takes the rest of the file."""
    spans = _private_spans(blocks)
    if not spans or spans[-1][1].block < len(blocks):
        return None
    start = spans[-1][0]
    block = blocks[start.block]
    line = block.number + block.text.count("\n", 0, start.offset)
    place = ", ".join(filter(None, (block.part, f"{block.unit} {line}" * bool(block.number))))
    return place or f"paragraph {start.block + 1}"


def _private_spans(blocks: Sequence[Block]) -> list[tuple[_Place, _Place]]:
    """The outermost ones, in order. A tag in code that is never closed is only a mention."""
    spans, opened = list[tuple[_Place, _Place]](), list[tuple[_Place, bool]]()
    for number, block in enumerate(blocks):
        tags = list(PRIVATE_TAG.finditer(block.text))
        prose = _CODE.sub(lambda code: " " * len(code[0]), block.text) if tags else ""
        for tag in tags:
            if not tag[1]:
                opened.append((_Place(number, tag.start()), prose[tag.start()] == "<"))
            elif opened:
                spans.append((opened.pop()[0], _Place(number, tag.end())))
    spans += [(start, _Place(len(blocks), 0)) for start, is_meant in opened if is_meant]
    outermost: list[tuple[_Place, _Place]] = []
    for span in sorted(spans):
        if not outermost or span[0] >= outermost[-1][1]:
            outermost.append(span)
    return outermost


def _public(blocks: Sequence[Block]) -> Iterator[Block]:
    cuts = defaultdict[int, list[tuple[int, int, str]]](list)
    for start, stop in _private_spans(blocks):
        for number in range(start.block, min(stop.block + 1, len(blocks))):
            first, mark = (start.offset, PRIVATE_MARK) if number == start.block else (0, "")
            last = stop.offset if number == stop.block else len(blocks[number].text)
            cuts[number].append((first, last, mark))
    for number, block in enumerate(blocks):
        kept, resume = [], 0
        for first, last, mark in cuts.get(number, ()):
            kept += [block.text[resume:first], mark]
            resume = last
        if (text := "".join(kept) + block.text[resume:]).strip():
            yield replace(block, text=text) if kept else block


def _with_whole_keys(blocks: Iterable[Block]) -> Iterator[Block]:
    held, is_open = list[Block](), False
    for block in blocks:
        if held and not (is_open and continues_key(block.text)):
            yield _joined(held)
            held, is_open = [], False
        held.append(block)
        is_open = leaves_key_open(block.text, was_open=is_open)
    if held:
        yield _joined(held)


def _joined(blocks: Sequence[Block]) -> Block:
    return replace(blocks[0], text="\n\n".join(each.text for each in blocks))


def _without_data(match: re.Match[str]) -> str:
    """Hashes and gene sequences have letters of one case, and paths have more slashes."""
    run = match[0]
    is_mixed = run not in (run.lower(), run.upper()) and re.search(r"\d", run)
    is_data = len(run) >= _SHORTEST_DATA and is_mixed and run.count("/") < len(run) / 15
    return _DATA_MARK if match["stated"] or is_data else run
