"""Source code and settings in any language, cut where its indentation returns to the margin."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ebbing.sources.formats.base import Block, File, NotReadError
from ebbing.sources.formats.jsonl import unescaped

_LONGEST = 1_800  # characters; a longer definition is cut into those within it
_DEEPEST = 4
_GOES_ON = re.compile(r"[})\]{]|(?:end|else|elif|except|finally|catch|fi|done|esac)\b")
_LEADS_IN = re.compile(r"[@#*]|/[/*]|--|\[")  # a comment, a decorator or an attribute
_MINIFIED, _PROSE = 2_000, 12  # characters in the average line; at most between spaces


def read(file: File) -> Iterator[Block]:
    """Yield each definition with the comments above it."""
    is_json = file.path.suffix.lower() == ".json"
    text = unescaped(file.text()) if is_json else file.text()
    lines = text.split("\n")
    is_dense = len(text) > max(_MINIFIED * len(lines), _PROSE * text.count(" "), 100_000)
    if is_dense and not is_json:
        raise NotReadError("It is minified.")
    return _definitions(lines, 0, len(lines), -1, _DEEPEST)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _definitions(lines: list[str], start: int, stop: int, outer: int, left: int) -> Iterator[Block]:
    filled = [number for number in range(start, stop) if lines[number].strip()]
    margin = min((own for n in filled if (own := _indent(lines[n])) > outer), default=outer)
    cuts = filled[:1] + [
        number for above, number in pairwise(filled) if _begins(lines, above, number, margin)
    ]
    for first, end in pairwise([*cuts, stop]):
        text = "\n".join(lines[first:end]).rstrip()
        if len(text) > _LONGEST and left and margin > outer:
            yield from _definitions(lines, first, end, margin, left - 1)
        else:
            has_body = any(_indent(line) > margin for line in text.split("\n") if line.strip())
            yield Block(text, number=first + 1, is_loose=not has_body or left < _DEEPEST - 1)


def _begins(lines: list[str], above: int, number: int, margin: int) -> bool:
    line, before = lines[number], lines[above]
    if _indent(line) != margin or _GOES_ON.match(line.lstrip()):
        return False
    if number - above > 1:
        return True
    ends_a_body = _indent(before) > margin or before.strip() in ("}", "};", "end")
    return ends_a_body and not _LEADS_IN.match(before.lstrip())
