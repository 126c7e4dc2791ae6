"""Checks of the work that is done while the machine is idle."""

import shutil
from functools import partial

from ebbing.admin.doctor import home, store
from ebbing.admin.doctor.exam import Exam, ago, opened
from ebbing.admin.doctor.findings import Found, Repair, check, warning
from ebbing.core import clock
from ebbing.core.home import Home
from ebbing.core.system import is_locked
from ebbing.sleep.runner import sleep
from ebbing.store.database import value
from ebbing.text.plurals import counted

_OVERDUE = 3 * clock.DAY
_PAST_THE_END = """FROM cursors WHERE json_type(state, '$.row') = 'integer' AND state ->> 'row' >
    (SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'records')"""


def _sleeping(home: Home) -> Repair:
    def sleep_now() -> None:
        with opened(home, downloads=True) as context:
            sleep(context)

    return Repair("Sleep now", sleep_now)


@check(store.schema, store.usage)
def sleep_history(exam: Exam) -> Found:
    """Nothing has waited for days to be slept on."""
    last = exam.latest().get("sleep")
    yield f"last {ago(last)}" if last else "none yet"
    query = "SELECT min(written) FROM records WHERE written > ? AND trust != 'derived'"
    with exam.read() as connection:
        oldest = value(connection, query, clock.to_micros(last) if last else 0)
    # On a node, another may have seen to it.
    is_due = exam.settings.sleep_after and not exam.hosted and oldest
    if is_due and oldest < clock.to_micros(clock.now()) - _OVERDUE:
        unread = f"What was stored {ago(clock.from_micros(oldest))} has not been slept on"
        if is_locked(exam.home.run / "sleep.lock"):
            yield warning(
                f"{unread}, though a sleep is running. "
                "If it stays so, end any `ebbing sleep`, and run `ebbing daemon restart`."
            )
        else:
            cure = "Run `ebbing sleep`, or leave the daemon running while the machine is idle."
            yield warning(f"{unread}. {cure}", _sleeping(exam.home))


@check(store.schema)
def sleep_steps(exam: Exam) -> Found:
    """No step is held back after a failure, or lacks its model."""
    yield from exam.recorded("sleep", "entailment", "arbiter", repair=_sleeping(exam.home))


@check(store.schema)
def watermarks(exam: Exam) -> Found:
    """No step's place lies past the last record, which would make it pass over new ones."""
    with exam.read() as connection:
        count = value(connection, f"SELECT count(*) {_PAST_THE_END}")
    if count:
        yield warning(
            f"New records are passed over by {counted(count, 'step')} of sleep. "
            "Run `ebbing doctor --auto`.",
            Repair(
                "Have those steps read the store again",
                partial(_rewind, exam.home),
                is_harmless=True,
            ),
        )


def _rewind(home: Home) -> None:
    with opened(home) as context, context.database.write() as connection:
        connection.execute(f"DELETE {_PAST_THE_END}")


@check(home.settings)
def llm(exam: Exam) -> Found:
    """The optional LLM is installed, and its last call worked. It is not called: that may cost."""
    name = exam.settings.llm
    if name and "://" not in name and not shutil.which(name):
        yield warning(f"`{name}` is not on PATH. Install it, or change the setting `llm`.")
    elif name:
        yield from exam.recorded("llm")
    exam.told.add("llm")


CHECKS = (sleep_history, sleep_steps, watermarks, llm)
