"""CSV and its kin, whatever the delimiter."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice

from ebbing.sources.formats.base import MOST_TEXT, Block, File
from ebbing.sources.formats.tables import Row, rows_with_header

csv.field_size_limit(max(csv.field_size_limit(), MOST_TEXT))


def read(file: File) -> Iterator[Block]:
    """Yield each row with its header, by the line on which it begins."""
    text = file.text()
    if stated := re.match(r'"?sep=(.)"?\n', text):  # as Excel reads and writes it
        return rows_with_header(_rows(text[stated.end() - 1 :], stated[1]), unit="line")
    delimiter = max("\t;|,", key=lambda each: _evenness(text[:50_000], each))
    return rows_with_header(_rows(text, delimiter), unit="line")


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines, done = text.split("\n"), 0
    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    while (start := done) < len(lines):
        reader = parse((lines[n] + "\n" for n in range(start, len(lines))), strict=True)
        try:
            for cells in reader:
                yield Row(done + 1, cells)
                done = start + reader.line_num
        except csv.Error:  # a quotation mark that is only text must not swallow the rows after it
            line, done = lines[done], done + 1
            yield Row(done, line.split(delimiter) if line.count('"') % 2 else next(parse([line])))


def _evenness(text: str, delimiter: str) -> int:
    """How many of the first rows have the commonest number of cells, if that is more than one."""
    widths = Counter(len(row.cells) for row in islice(_rows(text, delimiter), 100))
    return max((count for width, count in widths.items() if width > 1), default=0)
