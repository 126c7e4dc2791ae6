"""PowerPoint presentations, slide by slide, with the speaker's notes."""

from collections.abc import Iterable, Iterator
from typing import Any

from pptx import Presentation

from ebbing.sources.formats.base import Block, File
from ebbing.sources.formats.tables import rows_with_header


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
            rows = ((0, [cell.text for cell in row.cells]) for row in shape.table.rows)
            yield from rows_with_header(rows, part=part)
        elif shape.has_text_frame:
            yield Block(_text(shape.text_frame), part, is_loose=True)


def _text(frame: Any) -> str:
    return str(frame.text).replace("\v", "\n").strip()
