"""Commands that bring memories in and take them out."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ebbing.cli.shell import Shell
from ebbing.cli.terminal import fail, json_text, progress_bar, say
from ebbing.text.ages import counted

if TYPE_CHECKING:
    from ebbing.ambient.transcripts import Imported

Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="PATH", help="Transcripts, exports, or folders of them."),
]


def import_(shell: Shell, paths: Paths = None) -> None:
    """Bring in past conversations, or the given files. Safe to stop and repeat."""
    from ebbing.api.importing import import_files, past_transcripts

    client = shell.connect(folder=None, source="import")
    context = client.engine(downloads=True).context(client.caller)
    if files := paths or past_transcripts():
        context.embedder()  # its download has a progress bar of its own
    with progress_bar() as show:
        tally = import_files(context, files, partial(show, "Importing"))
    for failure in tally.failures:
        fail(failure)
    if tally.files or not tally.failures or shell.as_json:
        shell.answer(tally, _imported)
    raise typer.Exit(int(bool(tally.failures)))


def _imported(tally: "Imported") -> None:
    if not tally.files:
        say("No past conversations found. To import from elsewhere, name a file or a folder.")
        return
    say(f"Imported {counted(tally.added, 'new record')} from {counted(tally.files, 'file')}.")
    for count, noun, fate in (
        (tally.known, "record", "stored before"),
        (tally.withheld, "turn", "left out as paused, excluded, forgotten or empty"),
        (tally.unreadable, "line", f"cut short or damaged, in {', '.join(tally.damaged[:3])}"),
    ):
        if count:
            say((f"{counted(count, noun)} {fate}.", "dim"))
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


def export(shell: Shell) -> None:
    """Print memories as JSON Lines. It is plain text, of every project unless one is named."""
    from ebbing.api.memory import Verbs

    shell.client.reach_daemon()
    for line in Verbs(shell.client.engine(), shell.client.caller).export(project=shell.project):
        print(json_text(line))
