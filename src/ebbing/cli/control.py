"""Commands that decide what Ebbing keeps."""

import os
import sys
from typing import Annotated

import typer

from ebbing.cli import display
from ebbing.cli.display import Json
from ebbing.cli.options import DryRun, Name, text_option
from ebbing.cli.safekeeping import keeps_copies
from ebbing.cli.shell import Shell, add_commands, group
from ebbing.cli.terminal import argument_text, say, table
from ebbing.core.ids import SHORT
from ebbing.text.plurals import counted

_PREVIEW = 5
Conversation = Annotated[
    str | None, text_option("Only this conversation; `last` is the one used last.", "ID")
]
Which = Annotated[str | None, typer.Argument(metavar="NAME", help="By default, this folder's.")]


def forget(
    shell: Shell,
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID", help="Records' ids.")] = None,
    conversation: Annotated[str | None, text_option("All of this conversation.", "ID")] = None,
    file: Annotated[str | None, text_option("All of this file or folder.", "PATH")] = None,
    since: Annotated[str | None, text_option("All from this date or time on.", "TIME")] = None,
    until: Annotated[str | None, text_option("All up to this date or time.", "TIME")] = None,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", "-a", help="Apply the dates to every project.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Destroy memories for good. Give ids, a conversation, a file, dates, or a whole --project."""
    selection = {
        "id": ids or None,
        "conversation": conversation,
        "file": file and os.path.abspath(os.path.expanduser(file)),
        "project": None if ids else shell.project,
        "since": since,
        "until": until,
        "all_projects": all_projects,
    }
    # A script that names ids has said exactly what it wants.
    if dry_run or not (shell.yes or (ids and not sys.stdin.isatty())):
        found = shell.client.call("forget", **selection, dry_run=True)
        if dry_run or not found["count"]:
            shell.answer(found | {"dry_run": dry_run}, lambda _: _preview(shell, found))
            return
        if not shell.as_json:
            _preview(shell, found)
        shell.confirm("There is no undo. Forget?")
        selection = {"id": found["ids"]}  # what was shown, and nothing that arrived since
    gone = shell.client.call("forget", **selection)
    shell.answer(gone, lambda _: say(f"Forgot {counted(gone['count'], 'record')}."))
    if gone["repeats"] and not shell.as_json:
        others = " ".join(each[:SHORT] for each in gone["repeats"])
        say(f"It was said at other times too. `ebbing forget {others}` takes those.")
    if gone["count"] and not shell.as_json and keeps_copies(shell):
        cure = "`ebbing backup --drop-older` replaces them now."
        say(
            (
                f"Earlier backups may hold it, sealed; a restore here leaves it out. {cure}",
                "dim",
            )
        )


def _preview(shell: Shell, found: Json) -> None:
    for record in found["ids"][:_PREVIEW]:
        display.brief(shell.client.call("get", id=record))
    if found["count"] > _PREVIEW:
        say((f"… and {found['count'] - _PREVIEW:,} more", "dim"))
    say(f"This would forget {counted(found['count'], 'record')}.")
    if found["shared"]:
        cure = "To clear only your copy, first run `ebbing sync FOLDER --leave`."
        say((f"Your team would lose {found['shared']:,} of them too. {cure}", "yellow"))


def pause(shell: Shell, conversation: Conversation = None) -> None:
    """Capture and inject nothing until `resume`. What is said meanwhile is never stored."""
    _mention_projects(shell, "exclude")
    if conversation not in (None, "last") and not shell.client.call(
        "recent", conversation=conversation, all_projects=True, limit=1
    ):
        say(("No stored conversation has that id. Is it right?", "yellow"), stderr=True)
    shell.answer({"pauses": shell.client.call("pauses.begin", conversation=conversation)}, _pauses)


def resume(shell: Shell, conversation: Conversation = None) -> None:
    """End all pauses, or one conversation's."""
    _mention_projects(shell, "include")
    shell.answer({"pauses": shell.client.call("pauses.end", conversation=conversation)}, _pauses)


def _mention_projects(shell: Shell, verb: str) -> None:
    if shell.project and not shell.as_json:
        say(f"A pause is for all projects. For one, use `ebbing project {verb}`.", stderr=True)


def _pauses(result: Json) -> None:
    for each in result["pauses"]:
        where = f"in conversation {each['conversation']}" if each["conversation"] else "everywhere"
        say(("Paused", "yellow"), f" {where}. `ebbing resume` ends it.")
    if not result["pauses"]:
        say("No pause is in force now.")


def list_(shell: Shell) -> None:
    """List projects. Each git repository is one; so is a folder that you name or exclude."""
    found, here = shell.client.call("projects.all"), shell.client.call("projects.current")
    shell.answer({"projects": found, "current": here and here["name"]}, _projects)


def _projects(result: Json) -> None:
    if not result["projects"]:
        say("No projects yet. A git repository becomes one with its first memory.")
    table(
        [
            (
                f"{'*' if each['name'] == result['current'] else ' '} {each['name']}",
                counted(each["records"], "record"),
                (each["rule"] or "", "yellow"),
                (", ".join(each["aliases"]), "dim"),
            )
            for each in result["projects"]
        ]
    )


def name(shell: Shell, new: Name) -> None:
    """Give this project a new name. The old one keeps working."""
    renamed = shell.client.call("projects.rename", name=argument_text(new))
    shell.answer(renamed, lambda _: say(f"This project is now {renamed['name']}."))


def alias(shell: Shell, new: Name) -> None:
    """Give this project one more name."""
    found = shell.client.call("projects.alias", name=argument_text(new))
    shell.answer(found, lambda _: say(f"{new} now also means {found['name']}."))


def merge(shell: Shell, source: Name, into: Annotated[str, typer.Argument(metavar="INTO")]) -> None:
    """Make two projects one."""
    from ebbing.api.syncing import Sync

    teams = {each.project for each in Sync(shell.client.engine(), shell.client.caller).folders()}
    known = shell.client.call("projects.all")
    named = [each["name"] for each in known if {source, into} & {each["name"], *each["aliases"]}]
    if shared := [name for name in named if name in teams]:
        shell.confirm(f"A team shares {shared[0]}, and would get all of both. Merge them for good?")
    elif sys.stdin.isatty():
        shell.confirm(f"There is no undo. Merge {source} into {into}?")
    joined = shell.client.call("projects.merge", name=source, into=into)
    total = counted(joined["records"], "record")
    shell.answer(joined, lambda _: say(f"{joined['name']} now has {total}."))


def exclude(shell: Shell, which: Which = None) -> None:
    """Capture and inject nothing in a project, or in a folder and all below it."""
    found = shell.connect(project=which or shell.project).call("projects.exclude")
    held = f" It still holds {counted(found['records'], 'record')}." * bool(found["records"])
    shell.answer(found, lambda _: say(f"Ebbing is off in {found['name']}.{held}"))


def include(shell: Shell, which: Which = None) -> None:
    """Capture and inject in a project: undo `exclude`, or opt in under the setting `opt_in`."""
    found = shell.connect(project=which or shell.project).call("projects.include")
    shell.answer(found, lambda _: say(f"Ebbing is on in {found['name']}."))


project = group(list_, "List, name, merge, exclude and include projects.")
add_commands(project, list_, name, alias, merge, exclude, include)
