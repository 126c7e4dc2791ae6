"""Reading `conversations.json` one conversation at a time: by itself, or within a ZIP."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import IO
from zipfile import ZIP_LZMA, BadZipFile, ZipFile

from ebbing.core.errors import InputError
from ebbing.core.files import decode
from ebbing.sources.formats.base import unpacks_enormously
from ebbing.sources.histories import JsonObject, Transcript

_PART = re.compile(r"(?i)(?:^|/)conversations[^/]*\.(?:json|zip)$")
_READ_AT_ONCE = 20_000_000  # bytes; a larger file is streamed if it looks like plain UTF-8
# A wrong offset, name or method in an archive's directory comes out as any of these.
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, ValueError)
_DEEPEST = 2  # archives, one within the other
_CHUNK, _PAIR_LENGTH = 65_536, 12  # bytes
# An escaped backslash, a surrogate pair, or else half of one.
_ESCAPE = re.compile(rb"\\(?:\\|u(?i:d[89ab]..)\\u(?i:d[c-f]..)|(u(?i:d[89a-f][\da-f]{2})))")


def holds_conversations(path: Path) -> bool:
    """Tell by its members' names whether a file is an export's ZIP."""
    with suppress(*_DAMAGE, NotImplementedError), ZipFile(path) as archive:
        return any(map(_PART.search, archive.namelist()))
    return False


def is_empty(file: Transcript) -> bool:
    """Tell whether a file is the export of an account without conversations."""
    if not (holds_conversations(file.path) or re.fullmatch(r"\[\s*\]\s*", file.start)):
        return False
    with closing(each for each in conversations(file.path)) as found:
        return next(found, None) is None


def has_field(file: Transcript, name: str) -> bool:
    """Tell whether a file is a list of conversations, and the first has a field."""
    if not (file.head.startswith(b"PK") or re.match(r"\[\s*\{", file.start)):
        return False
    with closing(each for each in conversations(file.path)) as found:
        return any(name in each for each in islice(found, 1))


def conversations(path: Path) -> Iterator[JsonObject]:
    """Yield each conversation."""
    import ijson

    try:
        with path.open("rb") as file:
            for part in _parts(file, path.stat().st_size, _DEEPEST):
                found = ijson.items(_Mended(part), "item", use_float=True)
                yield from (each for each in found if isinstance(each, dict))
    except (ijson.JSONError, *_DAMAGE):
        raise InputError(f"{path} is cut short or damaged. Download the export again.") from None
    except (OverflowError, RuntimeError):
        raise InputError(
            f"{path} is encrypted, or would unpack to an enormous size. Unpack it yourself."
        ) from None


class _Mended:
    """JSON with U+FFFD for each unpaired surrogate, which an emoji that was cut in two leaves."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int = _CHUNK) -> bytes:
        """Return about that many bytes, ending outside any escape."""
        chunk = bytearray(self._file.read(size))
        while b"\\" in chunk[-_PAIR_LENGTH:] and (more := self._file.read(_CHUNK // 64)):
            chunk += more
        return _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], bytes(chunk))


def _parts(file: IO[bytes], size: int, depth_left: int) -> Iterator[IO[bytes]]:
    start = file.read(3)
    file.seek(0)
    if not start.startswith(b"PK"):
        is_plain = size > _READ_AT_ONCE and start.lstrip().startswith(b"[") and b"\0" not in start
        yield file if is_plain else io.BytesIO(decode(file.read())[0].lstrip("\ufeff").encode())
        return
    with ZipFile(file) as archive:
        for member in (each for each in archive.infolist() if _PART.search(each.filename)):
            # Not every Python has lzma, and no service packs with it.
            if unpacks_enormously(member) or not depth_left or member.compress_type == ZIP_LZMA:
                raise OverflowError
            with archive.open(member) as inner:
                yield from _parts(inner, member.file_size, depth_left - 1)
