"""Importing files, each known by its content: a transcript, a chat archive or an export."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ebbing.ambient.transcripts import Imported, capture_transcript
from ebbing.core.errors import InputError
from ebbing.core.tally import Tally
from ebbing.engine.context import Context
from ebbing.history.load import is_export, load_export
from ebbing.sources.exports import EXPORTS, archive
from ebbing.sources.histories import History, Transcript
from ebbing.sources.hosts import HOSTS

Progress = Callable[[int, int], None]  # bytes done, and in all
# Claude Desktop's files are Claude Code's in another place, so it is asked first.
_HISTORIES: tuple[History, ...] = (*EXPORTS, *reversed(HOSTS.values()))
_USUAL_NAME = re.compile(
    r"(?i).*\.jsonl|(?:conversations|session-).*\.json|state\.db|opencode.*\.db|openclaw.*\.sqlite"
)


@dataclass(slots=True)
class ImportReport(Imported):
    """What became of all that was read."""


def past_transcripts() -> list[Path]:
    """Return the transcripts of every host that this user has."""
    return [path for host in HOSTS.values() for path in host.transcripts()]


def import_files(context: Context, paths: Sequence[Path], progress: Progress) -> ImportReport:
    """Import files, and the transcripts within folders. One that fails stops no other."""
    files = list(dict.fromkeys(_files(paths)))
    sizes = [path.stat().st_size if path.is_file() else 0 for path in files]
    tally, done, total = ImportReport(), 0, sum(sizes)
    for path, size in zip(files, sizes, strict=True):
        try:
            own = _import_file(context, path, partial(_advance, progress, done, total))
            tally.add(own)
            tally.damaged += [str(path)] * bool(own.unreadable)
            tally.unplaced += own.unplaced if isinstance(own, Imported) else []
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
        found = sorted(filter(_may_hold_turns, path.rglob("*"))) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path} holds no transcripts. For documents, run `ebbing ingest`.")
        yield from found


def _may_hold_turns(path: Path) -> bool:
    if path.suffix.lower() == ".zip":
        return archive.holds_conversations(path)
    return bool(_USUAL_NAME.fullmatch(path.name)) and path.is_file()


def _import_file(context: Context, path: Path, advance: Callable[[int], None]) -> Tally:
    # Merely opening the store's own files would drop SQLite's locks on them.
    if path.resolve().parent == context.engine.home.path and ".db" in path.name:
        raise InputError(f"{path} is this very store. Name a transcript or an export.")
    file = Transcript(path)
    if not file.start:
        return Tally()
    for history in _HISTORIES:
        if history.recognises(file):
            return capture_transcript(context, history, path, importing=True, advance=advance)
    if file.has_entry(is_export):
        return load_export(context, path, advance)
    if archive.is_empty(file):
        return Tally()
    raise InputError(
        f"{path} is not a transcript or an export that Ebbing knows. "
        "For a document, run `ebbing ingest`."
    )
