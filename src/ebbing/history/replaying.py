"""Importing an export with its log, so that all of it can still be read, reverted and merged.

The changes go in first, oldest first, and then the records with their rows. Every step may be
repeated, so an import that was stopped ends like one that was not.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from ebbing.core.tally import Tally
from ebbing.engine.context import Context
from ebbing.history.adopting import adopt
from ebbing.history.branching import flag_rivals
from ebbing.history.lines import Line, Step
from ebbing.history.load import BATCH, Batch, Provenance, is_usable_link, load_batch
from ebbing.history.points import is_point_name
from ebbing.history.reading import Survey, read
from ebbing.store import erasure, records, timelines
from ebbing.store import vocabulary as word
from ebbing.store.arrivals import Arrived
from ebbing.store.changes import FINAL, Change, mark_of, marks_of_type
from ebbing.store.database import Connection, column, rows, value
from ebbing.store.marks import is_usable_mark
from ebbing.store.timelines import BRANCH, DROPS, MERGES, REVERTS, TAG, TAGS, LogEntry

_CHANGES_AT_ONCE = 10_000
_DEVICE = "import"
_NEXT_CLOCK = "SELECT coalesce(max(clock), 0) + 1 FROM changes"
_AMONG = "IN (SELECT value FROM json_each(?))"
_POINTS = f"""SELECT id FROM changes WHERE user = ?
              AND operation NOT IN {tuple(sorted(FINAL - {TAG, BRANCH}))}"""
_IN_FORCE = """SELECT id, scope FROM holding_records r WHERE user = ? AND kind = 'directive'
    AND kind != 'turn' AND (SELECT value FROM live_marks WHERE target = r.id AND type = 'approved'
                            ORDER BY row DESC)
    AND NOT coalesce((SELECT value FROM live_marks WHERE target = r.id AND type = 'mute'
                      ORDER BY row DESC), 0)"""


def load_export(context: Context, path: Path, advance: Callable[[int], None]) -> Tally:
    """Store what an export has and the store lacks. What was forgotten here stays out."""
    survey, tally = Survey.of(path, context.caller.user), Tally()
    context = context.calling_as(folder=None)
    is_moved = context.caller.project is not None
    projects = {} if is_moved else adopt(context, survey.store, is_own=survey.is_own)
    buried = frozenset(id for step in survey.store.log for id in step.tombstones)
    provenance = Provenance(projects, buried)
    replay = _Replay(context, survey)
    has_log = replay.is_possible()
    replay.begin(has_log=has_log)
    lines = ((line, end) for line, end in read(path, tally) if isinstance(line, Line))
    while some := list(islice(lines, BATCH)):
        own = [survey.make_own(line) for line, _ in some]
        for line in () if has_log else own:
            line.log = []
        if logged := [line for line in own if line.log]:
            replay.store(Batch(context, logged, provenance), tally)
        if bare := [line for line in own if not line.log]:
            load_batch(context, bare, tally, provenance=provenance)
        advance(some[-1][1])
    if has_log:
        replay.finish()
    return tally


class _Replay:
    """One file's log, on its way into the store's."""

    def __init__(self, context: Context, survey: Survey) -> None:
        self._context, self._survey, self._user = context, survey, context.caller.user

    def is_possible(self) -> bool:
        """If not, the records come as they stand, in changes of this store's own."""
        query = f"SELECT 1 FROM changes WHERE id {_AMONG} AND user != ?"
        with self._context.read() as (connection, _):
            is_taken = value(connection, query, json.dumps([*self._survey.changes]), self._user)
        return self._context.caller.branch is None and not is_taken and self._survey.has_whole_log()

    def begin(self, *, has_log: bool) -> None:
        """Store the tombstones and, `has_log`, the changes and how they act on each other."""
        if has_log:
            self._add_changes()
        with self._writing() as own:
            for step in self._survey.store.log:
                change = self._arrived(own, step) if has_log else own
                for id, reason in step.tombstones.items():
                    if not records.owner_of(own.connection, id):  # only `forget` destroys
                        erasure.bury(change, id, reason)
                if isinstance(change, Arrived):
                    _add_to_timelines(change, step)
            if has_log:
                timelines.rebuild(own.connection, self._user)

    def store(self, batch: Batch, tally: Tally) -> None:
        """Store records, and whatever is new in the logs of those that are here."""
        with self._writing() as own:
            for line, draft in batch.drafts:
                is_new = batch.write(self._arrived(own, line.log[0]), line, draft, tally)
                for step in () if is_new is None else line.log:
                    self._add_rows(own, batch, line, step, is_new=bool(is_new))

    def finish(self) -> None:
        """Flag what the file and the store each hold under one name."""
        query = f"SELECT seq FROM changes WHERE id {_AMONG}"
        with self._context.change("import") as change:
            ids = json.dumps([*self._survey.changes])
            flag_rivals(change, set(column(change.connection, query, ids)))

    def _add_changes(self) -> None:
        """In a store with a past of its own they follow that, so a revert to now undoes them."""
        changes = self._survey.changes
        with self._context.read() as (connection, _):
            keeps_times = changes.keys() >= set(column(connection, _POINTS, self._user))
        oldest_first = iter(sorted(changes.values(), key=lambda entry: (entry.clock, entry.id)))
        while some := list(islice(oldest_first, _CHANGES_AT_ONCE)):
            with self._context.change("import") as own:
                for entry in some:
                    at = entry.clock
                    if not keeps_times or at > own.time:
                        at = max(own.time, value(own.connection, _NEXT_CLOCK))
                    _arrived(own, entry._replace(clock=at)).enter()

    def _arrived(self, own: Change, step: Step) -> Arrived:
        return _arrived(own, self._survey.changes[step.id])

    def _add_rows(self, own: Change, batch: Batch, line: Line, step: Step, *, is_new: bool) -> None:
        change = self._arrived(own, step)
        for link in step.links:
            if is_usable_link(change, link):
                change.add("links", source=line.id, **link.model_dump())
        for kind, mark in step.marks.items():
            if kind == word.SCOPE:
                if step is not line.log[0] and self._context.caller.project is None:
                    scope = batch.project(str(mark or "")) or ""
                    change.add_mark(line.id, kind, scope)
            elif is_usable_mark(kind, mark) and (
                is_new or kind != word.EXPIRY or _prolongs(own.connection, line.id, mark)
            ):
                change.add_mark(line.id, kind, mark)

    @contextmanager
    def _writing(self) -> Iterator[Change]:
        """A directive that this would put back in force, or widen, waits for approval again."""
        with self._context.change("import") as own:
            before = _in_force(own.connection, self._user)
            yield own
            for id, _ in _in_force(own.connection, self._user) - before:
                own.mark(id, word.APPROVED, False)


def _arrived(own: Change, entry: LogEntry) -> Arrived:
    return Arrived(own, entry._asdict() | {"device": _DEVICE})


def _prolongs(connection: Connection, record_id: str, expiry: object) -> bool:
    """An expiry destroys, so for what was here before, a file can only end one or put it off."""
    held = mark_of(connection, record_id, word.EXPIRY)
    return expiry is None or (held is not None and expiry > held)


def _in_force(connection: Connection, user: str) -> set[tuple[str, str | None]]:
    return set(rows(connection, _IN_FORCE, user))


def _add_to_timelines(change: Arrived, step: Step) -> None:
    for link in step.links:
        if link.type in (REVERTS, MERGES, DROPS, TAGS):
            change.add("links", source=step.id, **link.model_dump())
    for kind, name in step.marks.items():
        if kind in (TAG, BRANCH) and isinstance(name, str) and is_point_name(name):
            is_taken = kind == TAG and name in _tags(change)
            change.add_mark(step.id, kind, f"{name}-{step.id[:6]}" if is_taken else name)


def _tags(change: Change) -> list[str]:
    names = marks_of_type(change.connection, TAG, "marks")
    query = f"SELECT id FROM changes WHERE id {_AMONG} AND user = ?"
    own = column(change.connection, query, json.dumps([*names]), change.caller.user)
    return [names[id] for id in own]
