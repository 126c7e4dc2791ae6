"""What facts, patterns and skills share: saving under a name replaces what had that name."""

from dataclasses import replace
from datetime import timedelta

from ebbing.core.errors import NotFoundError
from ebbing.core.records import Draft, Record
from ebbing.engine.context import Context
from ebbing.engine.identity import scopes_seen
from ebbing.intake import notes
from ebbing.intake.revising import supersede
from ebbing.store import named, records
from ebbing.store.changes import Change
from ebbing.store.database import Connection
from ebbing.store.projects import Projects
from ebbing.store.vocabulary import REMOVED, SUPERSEDES


def holders(connection: Connection, new: Draft) -> list[Record]:
    """Return the other records that hold a draft's name in its own scope."""
    projects = Projects.load(connection, new.user)
    scopes = projects.members(new.project) if new.project else [None]
    found = named.of_kind(connection, new.user, new.kind, scopes, new.name)
    return [record for record in found if record.id != new.id]


def save(context: Context, new: Draft, *, backdated: bool = False) -> Record:
    """Store a draft in place of its name's holders. Saving the very same again changes nothing."""
    with context.read() as (connection, _):
        held = holders(connection, new)
        metas = [records.meta_of(connection, record.id) for record in held]
    fields = ("text", "title", "category")
    is_same = all(getattr(each, name) == getattr(new, name) for each in held for name in fields)
    if is_same and metas == [new.meta]:
        return held[0]
    if held and not backdated:
        new = replace(new, at=max(new.at, held[-1].at + timedelta(microseconds=1)))

    def take_over(change: Change) -> None:
        for old in holders(change.connection, new):
            if backdated and old.at > new.at:  # event time decides, not the order of writing
                change.link(old.id, SUPERSEDES, new.id)
            else:
                supersede(change, new.id, old)

    return notes.save(context, new.kind, new, then=take_over)


def current(context: Context, kind: str, name: str | None = None) -> dict[str, list[Record]]:
    """Return what the caller sees under each name of a kind, or under one."""
    with context.read() as (connection, projects):
        scopes = scopes_seen(projects, context.caller)
        return named.by_name(named.of_kind(connection, context.caller.user, kind, scopes, name))


def one(context: Context, kind: str, name: str) -> list[Record]:
    """Return what the caller sees under a name, which must exist."""
    if found := current(context, kind, name).get(name):
        return found
    raise _unknown(kind, name)


def versions(context: Context, kind: str, name: str) -> list[Record]:
    """Return all that was ever saved under a name, removed or not, oldest first."""
    with context.read() as (connection, projects):
        user, scopes = context.caller.user, scopes_seen(projects, context.caller)
        found = named.of_kind(connection, user, kind, scopes, name, replaced_too=True)
    if not (found := [record for record in found if record.state != "expired"]):
        raise _unknown(kind, name)
    return found


def remove(context: Context, kind: str, name: str) -> list[Record]:
    """Hide what the caller sees under a name. Returns what held until now."""
    found = one(context, kind, name)
    with context.change("remove") as change:
        hide_versions(change, found[0])
    return found


def hide_versions(change: Change, record: Record) -> None:
    """Hide a named record with its earlier versions, which would otherwise show in its place."""
    connection, user = change.connection, change.caller.user
    for each in named.of_kind(connection, user, record.kind, None, record.name, replaced_too=True):
        if each.project == record.project and each.state != "hidden":
            change.mark(each.id, REMOVED, True)


def _unknown(kind: str, name: str) -> NotFoundError:
    return NotFoundError(f"No {kind} is named {name}. `ebbing {kind}` lists them.")
