"""Plain text, by paragraphs."""

from collections.abc import Iterator

from ebbing.sources.formats.base import Block, File, paragraphs


def read(file: File) -> Iterator[Block]:
    """Yield each paragraph."""
    return paragraphs(file.text())
