"""What devices did without knowing of each other. Each device reaches the same verdicts."""

from collections import defaultdict

from ebbing.engine import catalogue
from ebbing.engine.context import Context
from ebbing.history.branching import mend_chains, rivals
from ebbing.store import timelines
from ebbing.store.changes import Change
from ebbing.store.database import column, rows, value
from ebbing.store.projects import Projects, add_aliases, set_name
from ebbing.store.vocabulary import CONFLICTS

# Two devices settled one conflict in opposite ways, and so neither side would hold.
_OVERRULED = """SELECT DISTINCT earlier.id FROM live_links a
    JOIN live_links b ON b.source = a.target AND b.target = a.source AND b.type = a.type
    JOIN changes earlier ON earlier.seq = a.change JOIN changes later ON later.seq = b.change
    WHERE a.type = 'supersedes' AND a.start IS NULL AND b.start IS NULL AND earlier.user = ?
    AND earlier.operation IN ('settle', 'link', 'sleep')
    AND (earlier.clock, earlier.id) < (later.clock, later.id)"""
_EVER_FLAGGED = "SELECT 1 FROM links WHERE source = ? AND type = 'conflicts' AND +target = ?"


def reconcile(context: Context) -> int:
    """Act on whatever has arrived since the last time. Returns how many conflicts that flagged."""
    user, unsettled = context.caller.user, "folders WHERE user = ? AND NOT is_settled"
    with context.read() as (connection, _):
        if not value(connection, f"SELECT 1 FROM {unsettled}", user):
            return 0
    with context.change("sync") as change:
        connection = change.connection
        _unite_projects(Change(connection, change.caller, "project"))
        if overruled := column(connection, _OVERRULED, user):
            revert = Change(connection, change.caller, "revert")
            for each in overruled:
                revert.link(revert.id, timelines.REVERTS, each)
            timelines.rebuild(connection, user)
        mend_chains(change)
        connection.execute("UPDATE folders SET is_settled = 1 WHERE user = ?", (user,))
        return _flag_rivals(change)


def _flag_rivals(change: Change) -> int:
    connection, count = change.connection, 0
    query = "SELECT count(DISTINCT device) FROM changes WHERE seq IN (?, ?)"
    for earlier, later in rivals(connection, change.caller.user):
        is_apart = value(connection, query, earlier.change, later.change) == 2
        if is_apart and not value(connection, _EVER_FLAGGED, later.id, earlier.id):
            count += change.link(later.id, CONFLICTS, earlier.id)
    return count


def _unite_projects(change: Change) -> None:
    """Projects of one name or remote are one, unless they are different repositories."""
    connection, user = change.connection, change.caller.user
    claims = defaultdict[tuple[str, str], set[str]](set)
    query = "SELECT kind, value, project FROM aliases WHERE user = ? AND kind IN ('remote', 'name')"
    for kind, text, project in rows(connection, query, user):
        claims[kind, text].add(project)
    for alias, claimants in sorted(claims.items(), reverse=True):
        if len(claimants) == 1:
            continue
        keeper, *others = sorted(set(map(Projects.load(connection, user).current, claimants)))
        for other in others:
            projects = Projects.load(connection, user)
            if alias[0] == "remote" or not _are_apart(projects, keeper, other):
                catalogue.unite(change, other, keeper)
            elif projects.name(other) == projects.name(keeper) == alias[1]:
                set_name(change, other, f"{alias[1]}-{other[:6]}")
                add_aliases(change, keeper, [alias])


def _are_apart(projects: Projects, one: str, other: str) -> bool:
    for kind in ("remote", "root"):
        own, theirs = (set(projects.aliases_of(each, kind)) for each in (one, other))
        if own and theirs:
            return own.isdisjoint(theirs)
    return False
