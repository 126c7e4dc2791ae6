"""Importing files, each known by its content: a host's transcript, or an export."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from ebbing.ambient.transcripts import capture_transcript
from ebbing.core.errors import InputError
from ebbing.core.tally import Tally
from ebbing.engine.context import Context
from ebbing.history.load import is_export, load_export
from ebbing.sources.hosts import HOSTS
from ebbing.sources.jsonl import read_lines

Progress = Callable[[int, int], None]  # bytes done, and in all
_LINES_TO_TELL = 50


def past_transcripts() -> list[Path]:
    """Return the transcripts of every host that this user has."""
    return [path for host in HOSTS.values() for path in host.transcripts()]


def import_files(context: Context, paths: Sequence[Path], progress: Progress) -> Tally:
    """Import files, and the JSON Lines files within folders. One that fails stops no other."""
    files = list(dict.fromkeys(_files(paths)))
    sizes = [path.stat().st_size if path.is_file() else 0 for path in files]
    tally, done, total = Tally(), 0, sum(sizes)
    for path, size in zip(files, sizes, strict=True):
        try:
            own = _import_file(context, path, partial(_advance, progress, done, total))
            tally.add(own)
            tally.damaged += [str(path)] * bool(own.unreadable)
            tally.files += 1
        except InputError as error:
            tally.failures.append(str(error))
        done += size
        progress(done, total)
    return tally


def _advance(progress: Progress, done: int, total: int, offset: int) -> None:
    progress(done + offset, total)


def _files(paths: Sequence[Path]) -> Iterable[Path]:
    for given in paths:
        path = given.expanduser().absolute()
        found = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path} holds no .jsonl files. Name a transcript or an export.")
        yield from found


def _import_file(context: Context, path: Path, advance: Callable[[int], None]) -> Tally:
    lines = list(islice(read_lines(path), _LINES_TO_TELL))
    for entry in (line.entry for line in lines if line.entry):
        if is_export(entry):
            return load_export(context, path, advance)
        for host in HOSTS.values():
            if host.recognises(entry):
                return capture_transcript(context, host, path, importing=True, advance=advance)
    if not lines:
        return Tally()
    hosts = ", ".join(host.title for host in HOSTS.values())
    raise InputError(
        f"{path} is not a transcript or an export. Give JSON Lines from {hosts} or `ebbing export`."
    )
