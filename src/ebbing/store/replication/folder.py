"""A journal in a folder that some other program carries between machines.

Each device has a subfolder, and writes nowhere else. A file is `_MAGIC`, eight bytes that tell its
key from others, and then its entries: compressed, and sealed as one. New entries join the device's
last file while that is small, so files are few, and none ever has to be deleted.
"""

import os
import re
import struct
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

import zstandard

from ebbing.core.errors import StoreError
from ebbing.core.files import write_atomically
from ebbing.core.ids import random_id
from ebbing.core.sealing import Key
from ebbing.store.replication.journal import Entry, Journal, Page

DAMAGED, OTHER_KEY = "is half-copied or damaged", "is sealed with another key"
NEWER, UNREADABLE = "was written by a newer Ebbing", "can't be opened"
_MAGIC, _FORMAT, _PURPOSE = b"EBBING\0", 1, "sync folder"  # the NUL tells git that it is binary
_SIZES, _ERASED = struct.Struct("<HI"), 0xFFFF_FFFF
_SMALL, _FULL = 64_000, 1_000_000  # bytes: of a file that is added to; of one's entries
_OWN_NAME = re.compile(r"[0-9a-f]{12}\.ebbing")


class _UnreadableError(Exception):
    pass


class FolderJournal(Journal):
    """One device's view of a folder. A page is a file, named by its path within that."""

    def __init__(self, folder: Path, key: Key, device: str) -> None:
        self._folder, self._key, self._device = folder, key, device
        self._header = _MAGIC + bytes([_FORMAT]) + key.derive("fingerprint")[:8]

    def append(self, entries: Mapping[str, bytes]) -> None:
        """Write entries, in order."""
        if not entries:
            return
        (self._folder / self._device).mkdir(exist_ok=True)
        path, held = self._open_file()
        room = _FULL
        for key, body in entries.items():
            if room <= 0:
                self._write(path, held.items())
                path, held, room = self._new_file(), {}, _FULL
            held[key], room = body, room - len(body)
        self._write(path, held.items())

    def read(self, seen: Mapping[str, str]) -> Iterator[Page]:
        """Yield the files that are new or changed, oldest first, and then those that are gone."""
        found = {path.relative_to(self._folder).as_posix(): stat for path, stat in self._files()}
        for name, stat in found.items():
            stamp = f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
            if seen.get(name) != stamp:
                try:
                    page = Page(name, stamp, self._entries(self._folder / name))
                except _UnreadableError as error:
                    page = Page(name, stamp, fault=str(error))
                yield page
        yield from (Page(name, None) for name in seen if name not in found)

    def erase(self, keys: Collection[str]) -> None:
        """Rewrite this device's files that have any of these bodies."""
        for path, _ in self._own_files():
            with suppress(_UnreadableError):
                held = self._entries(path)
                if any(key in keys and body is not None for key, body in held):
                    self._write(path, ((key, None if key in keys else body) for key, body in held))

    def count(self) -> int:
        """Return how many files there are."""
        return len(self._files())

    def is_own(self, page: str) -> bool:
        """Tell whether a page lies in this device's subfolder."""
        return page.startswith(f"{self._device}/")

    def discard(self, page: str) -> None:
        """Delete one of this device's files."""
        if self.is_own(page):
            (self._folder / page).unlink(missing_ok=True)

    def _files(self) -> list[tuple[Path, os.stat_result]]:
        """Carriers add to the names of their conflict copies, and hide what they are copying."""
        if not self._folder.is_dir():
            raise StoreError(
                f"The sync folder {self._folder} is not there. Mount it, "
                "or stop using it with `ebbing sync FOLDER --leave`."
            )
        found = []
        for path in chain(*map(self._folder.glob, ("[!.~]*.ebbing*", "[!.]*/[!.~]*.ebbing*"))):
            with suppress(FileNotFoundError):
                found += [(path, path.stat())] if path.is_file() else []
        return sorted(found, key=lambda each: each[1].st_mtime_ns)

    def _own_files(self) -> list[tuple[Path, os.stat_result]]:
        return [each for each in self._files() if each[0].parent == self._folder / self._device]

    def _open_file(self) -> tuple[Path, dict[str, bytes | None]]:
        for path, stat in self._own_files()[::-1]:
            if stat.st_size < _SMALL and _OWN_NAME.fullmatch(path.name):
                with suppress(_UnreadableError):
                    return path, dict(self._entries(path))
        return self._new_file(), {}

    def _new_file(self) -> Path:
        return self._folder / self._device / f"{random_id()[:12]}.ebbing"

    def _write(self, path: Path, entries: Iterable[Entry]) -> None:
        plain = bytearray()
        for key, body in entries:
            plain += _SIZES.pack(len(name := key.encode()), _ERASED if body is None else len(body))
            plain += name + (body or b"")
        sealed = self._key.seal(_PURPOSE, zstandard.compress(bytes(plain)))
        # Teammates on a network share must be able to read it.
        write_atomically(path, self._header + sealed, mode=0o644)

    def _entries(self, path: Path) -> list[Entry]:
        try:
            content = path.read_bytes()
        except OSError:
            raise _UnreadableError(UNREADABLE) from None
        header, sealed = content[: len(self._header)], content[len(self._header) :]
        if (packed := self._key.unseal(_PURPOSE, sealed)) is None:
            raise _UnreadableError(self._fault(header))
        try:
            return list(_unpacked(zstandard.decompress(packed)))
        except (zstandard.ZstdError, struct.error, ValueError, MemoryError):
            raise _UnreadableError(self._fault(header)) from None

    def _fault(self, header: bytes) -> str:
        if len(header) < len(self._header) or not header.startswith(_MAGIC):
            return DAMAGED
        if header[-8:] != self._header[-8:]:
            return OTHER_KEY
        return NEWER if header[len(_MAGIC)] > _FORMAT else DAMAGED


def _unpacked(plain: bytes) -> Iterator[Entry]:
    place = 0
    while place < len(plain):
        key_size, size = _SIZES.unpack_from(plain, place)
        start = place + _SIZES.size + key_size
        if (place := start + size * (size != _ERASED)) > len(plain):
            raise ValueError("the last entry is cut short")
        key = plain[start - key_size : start].decode()
        yield key, None if size == _ERASED else plain[start:place]
