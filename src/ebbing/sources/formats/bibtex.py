"""BibTeX, an entry at a time."""

import re
from collections.abc import Iterator

from ebbing.sources.formats.base import Block, File


def read(file: File) -> Iterator[Block]:
    """Yield each entry as it is written."""
    line = 1
    for entry in re.split(r"(?m)^(?=[ \t]*@\w+[ \t]*[{(])", file.text()):
        yield Block(entry.rstrip(), number=line)
        line += entry.count("\n")
