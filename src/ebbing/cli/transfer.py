"""Commands that bring memories in and take them out."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ebbing.cli.options import text_option
from ebbing.cli.shell import Shell
from ebbing.cli.terminal import fail, json_text, printable, progress_bar, say
from ebbing.core.errors import InputError
from ebbing.text.plurals import counted

if TYPE_CHECKING:
    from ebbing.api.importing import ImportReport
    from ebbing.engine.context import Context
    from ebbing.history.migrating import Migrated

_NOUNS, _PROJECTS_SHOWN = {"document": "passage"}, 5
Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="PATH", help="Transcripts, exports, other memory systems' stores, or folders."
    ),
]
OfUser = Annotated[
    str | None, text_option("Whose memories to take, from a store of several users.", "NAME")
]
AsMarkdown = Annotated[bool, typer.Option("--markdown", help="For people to read, not to import.")]


def import_(shell: Shell, paths: Paths = None, of_user: OfUser = None) -> None:
    """Bring in past conversations, or the given files. Safe to stop and repeat."""
    from ebbing.api.importing import import_files, past_transcripts

    client = shell.connect(folder=None, source="import")
    context = client.engine(downloads=True).context(client.caller)
    if files := paths or past_transcripts():
        context.embedder()  # its download has a progress bar of its own
    before = _awaiting(context)
    with progress_bar() as show:
        tally = import_files(context, files, partial(show, "Importing"), of_user)
    for failure in tally.failures:
        fail(failure)
    if tally.files or not tally.failures or shell.as_json:
        shell.answer(tally, _imported)
    for notice, count in _awaiting(context).items():
        if count > before[notice] and not shell.as_json:
            say((notice, "yellow"))
    raise typer.Exit(int(bool(tally.failures)))


def _awaiting(context: "Context") -> dict[str, int]:
    """Count what an import may leave for the user to act on."""
    from ebbing.engine.control import pauses_in_force
    from ebbing.kinds.directives import count_pending

    everywhere = [each for each in pauses_in_force(context) if each.conversation is None]
    return {
        "A directive waits for your approval: see `ebbing directive`.": count_pending(context),
        "Ebbing is paused, as it was at the export. `ebbing resume` ends that.": len(everywhere),
    }


def _imported(tally: "ImportReport") -> None:
    if not tally.files:
        say("No past conversations found. To import from elsewhere, name a file or a folder.")
        return
    say(f"Imported {counted(tally.added, 'new record')} from {counted(tally.files, 'file')}.")
    for count, noun, fate in (
        (tally.known, "record", "stored before"),
        (
            tally.withheld,
            "record" if tally.stores else "turn",
            "left out as paused, excluded, forgotten or empty",
        ),
        (tally.unreadable, "line", f"cut short or damaged, in {', '.join(tally.damaged[:3])}"),
        (tally.unusable_marks, "mark", "left out, such as a pin or an expiry with a wrong value"),
    ):
        if count:
            say((f"{counted(count, noun)} {fate}.", "dim"))
    for store in tally.stores:
        _migrated(store)
    if tally.unplaced:
        say(
            (
                f"Skipped what names no folder in {counted(len(tally.unplaced), 'file')}, as it "
                "may be from an excluded project. To bring one in, run "
                "`ebbing import FILE --project NAME`.",
                "yellow",
            )
        )
        for path in tally.unplaced:
            say((f"  {path}", "dim"))


def _migrated(store: "Migrated") -> None:
    kinds = ", ".join(counted(count, _NOUNS.get(kind, kind)) for kind, count in store.kinds.items())
    say(f"From {store.system}: {kinds or 'nothing new'}.")
    for note, count in store.notes.items():
        say((f"  {note[0].upper()}{note[1:]}: {count:,}", "dim"))
    if store.projects:
        names = ", ".join(store.projects[:_PROJECTS_SHOWN])
        more = ", …" * (len(store.projects) > _PROJECTS_SHOWN)
        say(f"  Some went to projects: {names}{more}")
        say(("  `ebbing recall -a` looks in all; `ebbing project merge` joins two.", "dim"))


def export(shell: Shell, markdown: AsMarkdown = False) -> None:
    """Print memories as JSON Lines, for `> FILE`. Plain text, of every project or a named one."""
    from ebbing.api.memory import Verbs
    from ebbing.history.markdown import markdown as blocks

    if markdown and shell.as_json:
        raise InputError("An export is either Markdown or JSON. Drop `--markdown` or `--json`.")
    shell.client.reach_daemon()
    engine, caller = shell.client.engine(), shell.client.caller
    if markdown:
        for block in blocks(engine.context(caller), shell.project):
            print(printable(block) if sys.stdout.isatty() else block, end="\n\n")
    else:
        for line in Verbs(engine, caller).export(project=shell.project):
            print(json_text(line))
