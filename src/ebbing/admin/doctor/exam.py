"""One look at a home. Unlike `Engine`, it neither makes, migrates nor renews any file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any

from ebbing.admin.doctor.findings import Finding, NotCheckedError, Repair, warning
from ebbing.client import Daemon
from ebbing.core import clock, problems, settings
from ebbing.core.caller import DEFAULT_USER, Caller
from ebbing.core.errors import SettingsError, StoreError
from ebbing.core.home import Home
from ebbing.core.sealing import Key
from ebbing.core.settings import Settings
from ebbing.encoders.embedder import Embedder
from ebbing.engine import opening
from ebbing.engine.context import Context, Engine
from ebbing.store.database import Connection, Database, rows
from ebbing.store.stores import Store
from ebbing.store.swappable import Swappable
from ebbing.text.ages import age

_PATIENCE = 10.0  # seconds, for a daemon that is still loading its model
_COME_HERE = "Run `ebbing doctor`."


class Exam(ExitStack):
    """Opens each thing when a check first asks for it, and closes all at the end."""

    user = DEFAULT_USER

    def __init__(self, home: Home, approved_tools: Sequence[str]) -> None:
        super().__init__()
        self.home, self.approved_tools = home, approved_tools
        self.overrides = settings.environment_overrides()
        self.told: set[str] = set()  # the topics of problems that a check has seen to
        self.said: set[str] = set()  # what has been found wrong so far
        self.counts: dict[str, int] = {}  # for a bug report
        self.embedder: Embedder | None = None  # once a check has loaded it

    @property
    def is_new(self) -> bool:
        """Whether nothing was ever kept here."""
        home = self.home
        return not any(map(os.path.exists, (home.key, home.store, home.cache, home.recovery)))

    @cached_property
    def settings(self) -> Settings:
        """The settings in force or, after a mistake in them, those that lead to the store."""
        try:
            return settings.load(self.home, self.overrides)
        except SettingsError:
            return opening.settings_of(self.home, self.overrides)

    @cached_property
    def key(self) -> Key:
        """The home's key."""
        if self.is_new:  # `Key.of` would make one
            raise NotCheckedError
        if self.home.cache.exists() and not self.home.key.exists():
            raise StoreError(
                f"The key {self.home.key} is missing. Put your copy back; or, if "
                f"`store_key_file` names the store's key, delete {self.home.cache}."
            )
        return Key.of(self.home)

    @cached_property
    def hosted(self) -> Store | None:
        """The store in PostgreSQL, if it is there."""
        if not self.settings.store:
            return None
        return self.enter_context(closing(opening.open_store(self.home, self.key, self.settings)))

    @cached_property
    def database(self) -> Database:
        """The embedded store, or this node's copy of the user's records."""
        if self.hosted:
            return self.hosted.database(self.user)
        if not self.home.store.exists():
            raise NotCheckedError
        return self.enter_context(closing(Swappable(self.home, self.home.store, "store")))

    @cached_property
    def usage(self) -> Database:
        """The database of what was served."""
        if not (self.home.usage.exists() and self.home.usage.stat().st_size):
            raise NotCheckedError
        opened = Swappable(self.home, self.home.usage, "usage", durable=False)
        return self.enter_context(closing(opened))

    @cached_property
    def daemon(self) -> dict[str, Any] | None:
        """What the daemon said of itself, if it answered."""
        return Daemon(self.home).status(_PATIENCE)

    def read(self) -> AbstractContextManager[Connection]:
        """See one state of the store."""
        return self.database.read()

    def latest(self) -> dict[str, datetime]:
        """Return when each hook, capture and sleep last happened."""
        try:
            with self.usage.read() as connection:
                found = rows(connection, "SELECT event, at FROM latest")
        except NotCheckedError:
            return {}
        except StoreError:
            raise NotCheckedError from None
        return {event: clock.from_micros(at) for event, at in found}

    def recorded(self, *topics: str, repair: Repair | None = None) -> Iterator[Finding]:
        """Yield what has failed out of sight and not worked since, under topics that begin so."""
        for each in problems.open_problems(self.home):
            if each.topic.startswith(topics) and each.topic not in self.told:
                self.told.add(each.topic)
                # The daemon records the very errors that checks find, under several topics.
                if not each.message.startswith(tuple(self.said)):
                    self.said.add(each.message)
                    message = each.message.replace(_COME_HERE, "Mend any fault in this list first.")
                    yield warning(f"{ago(each.at).capitalize()}: {message}", repair)


@contextmanager
def opened(home: Home, *, downloads: bool = False) -> Iterator[Context]:
    """Open a home in the usual way, for a repair."""
    with closing(Engine(home, downloads=downloads)) as engine:
        yield engine.context(Caller(source="doctor", overrides=settings.environment_overrides()))


def ago(at: datetime) -> str:
    """Return, say, "3 days ago"."""
    return age(at, clock.now())


def size(count: float) -> str:
    """Return a number of bytes as people write it."""
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.1f} MB"
