"""LaTeX, as it is written: sections and paragraphs, without the preamble's set-up."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ebbing.sources.formats.base import Block, File, paragraphs

_LEVELS = ("part", "chapter", "section", "subsection", "subsubsection")
_OPTION = r"\[[^\]\n]*+\]"
_WITHIN = r"[^{}\n]*+"
for _ in range(5):  # braces within braces
    _WITHIN = rf"(?:[^{{}}\n]++|\{{{_WITHIN}\}})*+"
_HEADING = re.compile(
    rf"^[ \t]*+\\({'|'.join(_LEVELS)})\*?(?:{_OPTION})?\{{({_WITHIN})\}}", re.MULTILINE
)
_SET_UP = re.compile(
    r"^[ \t]*+\\(?:documentclass|usepackage|(?:re)?newcommand|maketitle|(?:begin|end)\{document\})"
    rf"\*?(?:{_OPTION}|\{{{_WITHIN}\}})*+[ \t]*+(?=%|$)",
    re.MULTILINE,
)


def read(file: File) -> Iterator[Block]:
    """Yield headings and paragraphs."""
    text, line, done = _SET_UP.sub("", file.text()), 1, 0
    for heading in _HEADING.finditer(text):
        yield from _prose(text[done : heading.start()], line)
        line += text.count("\n", done, heading.start())
        yield Block(heading[2], number=line, level=_LEVELS.index(heading[1]) + 1)
        done = heading.end()
    yield from _prose(text[done:], line)


def _prose(text: str, line: int) -> Iterator[Block]:
    for block in paragraphs(text, line):
        yield replace(block, is_loose=block.text.lstrip().startswith(("\\", "%")))
