"""The daemon's background work: the spool, late transcripts, the model and missing vectors."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ebbing.ambient import spool
from ebbing.ambient.events import Listener, Notice, is_own_llm, read_notice
from ebbing.core import clock, problems, settings
from ebbing.core.caller import Caller
from ebbing.core.errors import ModelError, SettingsError, StoreError
from ebbing.core.system import release_free_memory
from ebbing.encoders import local, remote
from ebbing.engine import opening, vector_index
from ebbing.engine.context import Context, Engine
from ebbing.intake.writer import fill_in_vectors
from ebbing.kinds import mirror
from ebbing.server.backing_up import BackingUp
from ebbing.server.idling import Idling
from ebbing.server.levelling import Levelling
from ebbing.server.sweeping import Sweeper
from ebbing.server.update_checking import UpdateChecker

_TICK, _RETRY, _UPKEEP = 0.5, 30.0, 5.0  # seconds
_DOWNLOAD_RETRY, _PRUNE_EVERY = 600.0, 86_400.0
# The daemon keeps its own overrides of these. All others are each caller's affair.
_OWN_SETTINGS = (
    "recall_slots",
    "recall_wait",
    "downloads",
    "embedder_key_file",
    "embedder_timeout",
    "large_model",
    "model_cache",
    "sleep_after",
    "sweep_every",
    "sync_every",
    "update_check",
    *settings.OF_THE_STORE,
    "mirror_folder",
    "fade_after",
    *(name for name in settings.FIELDS if name.startswith("backup")),
    *(name for name in settings.FIELDS if name.startswith("llm")),
)


class Worker:
    """Threads for capture, for the model and for other machines, so that none delays a turn."""

    def __init__(self, engine: Engine, stop_daemon: Callable[[], None]) -> None:
        self.listener, self.idling, self._sweeper = Listener(engine), Idling(), Sweeper()
        self._engine, self._home, self._stop_daemon = engine, engine.home, stop_daemon
        inherited = settings.environment_overrides()
        own = map(settings.variable, _OWN_SETTINGS)
        self._overrides = {name: inherited[name] for name in own if name in inherited}
        self._lock_file = self._home.daemon_lock.stat()
        self._capturing = threading.Thread(target=self._capture_loop, daemon=True)
        self._stopping, self._woken = threading.Event(), threading.Event()
        self._passes = threading.Condition()
        self._begun = self._finished = 0
        self._spool_retry_at = 0.0

    def with_own(self, overrides: Mapping[str, str]) -> dict[str, str]:
        """Return a caller's overrides on top of the daemon's."""
        return {**self._overrides, **overrides}

    def start(self) -> None:
        """Load the model if it is on disk, so the first prompt has it, and begin work."""
        with self.attempt("upkeep"):
            self._context().embedder()
        self._capturing.start()
        threading.Thread(target=self._upkeep_loop, daemon=True).start()
        threading.Thread(target=self._levelling_loop, daemon=True).start()
        threading.Thread(target=self._backup_loop, daemon=True).start()

    def stop(self) -> None:
        """Capture what is pending, within reason, and end."""
        self._stopping.set()
        self._woken.set()
        self.idling.wake()
        self._capturing.join(timeout=5)

    def settle(self, patience: float) -> None:
        """Wait until all that hooks have sent so far is stored, or patience runs out."""
        with self._passes:
            is_idle = self._begun == self._finished and not self.listener.has_due()
            if is_idle and not spool.waiting(self._home):
                return
            wanted = self._begun + 1
            self._woken.set()
            self._passes.wait_for(lambda: self._finished >= wanted, patience)

    @contextmanager
    def attempt(self, topic: str) -> Iterator[None]:
        """Let no failure stop the daemon. `status` shows it until the same work succeeds."""
        try:
            yield
        except Exception as error:
            problems.report(self._home, topic, problems.describe(error))
        else:
            problems.clear(self._home, topic)

    @contextmanager
    def spooling(self, notice: Notice) -> Iterator[None]:
        """Keep an event for later, if the store can't take it now."""
        try:
            yield
        except StoreError:
            self.listener.put_in_spool(notice)
            raise

    def _capture_loop(self) -> None:
        while True:
            is_last = self._stopping.is_set()
            with self._passes:
                self._begun += 1
            self._drain_spool()
            for notice in self.listener.due(everything=is_last):
                with self.attempt("capture"), self.spooling(notice):
                    self.listener.capture(notice)
            with self._passes:
                self._finished += 1
                self._passes.notify_all()
            if is_last:
                return
            if self._is_orphaned():
                self._stop_daemon()
            self._woken.wait(_TICK)
            self._woken.clear()

    def _is_orphaned(self) -> bool:
        try:
            return not os.path.samestat(self._home.daemon_lock.stat(), self._lock_file)
        except OSError:
            return True

    def _drain_spool(self) -> None:
        for path in spool.waiting(self._home):
            if time.monotonic() < self._spool_retry_at:
                return
            with self.attempt("capture"):
                try:
                    self._replay(path)
                except (StoreError, SettingsError):  # no fault of the payload's
                    self._spool_retry_at = time.monotonic() + _UPKEEP
                    raise
                except Exception:
                    spool.set_aside(self._home, path)
                    raise

    def _replay(self, path: Path) -> None:
        spooled = spool.read(path, self._engine.key)
        at = clock.from_micros(spooled.at // 1000)
        overrides = self.with_own(spooled.overrides)
        notice = read_notice(spooled.host, spooled.payload, overrides, at)
        if notice and not is_own_llm(self._home, notice):
            self.listener.replay(notice)
            problems.clear(self._home, "hook")  # which may have been that the store was down
        path.unlink()

    def _upkeep_loop(self) -> None:
        download_at, prune_at, wait, updates = 0.0, 0.0, 0.0, UpdateChecker()
        while not self._stopping.wait(wait):
            wait = _RETRY
            if time.monotonic() >= prune_at:  # a sleep does it too, but there may never be one
                prune_at = time.monotonic() + _PRUNE_EVERY
                self._engine.usage.prune()
                self._engine.uses.prune()
            with self.attempt("upkeep"):
                context = self._context()
                with context.read_indexed():  # so that no prompt has to wait for the index
                    pass
                if time.monotonic() >= download_at:
                    download_at = time.monotonic() + _DOWNLOAD_RETRY
                    with suppress(ModelError):
                        if not remote.is_url((own := context.generation()).model):
                            local.fetch(own, self._home, context.settings)
                mirror.sync(context)
                vector_index.level(context, wait=False)
                self.idling.tick(context)
                wait = 0.0 if fill_in_vectors(context) else _UPKEEP
            with self.attempt("sweep"):
                self._sweeper.tick(self._context())
            with self.attempt("update"):
                updates.tick(self._context())
            release_free_memory()

    def _levelling_loop(self) -> None:
        levelling = Levelling()
        while not self._stopping.wait(1):
            with self.attempt("store"):
                in_force = opening.settings_of(self._home, self._overrides)
                if in_force != self._engine.settings:
                    self._stop_daemon()  # the next daemon opens the right store
                levelling.tick(self._context())

    def _backup_loop(self) -> None:
        backing_up = BackingUp()
        while not self._stopping.wait(1):
            with suppress(SettingsError, StoreError):  # the upkeep reports those
                if backing_up.is_time_to_look(context := self._context()):
                    with self.attempt("backup"):
                        backing_up.tick(context)

    def _context(self) -> Context:
        return self._engine.context(Caller(source="daemon", overrides=self._overrides))
