"""Excel workbooks, row by row. A formula gives the value that was last saved."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

from openpyxl import load_workbook

from ebbing.sources.formats.base import Block, File
from ebbing.sources.formats.tables import rows_with_header

warnings.filterwarnings("ignore", module="openpyxl")  # of styles and features that hold no text


def read(file: File) -> Iterator[Block]:
    """Yield each sheet's rows with their header."""
    file.archive().close()
    with (
        file.path.open("rb") as opened,
        closing(load_workbook(opened, read_only=True, data_only=True)) as workbook,
    ):
        sheets: list[Any] = workbook.worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = ([_text(cell) for cell in row] for row in sheet.iter_rows())
            yield from rows_with_header(enumerate(rows, 1), part=f"sheet {sheet.title}")


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, float):
        return f"{value * 100:.12g}%" if "%" in (cell.number_format or "") else f"{value:.15g}"
    return "" if value is None else str(value)
