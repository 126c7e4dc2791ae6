"""Commands that bring memories in and take them out."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ebbing.cli.options import text_option
from ebbing.cli.shell import Shell
from ebbing.cli.terminal import fail, json_text, progress_bar, say
from ebbing.text.ages import counted

if TYPE_CHECKING:
    from ebbing.api.importing import ImportReport
    from ebbing.history.migrating import Migrated

_NOUNS, _PROJECTS_SHOWN = {"document": "passage"}, 5
Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="PATH", help="Transcripts, exports, other memory systems' stores, or folders."
    ),
]
OfUser = Annotated[str | None, text_option("Whose memories, in a store of several users.", "NAME")]


def import_(shell: Shell, paths: Paths = None, of_user: OfUser = None) -> None:
    """Bring in past conversations, or the given files. Safe to stop and repeat."""
    from ebbing.api.importing import import_files, past_transcripts

    client = shell.connect(folder=None, source="import")
    context = client.engine(downloads=True).context(client.caller)
    if files := paths or past_transcripts():
        context.embedder()  # its download has a progress bar of its own
    with progress_bar() as show:
        tally = import_files(context, files, partial(show, "Importing"), of_user)
    for failure in tally.failures:
        fail(failure)
    if tally.files or not tally.failures or shell.as_json:
        shell.answer(tally, _imported)
    raise typer.Exit(int(bool(tally.failures)))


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
    if "directive" in store.kinds:
        say(("  A directive waits for your approval: see `ebbing directive`.", "yellow"))


def export(shell: Shell) -> None:
    """Print memories as JSON Lines. It is plain text, of every project unless one is named."""
    from ebbing.api.memory import Verbs

    shell.client.reach_daemon()
    for line in Verbs(shell.client.engine(), shell.client.caller).export(project=shell.project):
        print(json_text(line))
