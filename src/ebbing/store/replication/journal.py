"""The protocol of a place where several machines keep sealed entries for each other."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

Entry = tuple[str, bytes | None]  # a key and its body; None once that is erased


@dataclass(frozen=True, slots=True)
class Page:
    """Part of a journal that has changed since a reader saw it."""

    name: str
    stamp: str | None  # to hand to the next `read`; None if the page is gone
    entries: Iterable[Entry] = ()  # to be read before the next page is asked for
    is_whole: bool = True  # else it adds to what the reader has of this page
    fault: str | None = None  # why it can't be read now. It comes again until it can


class Journal(Protocol):
    """Entries by key. Bodies are sealed by the journal, and keys hold no text."""

    def append(self, entries: Mapping[str, bytes]) -> None:
        """Keep these entries. They are durable once this returns."""

    def read(self, seen: Mapping[str, str]) -> Iterator[Page]:
        """Yield what differs from the pages that were seen, which are given as stamps by name."""

    def erase(self, keys: Collection[str]) -> None:
        """Destroy the bodies that this writer gave these keys. The keys stay."""
