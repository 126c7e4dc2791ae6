"""JSON Lines, a record at a time."""

import json
import re
from collections.abc import Iterator

from ebbing.sources.formats.base import Block, File

_ESCAPES = re.compile(r"\\\\|((?:\\u(?!00[0-9])[0-9a-fA-F]{4})+)")


def read(file: File) -> Iterator[Block]:
    """Yield each line."""
    for number, line in enumerate(unescaped(file.text()).split("\n"), 1):
        yield Block(line.strip(), number=number)


def unescaped(text: str) -> str:
    """Return JSON with the letters for which it has escapes, so that their words are found."""
    return _ESCAPES.sub(lambda found: json.loads(f'"{found[1]}"') if found[1] else found[0], text)
