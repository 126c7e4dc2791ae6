"""Excel workbooks, row by row. A formula gives the value that was last saved."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any

from openpyxl import load_workbook

from ebbing.sources.formats import xml
from ebbing.sources.formats.base import Block, File
from ebbing.sources.formats.tables import Row, rows_with_header

warnings.filterwarnings("ignore", module="openpyxl")  # of styles and features that hold no text
_COMMENTS = re.compile(r"xl/(?:comments/)?comments?\d*\.xml")


def read(file: File) -> Iterator[Block]:
    """Yield each sheet's rows with their header, then the comments."""
    with (
        file.archive() as archive,
        file.path.open("rb") as opened,
        closing(load_workbook(opened, read_only=True, data_only=True)) as workbook,
    ):
        sheets: list[Any] = workbook.worksheets
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = (_row(number, cells) for number, cells in enumerate(sheet.iter_rows(), 1))
            yield from rows_with_header(rows, part=f"sheet {sheet.title}")
        for name in sorted(filter(_COMMENTS.fullmatch, archive.namelist())):
            for comment in xml.parse(archive.read(name)).iter("{*}comment"):
                text = "".join(each.text or "" for each in comment.iter("{*}t"))
                yield Block(text.strip(), f"comment on {comment.get('ref')}")


def _row(number: int, cells: Sequence[Any]) -> Row:
    is_bold = all(cell.font and cell.font.b for cell in cells if cell.value is not None)
    return Row(number, [_text(cell) for cell in cells], is_bold=is_bold)


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, float):
        return f"{value * 100:.12g}%" if "%" in (cell.number_format or "") else f"{value:.15g}"
    return "" if value is None else str(value)
