"""Markdown, as it is written: headings, paragraphs, lists, code and the rows of tables."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ebbing.sources.formats.base import Block, File, paragraphs
from ebbing.sources.formats.tables import Row, rows_with_header

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---[ \t]*\n", re.DOTALL)


class _Outermost(list[Token]):
    """Keeps no token within another: those of a long list take a hundred times its size."""

    def append(self, token: Token) -> None:
        if not token.level and token.nesting >= 0:
            super().append(token)


def read(file: File) -> Iterator[Block]:
    """Yield each outermost block."""
    return blocks(file.text())


def blocks(text: str) -> Iterator[Block]:
    """Yield the outermost blocks of some Markdown, each with its line."""
    if front := _FRONT_MATTER.match(text):
        yield from paragraphs(front[0])
        text = "\n" * front[0].count("\n") + text[front.end() :]
    lines, done = text.split("\n"), 0
    parser, tokens = MarkdownIt(options_update={"maxNesting": 100}).enable("table"), _Outermost()
    parser.block.parse(text, parser, {}, tokens)
    for token in tokens:
        if not token.map:
            continue
        first, stop = token.map
        yield from paragraphs("\n".join(lines[done:first]), done + 1)  # links' definitions
        own, done = lines[first:stop], stop
        if token.type == "table_open":
            rows = (Row(first + 1 + n, _cells(line), not n) for n, line in enumerate(own) if n != 1)
            yield from rows_with_header(rows, unit="line", guess=False)
        elif token.type != "hr":
            level = int(token.tag[1]) if token.type == "heading_open" else 0
            yield Block("\n".join(own).rstrip(), number=first + 1, level=level)
    yield from paragraphs("\n".join(lines[done:]), done + 1)


def _cells(line: str) -> list[str]:
    return re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
