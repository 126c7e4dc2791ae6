"""Checks that what is said gets stored."""

import time
from functools import partial
from pathlib import Path

from ebbing.admin import status
from ebbing.admin.doctor import daemon, home, keeping, store
from ebbing.admin.doctor.exam import Exam, ago
from ebbing.admin.doctor.findings import Found, Repair, check, fault, warning
from ebbing.ambient import spool
from ebbing.core import clock, problems
from ebbing.core.errors import InputError
from ebbing.core.home import Home
from ebbing.store import pauses
from ebbing.text.plurals import counted

_LONGEST_WAIT = 300  # seconds


@check(home.key)
def failures(exam: Exam) -> Found:
    """The latest hook was answered in time, and its turns were stored."""
    yield from exam.recorded("deadline", repair=daemon.restarting(exam.home))
    yield from exam.recorded("capture", "hook", "sweep")
    times = [at for event, at in exam.latest().items() if event.startswith("capture:")]
    yield f"last capture {ago(max(times))}" if times else "no capture on record"


@check(home.key)
def backlog(exam: Exam) -> Found:
    """No payload has waited long for the daemon, and those that wait can be read."""
    waiting = spool.waiting(exam.home)
    exam.counts["spooled"] = len(waiting)
    if not waiting:
        return
    waited = time.time() - min(map(_written, waiting))
    damaged = sum(not _is_readable(exam, path) for path in waiting)
    yield (fault if exam.daemon and waited > _LONGEST_WAIT else warning)(
        f"The spool has {counted(len(waiting), 'hook payload')} waiting"
        + f", {damaged:,} of them damaged and to be set aside" * bool(damaged)
        + ". Run `ebbing daemon restart` to have them stored.",
        daemon.restarting(exam.home),
    )


def _written(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:  # the daemon has just taken it
        return time.time()


def _is_readable(exam: Exam, path: Path) -> bool:
    try:
        spool.read(path, exam.key)
    except InputError:
        return False
    except FileNotFoundError:
        pass
    return True


@check()
def set_aside(exam: Exam) -> Found:
    """No payload was set aside as unusable."""
    exam.counts["set aside"] = count = len(spool.set_aside_files(exam.home))
    if count:
        repair = Repair("Move the set-aside payloads away", partial(_clear, exam.home))
        yield warning(status.set_aside_problem(exam.home, count), repair)


def _clear(home: Home) -> str:
    problems.clear(home, "capture")
    kept = keeping.put_away(home, spool.set_aside_files(home))
    return f"{kept} `ebbing import` recovers their turns."


@check(store.schema)
def paused(exam: Exam) -> Found:
    """Capture has not been left paused."""
    with exam.read() as connection:
        found = pauses.load(connection, exam.user)
    for pause in found:
        if pause.is_open and not (pause.project or pause.conversation):
            since = ago(clock.from_micros(pause.since))
            yield warning(f"Capture was paused {since}. Run `ebbing resume` to go on.")


CHECKS = (failures, backlog, set_aside, paused)
