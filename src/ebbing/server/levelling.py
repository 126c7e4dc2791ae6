"""The daemon's timed work with other machines: sync folders, and a node's cache."""

import time

from ebbing.engine.context import Context
from ebbing.sync import folders, rounds

_SWEEP_EVERY = 60.0  # seconds


class Levelling:
    """Knows when each was last done."""

    def __init__(self) -> None:
        self._synced = self._swept = -float("inf")

    def tick(self, context: Context) -> None:
        """Do what is due."""
        if time.monotonic() >= self._swept + _SWEEP_EVERY:
            context.engine.store.sweep()
            self._swept = time.monotonic()
        every = context.settings.sync_every
        if every and time.monotonic() >= self._synced + every:
            with context.read() as (connection, _):
                users = folders.users(connection)
            for user in users:
                rounds.run_unwatched(context.calling_as(user=user))
            self._synced = time.monotonic()
