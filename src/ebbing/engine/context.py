"""The resources of an open home, and one request's view of them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ebbing.core import problems, settings
from ebbing.core.caller import Caller
from ebbing.core.errors import from_os_error
from ebbing.core.generation import Generation
from ebbing.core.home import Home
from ebbing.core.learning import Severity
from ebbing.core.sealing import Key
from ebbing.core.settings import Settings
from ebbing.encoders import adapted
from ebbing.encoders.causes import CauseReader
from ebbing.encoders.embedder import DEFAULT, Embedder, get_embedder
from ebbing.encoders.entailment import Arbiter, Judge, Panel
from ebbing.engine.prompts import LastPrompts
from ebbing.engine.slots import Slots
from ebbing.store import generations, timelines
from ebbing.store.changes import Change, change
from ebbing.store.database import Connection
from ebbing.store.events import Events
from ebbing.store.formats import open_store
from ebbing.store.index import Index
from ebbing.store.projects import Projects
from ebbing.store.snapshot import Snapshot
from ebbing.store.usage import Usage
from ebbing.store.uses import Uses


class Engine:
    """What all requests to one home share. Thread-safe.

    With `downloads` off, no request waits for a model's download; someone else must fetch it.
    """

    def __init__(self, home: Home, *, downloads: bool = True) -> None:
        self.home, self.downloads = home, downloads
        try:
            self.key = Key.of(home)
            self.database = open_store(home, self.key)
            self.usage = Usage(home, self.key)
        except OSError as error:
            raise from_os_error(error) from error
        self.uses, self.events = Uses(self.usage), Events(self.usage)
        self.database.last_used = self.uses.last
        self.slots, self.prompts = Slots(), LastPrompts()
        self._indexes: dict[str, Index] = {}
        self._in_use = generations.Stored(0, DEFAULT)
        self.llm: Callable[[Settings, str], str] | None = None

    def with_llm(self, llm: Callable[[Settings, str], str]) -> "Engine":
        """Return the same open home, whose prompts go to `llm` whatever the settings say."""
        other = copy(self)
        other.llm = llm
        return other

    def context(self, caller: Caller) -> "Context":
        """Begin a request."""
        return Context(self, caller)

    def index(self, user: str) -> Index:
        """Return the user's index, which loads on first use."""
        return self._indexes.get(user) or self._indexes.setdefault(user, Index(self.database, user))

    def generation(self) -> Generation:
        """Return how the store's vectors are made now; another process may change that."""
        with self.database.read() as connection:
            if generations.row_in_use(connection) != self._in_use.row:
                self._in_use = generations.find(connection) or self._in_use
                with suppress(OSError):
                    self.home.other_model.unlink(missing_ok=True)
                    if self._in_use.generation != DEFAULT:
                        self.home.other_model.touch()
        return self._in_use.generation

    def close(self) -> None:
        """Close the databases and free the indexes."""
        self.database.close()
        self.usage.close()
        self._indexes.clear()


@dataclass(frozen=True)
class Context:
    """One request: who asks, under which settings, of which home."""

    engine: Engine
    caller: Caller

    @cached_property
    def settings(self) -> Settings:
        """Read on first use, so that a mistake in them does not stop a pause or an export."""
        try:
            return settings.load(self.engine.home, self.caller.overrides)
        except OSError as error:
            raise from_os_error(error) from error

    def calling_as(self, **differences: Any) -> "Context":
        """Return this context with some of the caller's fields changed."""
        return replace(self, caller=replace(self.caller, **differences))

    def embedder(self) -> Embedder | None:
        """Return the embedder, or None if the model can't be had."""
        engine, generation = self.engine, self.engine.generation()
        return get_embedder(
            engine.home, self.settings, download=engine.downloads, generation=generation
        )

    def judge(self) -> Panel | None:
        """Return the entailment models, or None if not even the small one can be had."""
        small = adapted.load(Judge, self.engine.home, self.settings, download=self.engine.downloads)
        return Panel(small, self._arbiter) if small else None

    def _arbiter(self) -> Arbiter | None:
        home, download, in_force = self.engine.home, self.engine.downloads, self.settings
        if not in_force.large_model:
            problems.clear(home, Arbiter.model.role)
            return None
        return adapted.load(Arbiter, home, in_force, download=download)

    def cause_reader(self) -> CauseReader | None:
        """Return the model that reads causes, or None if it can't be had."""
        home, download = self.engine.home, self.engine.downloads
        return adapted.load(CauseReader, home, self.settings, download=download)

    def note(self, kind: str, severity: Severity = "info", /, **details: Any) -> None:
        """Add to the event log. Details are ids and counts, never text."""
        if self.caller.conversation:
            details.setdefault("conversation", self.caller.conversation)
        self.engine.events.add(self.caller.user, kind, severity, details)

    def change(self, operation: str) -> AbstractContextManager[Change]:
        """Write to the store, as one change."""
        return change(self.engine.database, self.caller, operation)

    @contextmanager
    def read(self) -> Iterator[tuple[Connection, Projects]]:
        """Read the store, without loading the index."""
        with self.engine.database.read() as connection:
            timelines.enter(connection, self.caller)
            yield connection, Projects.load(connection, self.caller.user)

    def read_indexed(self) -> AbstractContextManager[tuple[Connection, Snapshot]]:
        """Read the store, with a snapshot of the caller's records."""
        return self.engine.index(self.caller.user).read(self.caller)
