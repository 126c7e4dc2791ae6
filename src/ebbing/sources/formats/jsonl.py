"""JSON Lines, a record at a time."""

from collections.abc import Iterator

from ebbing.sources.formats.base import Block, File


def read(file: File) -> Iterator[Block]:
    """Yield each line as it is written."""
    for number, line in enumerate(file.text().split("\n"), 1):
        yield Block(line.strip(), number=number)
