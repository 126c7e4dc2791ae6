"""The command that keeps several machines level."""

import shlex
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ebbing.cli.options import text_option
from ebbing.cli.shell import Shell
from ebbing.cli.terminal import progress_bar, say, short_path
from ebbing.core.errors import EbbingError, InputError
from ebbing.text.plurals import counted

if TYPE_CHECKING:
    from ebbing.core.syncing import Synced, SyncFolder


def sync(
    shell: Shell,
    folder: Annotated[
        Path | None, typer.Argument(help="By default, all that are in use.", metavar="FOLDER")
    ] = None,
    key: Annotated[
        str | None, text_option("The folder's key, to join it. `-` reads stdin.", "KEY")
    ] = None,
    share: Annotated[
        bool, typer.Option("--share", help="Share only this project, with a team.")
    ] = False,
    name: Annotated[
        str | None, text_option("What the others call you, or this machine.", "NAME")
    ] = None,
    show_key: Annotated[bool, typer.Option("--show-key", help="Print the folder's key.")] = False,
    leave: Annotated[bool, typer.Option("--leave", help="Stop using the folder.")] = False,
) -> None:
    """Keep one memory on several machines, through a folder that they share."""
    from ebbing.api.syncing import Sync

    is_adding = bool(key or share or name or shell.project)
    if shell.branch:
        raise InputError("A sync carries every branch. Leave out --branch and EBBING_BRANCH.")
    if (folder is None and (is_adding or show_key or leave)) or is_adding + show_key + leave > 1:
        raise InputError("Name a folder, and either join it, or show its key, or leave it.")
    client = shell.connect(project=_shared_project(shell) if share else shell.project)
    own = Sync(client.engine(downloads=True), client.caller)
    if folder and leave:
        left = "Nothing was deleted, and `forget` no longer reaches it."
        return shell.answer(
            {"left": own.leave(folder).folder},
            lambda _: say(f"This memory no longer syncs through {short_path(folder)}. {left}"),
        )
    if folder and show_key:
        found = own.key(folder)
        return shell.answer({"key": found}, lambda _: print(found))
    before = own.folders()
    if not (folder or before):
        raise InputError("No folder is in use yet. Start one with `ebbing sync FOLDER`.")
    key = sys.stdin.readline() if key == "-" else key
    if key and key.strip().startswith("ebbing-own") and sys.stdin.isatty():
        shell.confirm("All of your memory will reach whoever has this key. Is it your own?")
    added = own.add(folder, key=key, name=name) if folder else None
    with progress_bar() as show:
        synced = own.run(folder, progress=partial(show, "Reading"))
    is_new = added is not None and added not in before
    started = {"key": added.key} if added and is_new and not key else {}
    shell.answer({"folders": synced} | started, lambda _: _report(synced))
    if added and is_new and not shell.as_json:
        _welcome(added, has_started=not key)
        if added.project and not (share or shell.project):
            _say_if_elsewhere(shell, added.project)
    with suppress(EbbingError):  # which goes on from here
        client.reach_daemon(start=True)
    return None


def _shared_project(shell: Shell) -> str:
    from ebbing.engine.identity import enter_project

    context = shell.client.engine().context(shell.client.caller)
    project = None if shell.project else enter_project(context)
    with context.read() as (_, projects):
        if name := shell.project or projects.name(project):
            return name
    raise InputError("This folder is in no project. Run it in a repository, or give --project.")


def _say_if_elsewhere(shell: Shell, project: str) -> None:
    """Only a remote tells that a repository is the team's."""
    if (shell.client.call("projects.current") or {}).get("name") != project:
        cure = "For a repository with no remote, leave, and join from within it with --share."
        say((f"The folder that you are in is not known as that project. {cure}", "yellow"))


def _report(synced: list["Synced"]) -> None:
    for each in synced:
        news = [f"sent {counted(each.sent, 'change')}", f"received {each.received:,}"]
        news += [f"forgot {counted(each.forgotten, 'record')}"] * bool(each.forgotten)
        what = f" ({each.project})" if each.project else ""
        what += f", with {', '.join(each.others)}" if each.others else ""
        say((short_path(each.folder), "bold"), f"{what}: {', '.join(news)}.")
        if each.conflicts:
            found = f"  {counted(each.conflicts, 'conflict')} to settle; run `ebbing review`."
            say((found, "yellow"))
        for path in each.repeated:
            say((f"  {short_path(path)} repeats other files, which does no harm.", "dim"))
        for problem in each.problems:
            say((f"  {problem}", "yellow"))


def _welcome(folder: "SyncFolder", *, has_started: bool) -> None:
    if folder.project:
        say(
            f"All that is said in {folder.project}, whole conversations too, now reaches the team, "
            f"as from {folder.name}. All else stays private."
        )
    else:
        say("All of your memory now goes through this folder, sealed.")
    if has_started:
        who = "A teammate" if folder.project else "Another device of yours"
        say(f"{who} joins with this. Pass the key on by some other way than the folder:")
        print(f"  ebbing sync {shlex.quote(folder.folder)} --key {folder.key}")
