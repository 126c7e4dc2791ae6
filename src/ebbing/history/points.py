"""Reading the log: its entries, its named points, and the difference between two."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ebbing.core import clock
from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.ids import SHORT
from ebbing.core.log import Diff, Logged, Point
from ebbing.engine.context import Context
from ebbing.history.effects import Effects
from ebbing.store import timelines
from ebbing.store.changes import FINAL, marks_of_type
from ebbing.store.database import MAIN, Connection
from ebbing.store.timelines import DROPS, MERGES, REVERTS, TAG, Log, LogEntry
from ebbing.text.dates import days_named

_EFFECTS_SHOWN = 3
_NAME = re.compile(r"[^\W_][\w.-]{0,63}")


def is_point_name(name: str) -> bool:
    """Tell whether a tag or a branch may be called so."""
    return bool(_NAME.fullmatch(name)) and ".." not in name


class Past:
    """A user's log, seen from the connection's branch."""

    def __init__(self, context: Context, connection: Connection) -> None:
        self.branch, self.log = connection.branch, Log.load(connection, context.caller.user)
        self.effects, self.branches = Effects(context, connection), self.log.open_branches()
        marks = marks_of_type(connection, TAG, "marks")
        self.tags = {name: id for id, name in marks.items() if name and id in self.log.entries}
        self.now, self.times = self.log.live(self.branch), timelines.times(connection, self.log)

    def change(self, prefix: str) -> LogEntry | None:
        """Return the one change whose id begins so, if there is one."""
        is_id = re.fullmatch(r"[0-9a-fA-F]{4,32}", prefix)
        found = [e for id, e in self.log.entries.items() if is_id and id.startswith(prefix.lower())]
        if len(found) > 1:
            raise InputError(f"Several changes' ids begin with {prefix}. Give more of the id.")
        return found[0] if found else None

    def at(self, point: str) -> set[str]:
        """Return the changes that counted at a tag, a change or a time, or count on a branch."""
        if point == MAIN or point in self.branches:
            return self.log.live(self.branches.get(point, MAIN))
        if point in self.tags:
            tag = self.log.entries[self.tags[point]]
            on = self.log.targets.get((tag.id, timelines.TAGS), [MAIN])[0]
            return self.log.live(on, tag.clock)
        if entry := self.change(point):
            return self.log.live(entry.branch, entry.clock)
        # A mistyped tag such as `before-march` must not be read as a time.
        is_words = re.fullmatch(r"(?!before|after|since|until)[a-z0-9 ]+", point.lower())
        days = days_named(point, clock.now().date()) if is_words else None
        try:
            time = clock.instant(days[0] if days else point, "point")
        except InputError:
            raise NotFoundError(
                f"{point} is no tag, branch, change or time. `ebbing log` shows them."
            ) from None
        until = clock.to_micros(time)
        made = (self.log.entries[id].clock for id, at in self.times.items() if at <= until)
        return self.log.live(self.branch, max(made, default=until))

    def seqs(self, ids: Iterable[str]) -> list[int]:
        """Return these changes' numbers, without those that no revert or branch bears on."""
        entries = (self.log.entries[id] for id in ids)
        return [entry.seq for entry in entries if entry.operation not in FINAL]

    def diff(self, before: set[str], after: set[str], limit: int) -> Diff:
        """Return what differs between two sets of changes."""
        done, undone = self.seqs(after - before), self.seqs(before - after)
        return Diff(
            done=self.effects.first(done, limit),
            undone=self.effects.first(undone, limit),
            done_count=self.effects.count(done),
            undone_count=self.effects.count(undone),
        )

    def check_free(self, name: str) -> None:
        """Refuse a name for a new tag or branch that is a path, or is taken."""
        if not is_point_name(name):
            raise InputError(
                "A name has up to 64 letters, digits, dots and dashes, and is not a path. "
                "Use one such as `before-import`."
            )
        if name in (MAIN, *self.tags, *self.branches):
            raise InputError(f"A tag or branch is named {name} already. Choose another name.")

    def point(self, name: str, id: str) -> Point:
        """Describe a tag or a branch."""
        entries = self.log.entries
        own = self.seqs(each for each, entry in entries.items() if entry.branch == id)
        return Point(name=name, id=id, at=clock.from_micros(self.times[id]), changes=len(own))

    def entries(self, since: set[str], operation: str | None) -> Iterator[Logged]:
        """Yield this branch's changes that are not among `since`, newest first."""
        log, tags = self.log, {id: name for name, id in self.tags.items()}
        reverted = {each for id in self.now for each in log.targets.get((id, REVERTS), ())}
        for entry in log.entries.values():
            is_own = entry.id in self.now or entry.id in reverted
            if entry.id in since or not is_own or operation not in (None, entry.operation):
                continue
            note = tags.get(entry.id) or self._note(entry)
            count = self.effects.count([entry.seq])
            if note or count or entry.operation in ("forget", "expire"):
                yield Logged(
                    id=entry.id,
                    at=clock.from_micros(self.times[entry.id]),
                    operation=entry.operation,
                    actor=entry.actor,
                    branch=log.branch_names.get(entry.branch, MAIN),
                    reverted=entry.id in reverted,
                    note=note,
                    count=count,
                    effects=self.effects.first([entry.seq], _EFFECTS_SHOWN),
                )

    def _note(self, entry: LogEntry) -> str:
        log = self.log
        if undone := log.targets.get((entry.id, REVERTS)):
            return undone[0][:SHORT] if len(undone) == 1 else f"{len(undone):,} changes"
        ended = log.targets.get((entry.id, MERGES)) or log.targets.get((entry.id, DROPS))
        return log.branch_names.get(ended[0] if ended else entry.id, "")


def log(context: Context, since: str | None, operation: str | None, limit: int) -> list[Logged]:
    """Return the latest changes, or those since a point: of one operation, or of any."""
    with context.read() as (connection, _):
        past = Past(context, connection)
        earlier = set() if since is None else past.at(since)
        return list(islice(past.entries(earlier, operation), limit))


def diff(context: Context, since: str, until: str | None, limit: int) -> Diff:
    """Return what happened between two points. For one branch alone, that is what it holds."""
    with context.read() as (connection, _):
        past = Past(context, connection)
        if until is None and since in past.branches:
            fork = past.branches[since]
            return past.diff(past.at(fork), past.at(since), limit)
        return past.diff(past.at(since), past.now if until is None else past.at(until), limit)


def tag(context: Context, name: str) -> Point:
    """Name the present."""
    with context.change("tag") as change:
        Past(context, change.connection).check_free(name)
        change.mark(change.id, TAG, name)
        if change.connection.branch != MAIN:
            change.link(change.id, timelines.TAGS, change.connection.branch)
        return Past(context, change.connection).point(name, change.id)


def untag(context: Context, name: str) -> Point:
    """Take a tag away."""
    with context.change("tag") as change:
        past = Past(context, change.connection)
        if name not in past.tags:
            raise NotFoundError(f"No tag is named {name}. `ebbing tag` lists them.")
        change.mark(past.tags[name], TAG, None)
        return past.point(name, past.tags[name])


def named(context: Context, *, branches: bool) -> list[Point]:
    """Return the tags, or the open branches, oldest first."""
    with context.read() as (connection, _):
        past = Past(context, connection)
        return [past.point(*each) for each in (past.branches if branches else past.tags).items()]
