"""Laying merged cells out on a grid, so that each value stands in its own column."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ebbing.sources.formats.tables import Row

_WIDEST = 200  # columns that a merged cell may reach to


class Cell(NamedTuple):
    """A cell as it is written. Some formats state its height, others that it `continues` one."""

    text: str
    width: int = 1
    height: int = 1
    is_header: bool = False
    continues: bool = False


def laid_out(rows: Iterable[tuple[int, Sequence[Cell]]]) -> Iterator[Row]:
    """Yield numbered rows. A tall cell is in each of its rows, a wide header over each column."""
    above: dict[int, Cell] = {}
    for number, cells in rows:
        grid = {n: c._replace(height=c.height - 1) for n, c in above.items() if c.height > 1}
        column = 0
        for cell in cells:
            while column in grid:
                column += _width(grid[column], column)
            grid[column] = above.get(column, cell) if cell.continues else cell
        above = grid
        yield _row(number, grid)


def _width(cell: Cell, column: int) -> int:
    return max(min(cell.width, _WIDEST - column), 1)


def _row(number: int, grid: dict[int, Cell]) -> Row:
    # A header's corner may be an empty plain cell. One wide cell alone is a title.
    is_header = all(cell.is_header or not (n or cell.text) for n, cell in grid.items())
    is_header &= len(grid) > 1 or all(cell.width == 1 for cell in grid.values())
    texts, labels = list[str](), []
    for column, cell in sorted(grid.items()):
        texts += [""] * (column - len(texts))
        texts += [cell.text] * (_width(cell, column) if is_header else 1)
        labels += [column] * cell.is_header
    return Row(number, texts, is_header, labels)
