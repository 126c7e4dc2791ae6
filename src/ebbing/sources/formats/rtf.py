"""Rich Text Format, by paragraphs and the rows of tables, with its footnotes at the end."""

import re
from collections.abc import Iterator
from itertools import groupby

from striprtf.striprtf import rtf_to_text

from ebbing.sources.formats.base import Block, File, UnreadableError
from ebbing.sources.formats.tables import Row, rows_with_header

_GROUP_EDGE = re.compile(r"(?P<note>\{(?:\\\*)?\\footnote\b)|\\.|[{}]", re.DOTALL)


def read(file: File) -> Iterator[Block]:
    """Yield each paragraph."""
    markup = file.text()
    if not markup.lstrip().startswith("{\\rtf"):
        raise UnreadableError("It is damaged, or is no RTF file. Save it anew.")
    text = rtf_to_text(_notes_last(markup), errors="replace")  # type: ignore[no-untyped-call]
    for is_table, lines in groupby(text.split("\n"), lambda line: line.endswith("|")):
        if is_table:  # the library ends each cell with a bar
            yield from rows_with_header(Row(0, line.split("|")) for line in lines)
        else:
            yield from (Block(line.strip(), is_loose=True) for line in lines)


def _notes_last(markup: str) -> str:
    """Copy each footnote to the end as a paragraph, since the library passes over them."""
    notes, depth, start = [], 0, 0
    for edge in _GROUP_EDGE.finditer(markup) if "\\footnote" in markup else ():
        if depth:
            depth += (edge[0][0] == "{") - (edge[0] == "}")
            notes += [] if depth else ["\\par{" + markup[start : edge.end()]]
        elif edge["note"]:
            depth, start = 1, edge.end()
    body, brace, rest = markup.rpartition("}")
    return body + "".join(notes) + brace + rest
