"""reStructuredText, as it is written. A heading's level is the order in which its style came."""

import re
from collections.abc import Iterator

from ebbing.sources.formats.base import Block, File, paragraphs

_RULE = r"""[-=~^"'`#*+:._]{3,}+[ \t]*+"""
_HEADING = re.compile(rf"(?P<over>{_RULE}\n)?[^\w\n]*+\w.*+\n(?P<under>{_RULE})(?:\n|\Z)")


def read(file: File) -> Iterator[Block]:
    """Yield headings and paragraphs."""
    levels: dict[tuple[bool, str], int] = {}
    for block in paragraphs(file.text()):
        if heading := _HEADING.match(block.text):
            level = levels.setdefault((bool(heading["over"]), heading["under"][0]), len(levels) + 1)
            yield Block(heading[0].rstrip(), number=block.number, level=level)
            yield from paragraphs(
                block.text[heading.end() :], block.number + heading[0].count("\n")
            )
        else:
            yield block
