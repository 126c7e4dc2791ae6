"""Commands on the log of changes."""

from functools import partial
from typing import Annotated

import typer

from ebbing.cli import display
from ebbing.cli.display import Json
from ebbing.cli.options import DryRun, Limit, text_option
from ebbing.cli.shell import Shell
from ebbing.cli.terminal import Styled, argument_text, say, table
from ebbing.core.errors import InputError
from ebbing.core.ids import SHORT
from ebbing.text.plurals import counted

_POINT = "A tag, a branch, a change's id or a time."
Name = Annotated[str | None, typer.Argument(metavar="NAME", help="Without one, list them.")]


def log(
    shell: Shell,
    limit: Limit = 20,
    since: Annotated[str | None, text_option(_POINT, "POINT")] = None,
) -> None:
    """List the latest changes."""
    shell.answer({"changes": shell.client.call("history.log", since=since, limit=limit)}, _log)


def _log(result: Json) -> None:
    for change in result["changes"]:
        facts = [change["actor"], display.ago(change["at"])]
        facts += [f"on {change['branch']}"] * (change["branch"] != "main")
        say(
            (change["id"][:SHORT], "yellow"),
            (f"  {change['operation']} {change['note']}".rstrip(), "bold"),
            ("  " + " · ".join(facts), "dim"),
            (" · reverted" * change["reverted"], "red"),
        )
        _effects(change["effects"], change["count"], "    ")
    if not result["changes"]:
        say("No changes.")


def _effects(effects: list[Json], count: int, lead: Styled) -> None:
    for effect in effects:
        record = effect["record"]
        say(lead, f"{effect['what']} ", (record["id"][:SHORT], "cyan"), "  ", display.gist(record))
    if count > len(effects):
        say(lead, (f"… and {count - len(effects):,} more", "dim"))


def diff(
    shell: Shell,
    since: Annotated[str, typer.Argument(metavar="FROM", help=_POINT)],
    until: Annotated[str | None, typer.Argument(metavar="TO", help="By default, now.")] = None,
    limit: Limit = 100,
) -> None:
    """Show what changed between two points, or what a branch holds."""
    shell.answer(shell.client.call("history.diff", since=since, until=until, limit=limit), _diff)


def _diff(result: Json) -> None:
    _effects(result["undone"], result["undone_count"], ("- no longer ", "red"))
    _effects(result["done"], result["done_count"], ("+ ", "green"))
    if not (result["done"] or result["undone"]):
        say("No difference.")


def tag(
    shell: Shell,
    name: Name = None,
    delete: Annotated[bool, typer.Option("--delete", "-d", help="Delete the tag.")] = False,
) -> None:
    """Name the present, to compare with it or go back to it."""
    if name is None and not delete:
        shell.answer({"tags": shell.client.call("history.tags")}, partial(_points, "tag"))
        return
    point = shell.client.call("history.untag" if delete else "history.tag", name=_given(name))
    shell.answer(point, lambda _: say(f"{'Deleted the tag' if delete else 'Tagged'} {name}."))


def branch(
    shell: Shell,
    name: Name = None,
    drop: Annotated[bool, typer.Option("--delete", "-d", help="End it without a merge.")] = False,
) -> None:
    """Begin a branch, whose changes stay apart until they are merged."""
    if name is None and not drop:
        shell.answer(
            {"branches": shell.client.call("history.branches")}, partial(_points, "branch")
        )
        return
    point = shell.client.call("history.drop" if drop else "history.branch", name=_given(name))
    began = f"Began {name}. Work on it with `--branch {name}`, or with EBBING_BRANCH={name}."
    dropped = f"Deleted {name}, with {counted(point['changes'], 'change')}."
    shell.answer(point, lambda _: say(dropped if drop else began))


def _given(name: str | None) -> str:
    if name is None:
        raise InputError("Say which one: give its name.")
    return argument_text(name)


def _points(noun: str, result: Json) -> None:
    (found,) = result.values()
    table(
        [
            (
                each["name"],
                (display.ago(each["at"]), "dim"),
                counted(each["changes"], "change") if noun == "branch" else "",
            )
            for each in found
        ]
    )
    if not found:
        say(f"None yet. `ebbing {noun} NAME` makes one.")


def revert(
    shell: Shell,
    change: Annotated[str | None, typer.Argument(metavar="CHANGE", help="Its id in `log`.")] = None,
    to: Annotated[str | None, text_option("Undo all since a tag, change or time.", "POINT")] = None,
    dry_run: DryRun = False,
) -> None:
    """Undo a change, or go back to a point. It destroys nothing."""
    shell.answer(shell.client.call("history.revert", id=change, to=to, dry_run=dry_run), _applied)


def merge(
    shell: Shell, name: Annotated[str, typer.Argument(metavar="BRANCH")], dry_run: DryRun = False
) -> None:
    """Bring a branch into main, and show any conflicts."""
    shell.answer(shell.client.call("history.merge", name=name, dry_run=dry_run), _applied)


def _applied(result: Json) -> None:
    _diff(result)
    say()
    display.conflicts(result["conflicts"])
    undo = result["id"] and f"`ebbing revert {result['id'][:SHORT]}` undoes this."
    say(undo or "Nothing was changed.")
