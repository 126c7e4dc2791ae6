"""Conflicts that await the user, and settling them."""

from typing import Any

from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.knowledge import Conflict
from ebbing.core.records import Record
from ebbing.engine.context import Context
from ebbing.engine.identity import is_in_a_project, scopes_seen
from ebbing.intake.revising import retire
from ebbing.store.database import Connection, rows
from ebbing.store.fetching import fetch_ids, read_record
from ebbing.store.named import Scopes
from ebbing.store.projects import Projects
from ebbing.store.vocabulary import COMPATIBLE

_OPEN = """SELECT c.source, source_start, source_stop, target, start, stop, a.scope, b.scope
           FROM open_conflicts c JOIN placed_records a ON a.id = c.source
           JOIN placed_records b ON b.id = target WHERE b.user = ?
           GROUP BY 1, 2, 3, 4, 5, 6 ORDER BY min(c.row)"""  # two devices may have found the same


def _open_links(connection: Connection, user: str, scopes: Scopes | None = None) -> list[Any]:
    """Each is two ids, with a span after either. Both records lie in `scopes`, if given."""
    found = rows(connection, _OPEN, user)
    return [link[:6] for link in found if scopes is None or set(link[6:]) <= set(scopes)]


def open_conflicts(
    connection: Connection, user: str, scopes: Scopes | None = None, latest: int = 0
) -> list[Conflict]:
    """Return a user's, in some projects or all, or only the `latest` of those. Oldest first."""
    if (names := connection.confined_to) is not None:
        allowed = Projects.load(connection, user).members_named(names)
        scopes = [each for each in allowed if scopes is None or each in scopes]
    links = _open_links(connection, user, scopes)[-latest:]
    found = fetch_ids(connection, user, (each for link in links for each in link[::3]))
    conflicts = []
    for link in links:
        sides = [
            (found[side], (start or 0, stop or len(found[side].text)))
            for side, start, stop in (link[3:], link[:3])
        ]
        (earlier, first), (later, second) = sorted(sides, key=lambda side: side[0].at)
        if earlier.state == later.state == "stored":
            conflicts.append(
                Conflict(earlier=earlier, later=later, earlier_span=first, later_span=second)
            )
    return conflicts


def listing(context: Context, latest: int = 0) -> list[Conflict]:
    """Return those that the caller's project sees; outside any project, all."""
    caller = context.caller
    with context.read() as (connection, projects):
        scopes = scopes_seen(projects, caller) if is_in_a_project(caller) else None
        return open_conflicts(connection, caller.user, scopes, latest)


def settle(context: Context, keep: str, *, both: bool) -> Record:
    """End a record's conflicts: it replaces what it was at odds with, or all of them hold."""
    user = context.caller.user
    with context.change("settle") as change:
        connection = change.connection
        record = read_record(connection, user, keep)
        own = [link for link in _open_links(connection, user) if record.id in link[::3]]
        if not own:
            raise NotFoundError(f"The record {keep} is in no conflict. `ebbing review` lists them.")
        if record.kind == "directive" and context.caller.trust != "user":
            raise InputError("Only the user may settle that. Ask them to.")
        for link in own:
            kept, other = (link[:3], link[3:]) if link[0] == record.id else (link[3:], link[:3])
            if both:
                change.link(link[0], COMPATIBLE, link[3])
            else:
                retire(
                    change, record.id, kept[1:], read_record(connection, user, other[0]), other[1:]
                )
        return read_record(connection, user, record.id)
