"""The daemon's states: awake, then drowsy, asleep and hibernating for as long as it is idle."""

import os
import subprocess
import threading
import time
from typing import Literal

from ebbing.core import clock, settings
from ebbing.core.system import start_detached
from ebbing.encoders import adapted, embedder
from ebbing.engine.context import Context
from ebbing.sleep.rhythm import quiet_window

State = Literal["wake", "drowsy", "sleep", "hibernate"]
_DEEP_AFTER = 6  # times `sleep_after`, outside the quiet window
_AT_LEAST_EVERY = 6 * 3_600  # seconds; expiries pass, and a model may have become available


class Idling:
    """Knows when the last request came, and what the last nap and sleep had to read."""

    def __init__(self) -> None:
        self.state: State = "wake"
        self._active, self._lock = time.monotonic(), threading.Lock()
        self._done: dict[State, tuple[int, float]] = {}  # how far the store had got, and when
        self._process: subprocess.Popen[bytes] | None = None

    def wake(self) -> None:
        """Begin the wait anew, and end any work at once. The next takes up where it stopped."""
        with self._lock:
            if self._process and self._process.poll() is None:
                self._process.terminate()
                self._done.pop(self.state, None)
            self._active, self.state, self._process = time.monotonic(), "wake", None

    def tick(self, context: Context) -> None:
        """Go on to the next state, if it is time."""
        adapted.release_if_idle()
        after, state, active = context.settings.sleep_after, self.state, self._active
        idle = time.monotonic() - active
        if not after or idle < after or (self._process and self._process.poll() is None):
            return
        new: State = "drowsy"
        if state == "drowsy":
            is_time = idle >= _DEEP_AFTER * after or quiet_window(context).holds(clock.now())
            new = "sleep" if is_time else state
        elif state != "wake":
            new = "sleep" if self._work_for(context, "sleep") else "hibernate"
        if new == state == "drowsy":
            return
        latest = new != "hibernate" and self._work_for(context, new)
        with self._lock:
            if active != self._active:
                return
            self.state = new
            if latest:
                self._done[new] = (latest, time.monotonic())
                self._process = _start(context, new)
        if new != state:
            context.note("state_changed", state=new)
        if new == "hibernate":
            embedder.release()

    def _work_for(self, context: Context, state: State) -> int:
        """Return how far the store has got, or 0 if this state has lately seen to that."""
        latest = context.engine.store.activity()
        read, when = self._done.get(state, (0, 0))
        return latest if latest != read or time.monotonic() - when > _AT_LEAST_EVERY else 0


def _start(context: Context, state: State) -> subprocess.Popen[bytes]:
    ours = set(map(settings.variable, settings.FIELDS))
    variables = {name: text for name, text in os.environ.items() if name not in ours}
    home = str(context.engine.home.path)
    return start_detached(
        "ebbing.sleep", home, state, env=variables | dict(context.caller.overrides)
    )
