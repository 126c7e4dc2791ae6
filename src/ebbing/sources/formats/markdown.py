"""Markdown, as it is written: headings, paragraphs, lists, code and the rows of tables."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from ebbing.sources.formats.base import Block, File, paragraphs
from ebbing.sources.formats.tables import rows_with_header

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---[ \t]*\n", re.DOTALL)


def read(file: File) -> Iterator[Block]:
    """Yield each outermost block."""
    text = file.text()
    if front := _FRONT_MATTER.match(text):
        yield from paragraphs(front[0])
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines, done = text.split("\n"), 0
    for token in MarkdownIt().enable("table").disable("inline").parse(text):
        if token.level or not token.map:
            continue
        first, stop = token.map
        yield from paragraphs("\n".join(lines[done:first]), done + 1)  # links' definitions
        own, done = lines[first:stop], stop
        if token.type == "table_open":
            rows = ((first + 1 + n, _cells(line)) for n, line in enumerate(own) if n != 1)
            yield from rows_with_header(rows, unit="line")
        elif token.type != "hr":
            level = int(token.tag[1]) if token.type == "heading_open" else 0
            yield Block("\n".join(own).rstrip(), number=first + 1, level=level)
    yield from paragraphs("\n".join(lines[done:]), done + 1)


def _cells(line: str) -> list[str]:
    return re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
