"""Jupyter notebooks: what was written in the cells, without their output."""

import json
from collections.abc import Iterator
from dataclasses import replace

from ebbing.sources.formats import markdown
from ebbing.sources.formats.base import Block, File


def read(file: File) -> Iterator[Block]:
    """Yield each cell's blocks."""
    for number, cell in enumerate(json.loads(file.text(), strict=False)["cells"], 1):
        source = "".join(cell.get("source", ""))
        is_prose = cell.get("cell_type") == "markdown"
        for block in markdown.blocks(source) if is_prose else [Block(source.rstrip())]:
            yield replace(block, part=f"cell {number}", number=0)
