"""A bound on concurrent recalls."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager


class Slots:
    """A first-come, first-served semaphore whose size is a setting, and so may change."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: deque[object] = deque()
        self._taken = 0

    @contextmanager
    def take(self, size: int, wait: float) -> Iterator[bool]:
        """Hold one of `size` slots. Yields False if none came free within `wait` seconds."""
        ticket = object()
        with self._changed:
            self._waiting.append(ticket)
            try:
                had = self._changed.wait_for(
                    lambda: self._waiting[0] is ticket and self._taken < size,
                    min(wait, threading.TIMEOUT_MAX),
                )
            finally:
                self._waiting.remove(ticket)
                self._changed.notify_all()
            self._taken += had
        try:
            yield had
        finally:
            with self._changed:
                self._taken -= had
                self._changed.notify_all()
