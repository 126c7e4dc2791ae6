"""Noticing that acknowledged changes are gone.

After a crash, the latest commits may be in the write-ahead log alone. If that is then damaged or
deleted, SQLite opens the store without them and says nothing. So a small file beside it names the
last change. It is written after the commit and never synced, so it may lag but can't run ahead.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ebbing.core import clock, problems
from ebbing.core.errors import StoreError
from ebbing.core.home import Home
from ebbing.core.swapping import in_use
from ebbing.store.database import Connection, rows
from ebbing.store.swappable import Swappable
from ebbing.text.plurals import counted

_TOPIC, _WIDTH = "lost-changes", 128
_LAST = """SELECT value, (SELECT coalesce(max(seq), 0) FROM changes) FROM meta
           WHERE key = 'device' AND NOT EXISTS (SELECT 1 FROM meta WHERE key = 'moved_out')"""


def has_store(home: Home) -> bool:
    """Tell whether the store's file is there, and not empty."""
    with in_use(home):
        return home.store.exists() and home.store.stat().st_size > 0


def check_not_lost(home: Home) -> None:
    """Refuse to begin anew where a store has been, as its backups would in time be pushed out."""
    if has_store(home):
        return
    noted = ["0"]
    with suppress(OSError, ValueError):
        noted += _note_of(home).read_text("ascii").split()
    if noted[-1] != "0" or any(home.backups.glob("*.backup")):
        raise StoreError(
            f"The store {home.store} is missing or empty. Put it back, or run `ebbing restore`. "
            "To begin anew, run `ebbing uninstall --purge` or choose another --home."
        )


def _note_of(home: Home) -> Path:
    return home.run / "last-change"


class Witnessed(Swappable):
    """The home's store, of whose last change there is a note."""

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Write all or nothing. Leaving the block without an error makes it durable."""
        with super().write() as connection:
            yield connection
            reached = self._reached(connection)
        self._note(*reached)

    def report_loss(self) -> None:
        """Have `status` tell if the store is behind the note."""
        with suppress(OSError, ValueError, StoreError):
            noted_store, noted = self._path.read_text("ascii").split()  # before the store is read
            with self.read() as connection:
                store, last = self._reached(connection)
            if store == noted_store and last < int(noted):
                problems.report(
                    self._home,
                    _TOPIC,
                    f"On {clock.now():%Y-%m-%d} the store lacked its last "
                    f"{counted(int(noted) - last, 'change')}: its write-ahead log was damaged or "
                    "deleted, or an older file was put back. `ebbing import` brings back what "
                    f"transcripts hold. Then delete {self._home.run / 'problems' / _TOPIC}.",
                )
                self._note(store, last)

    @property
    def _path(self) -> Path:
        return _note_of(self._home)

    def _reached(self, connection: Connection) -> tuple[str, int]:
        """A store that was made anew, restored or moved out counts as another."""
        device, last = next(iter(rows(connection, _LAST)), ("", 0))
        return f"{device}:{self.stamp[1]}", last

    def _note(self, store: str, last: int) -> None:
        # Written over in place, which is quick and needs no room.
        with suppress(OSError), open(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600), "wb") as f:
            f.write(f"{store} {last}".ljust(_WIDTH).encode())
