"""Starting a sleep once the daemon has been left alone for a while."""

import os
import subprocess
import time

from ebbing.core import settings
from ebbing.core.system import start_detached
from ebbing.engine.context import Context
from ebbing.store.database import value

_AT_LEAST_EVERY = 6 * 3_600  # seconds; expiries pass, and a model may have become available


class Idling:
    """Knows when the last request came, and what the last sleep had to read."""

    def __init__(self) -> None:
        self._active = self._slept = time.monotonic()
        self._read: int | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def note_request(self) -> None:
        """Begin the wait anew."""
        self._active = time.monotonic()

    def sleep_if_due(self, context: Context) -> None:
        """Start a sleep unless one runs, or nothing was stored since the last."""
        after, now = context.settings.sleep_after, time.monotonic()
        if not after or now - self._active < after or self._is_running():
            return
        with context.read() as (connection, _):
            latest = value(connection, "SELECT max(row) FROM records")
        if latest and (latest != self._read or now - self._slept > _AT_LEAST_EVERY):
            self._read, self._slept = latest, now
            ours = set(map(settings.variable, settings.FIELDS))
            variables = {name: text for name, text in os.environ.items() if name not in ours}
            variables |= context.caller.overrides
            self._process = start_detached(
                "ebbing.sleep", str(context.engine.home.path), env=variables
            )

    def stop(self) -> None:
        """End a sleep that runs. The next takes up where it stopped."""
        if self._process and self._is_running():
            self._process.terminate()

    def _is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None
