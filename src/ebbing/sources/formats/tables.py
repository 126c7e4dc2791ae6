"""The rows of a table in any format, each with the header that says what its cells mean."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from ebbing.sources.formats.base import Block

Row = tuple[int, Sequence[str]]  # its number, and its cells
_LOOKED_AT, _LONGEST_NAME = 30, 120  # rows; characters


def rows_with_header(rows: Iterable[Row], *, part: str = "", unit: str = "row") -> Iterator[Block]:
    """Yield "name: Ana; city: Porto" for each row. A title above the header stays as it is."""
    cleaned = ((number, [" ".join(cell.split()) for cell in cells]) for number, cells in rows)
    filled = (row for row in cleaned if any(row[1]))
    first = list(islice(filled, _LOOKED_AT))
    place = _header(first)
    for number, cells in first[: place or 0]:
        yield Block("; ".join(filter(None, cells)), part, number, unit, is_loose=True)
    names = [] if place is None else first[place][1]
    unused = dict.fromkeys(filter(None, names))
    for number, cells in chain(first[0 if place is None else place + 1 :], filled):
        named = [(name, cell) for name, cell in zip_longest(names, cells) if cell]
        for name, _ in named:
            unused.pop(name, None)
        text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in named)
        yield Block(text, part, number, unit)
    if unused and place is not None:
        yield Block("; ".join(unused), part, first[place][0], unit)


def _header(rows: Sequence[Row]) -> int | None:
    """The first row that is about as wide as the table, if it reads as names."""
    widths = [sum(map(bool, cells)) for _, cells in rows]
    if len(rows) < 2 or max(widths) < 2:
        return None
    place = next(n for n, width in enumerate(widths) if width > max(0.6 * max(widths), 1))
    names = [cell for cell in rows[place][1] if cell]
    is_worded = any(re.search(r"[^\W\d_]", name) for name in names)
    return place if is_worded and max(map(len, names)) <= _LONGEST_NAME else None
