"""Commands that read files into memory."""

import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ebbing.cli.options import Everywhere
from ebbing.cli.shell import Shell
from ebbing.cli.terminal import fail, progress_bar, say, short_path
from ebbing.core import clock
from ebbing.core.ingestion import FileLeft, FileRead, Ingested
from ebbing.text.plurals import counted

if TYPE_CHECKING:
    from ebbing.engine.context import Context

Paths = Annotated[list[Path], typer.Argument(metavar="PATH", help="Files or folders.")]
WithForgotten = Annotated[
    bool, typer.Option("--with-forgotten", help="Also store passages that you forgot.")
]
_NAMED = 12  # files in one list; `--json` has them all


def ingest(
    shell: Shell, paths: Paths, everywhere: Everywhere = False, restore: WithForgotten = False
) -> None:
    """Read files and folders into memory. A second run stores only what changed."""
    from ebbing.intake import ingesting

    context = _context(shell, everywhere)
    with progress_bar() as show:
        report = ingesting.ingest(context, ingesting.roots(paths), show, restore=restore)
    if shell.as_json or report != Ingested(failed=report.failed) or not report.failed:
        shell.answer(report, _report)
    raise typer.Exit(_failures(report.failed))


def watch(shell: Shell, paths: Paths, everywhere: Everywhere = False) -> None:
    """Ingest files and folders, and again whenever they change, until Ctrl-C."""
    from ebbing.intake import ingesting

    context, told = _context(shell, everywhere), list[FileLeft]()
    passes = ingesting.watch(context, ingesting.roots(paths), lambda *_: None, None)
    for number, report in enumerate(passes):
        if report.read or report.gone or not number:
            shell.answer(report, _news if number else _first_pass)
        _failures([each for each in report.failed if each not in told])
        told = report.failed
        sys.stdout.flush()


def _context(shell: Shell, everywhere: bool) -> "Context":
    client = shell.connect(folder=None) if everywhere else shell.client
    context = client.engine(downloads=True).context(client.caller)
    context.embedder()  # its download has a progress bar of its own
    return context


def _failures(failed: Sequence[FileLeft]) -> int:
    return max((fail(f"{short_path(each.path)}: {each.reason}") for each in failed), default=0)


def _report(report: Ingested) -> None:
    totals = f"{counted(report.added, 'passage')} added, {report.retired:,} retired"
    same = f" {counted(report.unchanged, 'file')} had not changed." * bool(report.unchanged)
    say((f"Read {counted(len(report.read), 'file')}", "bold"), f": {totals}.{same}")
    for each in sorted(report.read, key=lambda each: each.found is not False)[:_NAMED]:
        say("  ", *_line(each))
    if len(report.read) > _NAMED:
        missed = sum(each.found is False for each in report.read)
        outcome = f"misses {missed:,} in all" if missed else "finds them all"
        say((f"  … and {len(report.read) - _NAMED:,} more. A test recall {outcome}.", "dim"))
    if report.gone:
        say(("Faded", "bold"), f", as they are gone or no longer read: {_some(report.gone)}")
    _withheld(report.withheld)
    skipped = sorted(report.skipped, key=lambda each: each.reason)
    for reason, own in groupby(skipped, lambda each: each.reason):
        say(("Skipped", "bold"), f" {_some([each.path for each in own])}: ", (reason, "dim"))


def _withheld(files: Sequence[FileLeft]) -> None:
    for each in files[:_NAMED]:
        say(("Not all of", "bold"), f" {short_path(each.path)}: ", (each.reason, "yellow"))
    if len(files) > _NAMED:
        say((f"  … and {len(files) - _NAMED:,} more.", "dim"))


def _line(file: FileRead) -> list[str | tuple[str, str]]:
    counts = f"  {file.added:,} added" + f", {file.retired:,} retired" * bool(file.retired)
    tested = {True: (", found by recall", "green"), False: (", missed by recall", "yellow")}
    return [
        short_path(file.path),
        (counts, "dim"),
        "" if file.found is None else tested[file.found],
    ]


def _some(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - 5:,} more" * (len(paths) > 5)
    return ", ".join(map(short_path, paths[:5])) + more


def _first_pass(report: Ingested) -> None:
    _report(report)
    say("Watching for changes. Ctrl-C stops.")


def _news(report: Ingested) -> None:
    time = (f"{clock.now():%H:%M:%S}  ", "dim")
    for each in report.read:
        say(time, *_line(each))
    read = {each.path for each in report.read}
    _withheld([each for each in report.withheld if each.path in read])
    for path in report.gone:
        say(time, short_path(path), ("  gone or no longer read, so its passages have faded", "dim"))
