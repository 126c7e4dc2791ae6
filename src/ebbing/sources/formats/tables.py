"""The rows of a table in any format, each with the header that says what its cells mean."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile, zip_longest
from typing import NamedTuple

from ebbing.sources.formats import headers
from ebbing.sources.formats.base import Block
from ebbing.text.secrets import conceal_fields

_LOOKED_AT, _MOST_TITLES = 30, 10  # rows
_WIDE = 0.6  # of the widest row


class Row(NamedTuple):
    """A row, with what its format says of it."""

    number: int
    cells: Sequence[str]
    is_header: bool = False
    labels: Sequence[int] = ()  # the cells that name the one after them
    is_bold: bool = False
    follows_gap: bool = False


def rows_with_header(
    rows: Iterable[Row], *, part: str = "", unit: str = "row", guess: bool = True
) -> Iterator[Block]:
    """Yield "name: Ana; city: Porto" for each row. A title above the header stays as it is.

    With `guess`, a header is looked for at the top and after each empty row.
    """
    names, unused, header, titles = list[str](), dict[str, None](), Row(0, ()), 0
    above = header
    for row, ahead in _with_those_ahead(_filled(rows)):
        if guess and row.follows_gap and (place := _header([row, *ahead], names)) is not None:
            titles = place + 1
        is_title, titles = titles > 1, titles - 1
        if row.is_header or titles == 0:
            if row.is_header and above.is_header:
                names = _stacked(names, row.cells)
            else:
                yield Block("; ".join(unused), part, header.number, unit)
                names, header = list(row.cells), row
            unused = dict.fromkeys(filter(None, names))
        elif is_title:
            yield Block(_text(_fields(row, ())), part, row.number, unit, is_loose=True)
        else:
            fields = _fields(row, names)
            for name, _ in fields:
                unused.pop(name, None)
            yield Block(_text(fields), part, row.number, unit)
        above = row
    yield Block("; ".join(unused), part, header.number, unit)


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    follows_gap = True
    for row in rows:
        cells = [" ".join(cell.split()) for cell in row.cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield row._replace(cells=cells, follows_gap=follows_gap)
        follows_gap = not cells


def _with_those_ahead(rows: Iterator[Row]) -> Iterator[tuple[Row, deque[Row]]]:
    ahead = deque(islice(rows, _LOOKED_AT))
    while ahead:
        ahead.extend(islice(rows, 1))
        yield ahead.popleft(), ahead


def _header(rows: Sequence[Row], names: Sequence[str]) -> int | None:
    """Which of the rows before the next gap is a header. Only a clear one ends a table."""
    own = [rows[0], *takewhile(lambda row: not row.follows_gap, rows[1:])]
    if names and len(own) == 1:
        return None
    widths = [sum(map(bool, row.cells)) for row in (own if len(own) > 1 else rows)]
    best, needed = None, headers.CLEAR if names else 0.5
    for place, row in enumerate(own[:_MOST_TITLES]):
        if widths[place] <= _WIDE * max(widths) or (names and widths[place] < 2):
            continue
        if names and headers.has_numbers(row.cells):
            break
        below = own[place + 1 :] if len(own) > 1 else rows[1:]
        is_bold = row.is_bold and not any(each.is_bold for each in below[:1])
        score = headers.evidence(row.cells, [each.cells for each in below]) + 2 * is_bold
        if score >= needed:
            best, needed = place, score + 0.5
        needed = max(needed, headers.CLEAR)
        if names or (best is not None and needed > headers.CLEAR + widths[place] / 2):
            break
    return best


def _stacked(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """A header of two rows: "2030" above "Q1" is "2030 Q1"."""
    pairs = zip_longest(upper, lower, fillvalue="")
    return [one if one.endswith(other) else f"{one} {other}".strip() for one, other in pairs]


def _fields(row: Row, names: Sequence[str]) -> list[tuple[str, str]]:
    cells = list(row.cells)
    if not names:
        labels = {n + 1: cells[n] for n in row.labels if any(cells[n + 1 : n + 2])}
        names = [labels.get(n, "").rstrip(":") for n in range(len(cells))]
        cells = ["" if n + 1 in labels else cell for n, cell in enumerate(cells)]
    fields = conceal_fields(list(zip_longest(names[: len(cells)], cells, fillvalue="")))
    return [(name, cell) for name, cell in fields if cell]


def _text(fields: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in fields)
