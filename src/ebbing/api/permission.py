"""Whether a caller may run an operation. What it may then see is the store's affair."""

from dataclasses import replace

from ebbing.api import arguments as check
from ebbing.api.operation import Needs
from ebbing.core.caller import Caller
from ebbing.core.errors import AccessError


def permitted(caller: Caller, name: str, needs: Needs) -> Caller:
    """Refuse a caller, or return it. One that is confined works in its first project by default."""
    if not caller.has(needs.access):
        if needs.access == "owner":
            raise AccessError(f"Only the user may run `{name}`. Ask them to.")
        raise AccessError(
            f"`{name}` needs {needs.access} access, and this token has {caller.access}. "
            f"Make one with `ebbing token create NAME --access {needs.access}`."
        )
    caller = replace(
        caller,
        project=check.optional_label(caller.project, "project"),
        agent=check.optional_label(caller.agent, "agent"),
        conversation=check.optional_label(caller.conversation, "conversation"),
        branch=check.optional_label(caller.branch, "branch"),
    )
    if not caller.confined_to:
        return caller
    if needs.across_projects or caller.branch:
        what = f"`{name}`" if needs.across_projects else "A branch"
        raise AccessError(f"{what} spans all projects. Use a token that is not confined to some.")
    check_project(caller, caller.project)
    return replace(caller, project=caller.project or caller.confined_to[0])


def check_project(caller: Caller, project: str | None) -> None:
    """Refuse the name of a project that is not among the caller's."""
    if project is not None and caller.confined_to and project not in caller.confined_to:
        own = ", ".join(caller.confined_to)
        raise AccessError(f"This token is not for that project. Its projects are: {own}.")
