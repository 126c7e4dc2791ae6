"""The users' indexes in RAM, within a budget."""

import threading
from collections import OrderedDict

from ebbing.core.system import release_free_memory
from ebbing.store.database import Database
from ebbing.store.index import Index

_WORTH_TRIMMING = 20_000_000  # bytes


class Indexes:
    """Lets go of those that were used longest ago, but never of the last. Thread-safe."""

    def __init__(self, budget: int) -> None:
        self._budget, self._lock = budget, threading.Lock()
        self._indexes = OrderedDict[tuple[str, bool], Index]()
        self._sizes: dict[Index, int] = {}
        self._total = self._freed = 0

    def of(self, database: Database, user: str, *, holds_vectors: bool) -> Index:
        """Return a user's index, which loads on first use."""
        with self._lock:
            if (key := (user, holds_vectors)) not in self._indexes:
                self._indexes[key] = Index(database, user, holds_vectors=holds_vectors)
                self._sizes[self._indexes[key]] = 0
            self._indexes.move_to_end(key)
            return self._indexes[key]

    def weigh(self, index: Index) -> None:
        """Note how large an index has grown, and make room for it."""
        with self._lock:
            if index in self._sizes:
                self._total += (size := index.bytes_held) - self._sizes[index]
                self._sizes[index] = size
            while self._total > self._budget and len(self._indexes) > 1:
                size = self._sizes.pop(self._indexes.popitem(last=False)[1])
                self._total, self._freed = self._total - size, self._freed + size
            if is_worth_it := self._freed > _WORTH_TRIMMING:
                self._freed = 0
        if is_worth_it:
            release_free_memory()

    def clear(self) -> None:
        """Let go of all."""
        with self._lock:
            self._indexes.clear()
            self._sizes.clear()
            self._total = 0
