"""Reading `conversations.json` one conversation at a time: by itself, or within a ZIP."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from ebbing.core.errors import InputError
from ebbing.core.files import decode
from ebbing.sources.histories import Entry, Transcript

_PART = re.compile(r"(?i)(?:^|/)conversations[^/]*\.(?:json|zip)$")
_HIGHEST_RATIO, _ALWAYS_FINE = 200, 20_000_000  # of unpacked to packed; bytes
_DEEPEST = 2  # archives, one within the other


def has_field(file: Transcript, name: str) -> bool:
    """Tell whether a file is a list of conversations, and the first has a field."""
    if not (file.head.startswith(b"PK") or re.match(r"\[\s*\{", file.start)):
        return False
    with closing(each for each in conversations(file.path)) as found:
        return any(name in each for each in islice(found, 1))


def conversations(path: Path) -> Iterator[Entry]:
    """Yield each conversation."""
    import ijson

    try:
        with path.open("rb") as file:
            for part in _parts(file, path.stat().st_size, _DEEPEST):
                yield from (
                    c for c in ijson.items(part, "item", use_float=True) if isinstance(c, dict)
                )
    except (ijson.JSONError, BadZipFile, zlib.error, EOFError, UnicodeError):
        raise InputError(f"{path} is cut short or damaged. Download the export again.") from None
    except (OverflowError, RuntimeError):
        raise InputError(
            f"{path} is encrypted, or would unpack to an enormous size. Unpack it yourself."
        ) from None


def _parts(file: IO[bytes], size: int, depth_left: int) -> Iterator[IO[bytes]]:
    start = file.read(3)
    file.seek(0)
    if not start.startswith(b"PK"):
        is_plain = size > _ALWAYS_FINE and start.lstrip().startswith(b"[") and b"\0" not in start
        yield file if is_plain else io.BytesIO(decode(file.read())[0].lstrip("\ufeff").encode())
        return
    with ZipFile(file) as archive:
        for member in (each for each in archive.infolist() if _PART.search(each.filename)):
            largest = max(_HIGHEST_RATIO * member.compress_size, _ALWAYS_FINE)
            if member.file_size > largest or not depth_left:
                raise OverflowError
            with archive.open(member) as inner:
                yield from _parts(inner, member.file_size, depth_left - 1)
