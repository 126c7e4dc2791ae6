"""Listing, naming, merging, excluding and including projects."""

from ebbing.core.errors import InputError
from ebbing.core.records import Project
from ebbing.engine.context import Context
from ebbing.engine.identity import enter_project, find_project
from ebbing.store import pauses
from ebbing.store import projects as stored
from ebbing.store.changes import Change
from ebbing.store.database import rows
from ebbing.store.projects import Projects, Rule


def all_projects(context: Context) -> list[Project]:
    """Return the user's projects, by name."""
    query = "SELECT scope, count(*) FROM live_records WHERE user = ? GROUP BY scope"
    with context.read() as (connection, projects):
        counts = dict(rows(connection, query, context.caller.user))
    found = [
        Project(
            id=project,
            name=name,
            aliases=tuple(
                text.removesuffix("/.git")
                for kind, text in projects.aliases_of(project)
                if kind not in ("root", "worktree") and text != name
            ),
            rule=projects.rule(project),
            records=sum(counts.get(member, 0) for member in projects.members(project)),
        )
        for project, name in projects.names.items()
        if projects.current(project) == project
    ]
    return sorted(found, key=lambda project: project.name)


def current(context: Context) -> Project | None:
    """Return the caller's project, if the store knows it."""
    with context.read() as (_, projects):
        project = find_project(projects, context.caller)
    return _described(context, projects.current(project)) if project else None


def add_name(context: Context, name: str, *, show: bool) -> Project:
    """Let a name lead to the caller's project and, with `show`, call it so."""
    project = _own(context)
    with context.change("project") as change:
        projects = Projects.load(change.connection, context.caller.user)
        owner = projects.aliases.get(("name", name))
        if owner and projects.current(owner) != project:
            raise InputError(
                f"Another project has the name {name}. "
                "Choose another, or join the two with `ebbing project merge`."
            )
        if show:
            stored.set_name(change, project, name)
        elif owner is None:
            stored.add_aliases(change, project, [("name", name)])
    return _described(context, project)


def merge(context: Context, name: str, into: str) -> Project:
    """Join two projects, by their names."""
    with context.change("project") as change:
        projects = Projects.load(change.connection, context.caller.user)
        source, target = (projects.current(projects.named(each)) for each in (name, into))
        if source != target:
            unite(change, source, target)
    return _described(context, target)


def unite(change: Change, source: str, target: str) -> None:
    """Make one project part of another. If either was excluded, the joined one is."""
    projects = Projects.load(change.connection, change.caller.user)
    stored.merge(change, source, target)
    if any(rules := (projects.rule(source), projects.rule(target))):
        _apply_rule(change, target, "excluded" if "excluded" in rules else "included")


def set_rule(context: Context, rule: Rule) -> Project:
    """Include or exclude the caller's project."""
    project = _own(context)
    with context.change("project") as change:
        _apply_rule(change, project, rule)
    return _described(context, project)


def _apply_rule(change: Change, project: str, rule: Rule) -> None:
    """An exclusion is a pause too, so that what was said during it stays out after it ends."""
    stored.set_rule(change, project, rule)
    if rule == "excluded":
        pauses.begin(change, project=project)
        return
    members = Projects.load(change.connection, change.caller.user).members(project)
    for interval in pauses.load(change.connection, change.caller.user):
        if interval.is_open and interval.project in members:
            pauses.end(change, interval)


def _own(context: Context) -> str:
    caller = context.caller
    with context.read() as (_, projects):
        # At a command line, a name that is not known is a typing error, and must not pass unseen.
        if caller.project is not None and caller.folder is not None:
            projects.named(caller.project)
    project = enter_project(context, any_folder=True)
    if project is None:
        raise InputError('This Memory has no project. Open it as Memory(project="name").')
    with context.read() as (_, projects):
        return projects.current(project)


def _described(context: Context, project: str) -> Project:
    return next(each for each in all_projects(context) if each.id == project)
