"""Which changes count on main and on each branch. It all follows from the log.

A revert is a change that switches others off. A branch sees main up to its fork, and its own
changes; a merge makes those count on main. The `live_` views read the tables that are kept here.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from ebbing.core import clock
from ebbing.core.caller import Caller
from ebbing.core.errors import NotFoundError
from ebbing.store.database import MAIN, Connection, rows, value

REVERTS, MERGES, DROPS, TAGS = "reverts", "merges", "drops", "tags"  # links between changes
BRANCH, TAG = "branch", "tag"  # marks on changes, which name them
EXPIRE = "expire"  # it destroys on every branch, so what it hides must be hidden on each too


class LogEntry(NamedTuple):
    """One change. A branch's id is that of the change that began it."""

    seq: int
    id: str
    clock: int
    branch: str
    actor: str
    operation: str


@dataclass(frozen=True, slots=True)
class Log:
    """One user's changes, newest first, and how they act on each other."""

    entries: dict[str, LogEntry]
    targets: dict[tuple[str, str], list[str]]  # by a link's source and type
    branch_names: dict[str, str]  # by id, oldest first, ended ones too

    @classmethod
    def load(cls, connection: Connection, user: str) -> "Log":
        """Read the whole log."""
        query = f"""SELECT {", ".join(LogEntry._fields)} FROM changes WHERE user = ?
                    ORDER BY clock DESC, id DESC"""
        entries = {row[1]: LogEntry(*row) for row in rows(connection, query, user)}
        targets = defaultdict(list)
        query = "SELECT source, type, target FROM links WHERE type IN (?, ?, ?, ?)"
        for source, kind, target in rows(connection, query, REVERTS, MERGES, DROPS, TAGS):
            targets[source, kind].append(target)
        named = dict(rows(connection, "SELECT target, value FROM marks WHERE type = ?", BRANCH))
        names = {id: named[id] for id in reversed(entries) if id in named}
        return cls(entries, dict(targets), names)

    def live(self, branch: str, until: int = clock.NEVER) -> set[str]:
        """Return the ids of the changes that count on a branch, or counted at a time."""
        fork = self.entries[branch].clock if branch in self.entries else clock.NEVER
        live, reverted, on_main = set(), set[str](), {MAIN}
        for entry in self.entries.values():
            is_seen = entry.branch == branch or (entry.clock <= fork and entry.branch in on_main)
            is_seen = is_seen or entry.operation == EXPIRE
            if is_seen and entry.clock <= until and entry.id not in reverted:
                live.add(entry.id)
                reverted.update(self.targets.get((entry.id, REVERTS), ()))
                on_main.update(self.targets.get((entry.id, MERGES), ()))
        return live

    def open_branches(self) -> dict[str, str]:
        """Return the ids of the branches that are neither merged nor dropped, by name."""
        live, found = self.live(MAIN), dict[str, str]()
        ended = {
            target
            for (source, kind), targets in self.targets.items()
            if kind in (MERGES, DROPS) and source in live
            for target in targets
        }
        for branch, name in self.branch_names.items():
            if branch not in ended:  # one that a revert has reopened may share its name
                found[f"{name}-{branch[:6]}" if name in found else name] = branch
        return found


def times(connection: Connection, log: Log) -> dict[str, int]:
    """Return when each change was made, oldest first, as nearly as is known.

    After one change under a clock that was ahead, all later ones' clocks are ahead too. Such a
    change has the time at which its records were written, or else that of the change before.
    """
    found = {id: entry.clock for id, entry in reversed(log.entries.items())}
    soon = clock.to_micros(clock.now()) + clock.DAY
    latest = max((time for time in found.values() if time <= soon), default=None)
    query = "SELECT written FROM records WHERE change = ? AND written <= ? LIMIT 1"
    for id in [id for id, time in found.items() if time > soon]:
        written = value(connection, query, log.entries[id].seq, soon)
        latest = max(filter(None, (latest, written)), default=None)
        found[id] = latest or found[id]
    return found


def rebuild(connection: Connection, user: str) -> None:
    """Work out anew what is hidden where, after a revert or a branch's start or end."""
    log = Log.load(connection, user)
    branches = log.open_branches()
    connection.execute(
        """DELETE FROM hidden WHERE change IN (SELECT seq FROM changes WHERE user = ?);
           DELETE FROM branches WHERE user = ?""",
        (user, user),
    )
    connection.executemany(
        "INSERT INTO branches (user, name, id) VALUES (?, ?, ?)",
        [(user, *each) for each in branches.items()],
    )
    for branch in (MAIN, *branches.values()):
        live = log.live(branch)
        hidden = [(branch, entry.seq) for entry in log.entries.values() if entry.id not in live]
        connection.executemany("INSERT INTO hidden VALUES (?, ?)", hidden)


def hide_from_others(connection: Connection, user: str, seq: int, branch: str) -> None:
    """Keep a new change from all but its own branch."""
    connection.execute(
        """INSERT INTO hidden SELECT id, ?2
           FROM (SELECT id FROM branches WHERE user = ?1 UNION SELECT ?4) WHERE id != ?3""",
        (user, seq, branch, MAIN),
    )


def find_branch(connection: Connection, user: str, name: str | None) -> str:
    """Return an open branch's id."""
    if name in (None, MAIN):
        return MAIN
    found = value(connection, "SELECT id FROM branches WHERE user = ? AND name = ?", user, name)
    if found is None:
        raise NotFoundError(f"No open branch is named {name}. `ebbing branch` lists them.")
    return str(found)


def enter(connection: Connection, caller: Caller) -> None:
    """Let the rest of a transaction see the caller's branch, and no project that it may not."""
    connection.confined_to = caller.confined_to
    connection.branch = find_branch(connection, caller.user, caller.branch)
