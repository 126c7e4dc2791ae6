"""PowerPoint presentations, slide by slide, with the speaker's notes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from pptx import Presentation

from ebbing.sources.formats.base import Block, File
from ebbing.sources.formats.grids import Cell, laid_out
from ebbing.sources.formats.tables import Row, rows_with_header


def read(file: File) -> Iterator[Block]:
    """Yield each slide's title, shapes and notes."""
    file.archive().close()
    for number, slide in enumerate(Presentation(str(file.path)).slides, 1):
        part, title = f"slide {number}", slide.shapes.title
        if title is not None and title.has_text_frame:
            yield Block(_text(title.text_frame), part, level=1)
        yield from _shapes((shape for shape in slide.shapes if shape != title), part)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
            yield Block(_text(notes), part)


def _shapes(shapes: Iterable[Any], part: str) -> Iterator[Block]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes, part)
        elif getattr(shape, "has_table", False):
            rows = laid_out((0, _cells(shape.table, n)) for n in range(len(shape.table.rows)))
            yield from rows_with_header(rows, part=part, guess=not shape.table.first_row)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart, part)
        elif shape.has_text_frame:
            yield Block(_text(shape.text_frame), part, is_loose=True)


def _cells(table: Any, number: int) -> list[Cell]:
    is_header = bool(table.first_row) and number < _header_rows(table)
    return [
        Cell(cell.text, cell.span_width, cell.span_height, is_header)
        for cell in table.rows[number].cells
        if not cell.is_spanned
    ]


def _header_rows(table: Any) -> int:
    """A wide heading has its parts named below it, if the corner beside it is as deep."""
    top = list(table.rows[0].cells)
    if len(table.rows) < 3 or all(cell.span_width == 1 for cell in top):
        return 1
    return 2 if top[0].span_height > 1 or not (top[0].text or table.cell(1, 0).text) else 1


def _chart(chart: Any, part: str) -> Iterator[Block]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield Block(_text(chart.chart_title.text_frame), part, is_loose=True)
    with suppress(ValueError, NotImplementedError):  # a kind of chart that the library lacks
        for plot in chart.plots:
            series = list(plot.series)
            columns = [["" if v is None else f"{v:.15g}" for v in each.values] for each in series]
            values = zip_longest(plot.categories, *columns, fillvalue="")
            rows = [Row(0, ["", *(each.name for each in series)], is_header=True)]
            rows += [Row(0, cells) for cells in values]
            for block in rows_with_header(rows, part=part, guess=False):
                yield replace(block, is_loose=True)


def _text(frame: Any) -> str:
    return str(frame.text).replace("\v", "\n").strip()
