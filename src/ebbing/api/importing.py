"""Importing files, each known by its content: a transcript, an archive, an export or a store."""

import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ebbing.ambient.transcripts import Imported, capture_transcript
from ebbing.core.errors import InputError
from ebbing.core.tally import Tally
from ebbing.engine.context import Context
from ebbing.history.backups.archive import is_backup
from ebbing.history.lines import is_export
from ebbing.history.migrating import Migrated, migrate
from ebbing.history.replaying import load_export
from ebbing.sources.exports import EXPORTS, archive
from ebbing.sources.histories import History, Transcript
from ebbing.sources.hosts import HOSTS
from ebbing.sources.peers import owner_of
from ebbing.sources.peers.base import Findings, Peer
from ebbing.sources.peers.files import StoreFile

Progress = Callable[[int, int], None]  # bytes done, and in all
# Claude Desktop's files are Claude Code's in another place, so it is asked first.
_HISTORIES: tuple[History, ...] = (*EXPORTS, *reversed(HOSTS.values()))
_HOSTS_DATABASE = re.compile(r"state\.db|opencode.*\.db|openclaw.*\.sqlite")
_USUAL_NAME = re.compile(
    rf"(?i).*\.jsonl|(?:conversations|session-).*\.json|{_HOSTS_DATABASE.pattern}"
)
_STORE_SUFFIXES = (".db", ".sqlite", ".sqlite3", ".json", ".jsonl", ".md", ".txt")
_AGAIN = "Copy or export it again, and import that: nothing is stored twice."
_ASIDE = re.compile(r"(?i)backup|\.bak\b|^node_modules$|^site-packages$|^\.git$")


@dataclass(slots=True)
class ImportReport(Imported):
    """What became of all that was read. The counts include those of other systems' `stores`."""

    stores: list[Migrated] = field(default_factory=list)


def past_transcripts() -> list[Path]:
    """Return the transcripts of every host that this user has."""
    return [path for host in HOSTS.values() for path in host.transcripts()]


def import_files(
    context: Context, paths: Sequence[Path], progress: Progress, of_user: str | None = None
) -> ImportReport:
    """Import files, and the transcripts and stores in folders. One that fails stops no other."""
    report, done = ImportReport(), 0
    with tempfile.TemporaryDirectory(prefix="ebbing-import-") as scratch:
        survey = _Survey(context, Path(scratch), report)
        for path in paths:
            survey.add(path.expanduser().absolute())
        total = sum(map(_size, [*survey.others, *survey.claimed]))
        # Transcripts go first, so that another system's copy of a turn is known for one.
        for path in survey.others:
            try:
                own = _import_file(context, path, partial(_advance, progress, done, total))
                report.add(own)
                report.damaged += [str(path)] * bool(own.unreadable)
                report.unplaced += own.unplaced if isinstance(own, Imported) else []
                report.files += 1
                if own.unreadable and Transcript(path).has_entry(is_export):
                    report.failures.append(f"The export {path} is damaged. {_AGAIN}")
            except InputError as error:
                report.failures.append(str(error))
            progress(done := done + _size(path), total)
        for peer, files in survey.stores.items():
            size = sum(_size(file.path) for file in files)
            _import_store(
                context, peer, files, of_user, report, partial(_share, progress, done, size, total)
            )
            progress(done := done + size, total)
    return report


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _advance(progress: Progress, done: int, total: int, offset: int) -> None:
    progress(done + offset, total)


def _share(progress: Progress, done: int, size: int, total: int, share: float) -> None:
    progress(done + int(size * share), total)


class _Survey:
    """Sorts files into other systems' stores and the rest."""

    def __init__(self, context: Context, scratch: Path, report: ImportReport) -> None:
        self.stores: dict[Peer, list[StoreFile]] = {}
        self.claimed: set[Path] = set()
        self.others: dict[Path, None] = {}
        self._context, self._scratch, self._failures = context, scratch, report.failures

    def add(self, path: Path) -> None:
        if not path.is_dir():
            self.others |= {} if self._claim(path) else {path: None}
            return
        inside = sorted(path.rglob("*"))
        claimed = {
            each for each in inside if _may_be_a_store(each.relative_to(path)) and self._claim(each)
        }
        found = [each for each in inside if each not in claimed and _may_hold_turns(each)]
        if claimed:  # a store has logs of its own
            found = list(filter(_is_known, found))
        elif not found:
            self._failures.append(
                f"{path} holds no transcripts, and no store that Ebbing knows. "
                "For documents, run `ebbing ingest`."
            )
        self.others |= dict.fromkeys(found)

    def _claim(self, path: Path) -> bool:
        if path in self.claimed:
            return True
        if _is_own(self._context, path) or _HOSTS_DATABASE.fullmatch(path.name):
            return False
        try:
            if not path.is_file() or not (peer := owner_of(file := StoreFile(path, self._scratch))):
                return False
            self.stores.setdefault(peer, []).append(file)
        except InputError as error:
            self._failures.append(str(error))
        self.claimed.add(path)
        return True


def _import_store(
    context: Context,
    peer: Peer,
    files: Sequence[StoreFile],
    of_user: str | None,
    report: ImportReport,
    advance: Callable[[float], None],
) -> None:
    peer.read_all(files, found := Findings())
    own = migrate(context, peer, [file.path for file in files], found, of_user, advance)
    report.failures += found.failures
    if own.added or own.known or own.withheld or not found.failures:
        report.add(Tally(added=own.added, known=own.known, withheld=own.withheld))
        report.files += len(files)
        report.stores.append(own)


def _may_be_a_store(inner: Path) -> bool:
    """A backup would bring back what was deleted since."""
    is_aside = any(map(_ASIDE.search, inner.parts))
    return inner.suffix.lower() in _STORE_SUFFIXES and not is_aside


def _is_known(path: Path) -> bool:
    file = Transcript(path)
    with suppress(InputError):
        return any(each.recognises(file) for each in _HISTORIES) or file.has_entry(is_export)
    return True  # so that its error is reported


def _is_own(context: Context, path: Path) -> bool:
    """Merely opening the store's own files would drop SQLite's locks on them."""
    return context.engine.home.holds(path.resolve()) and ".db" in path.name


def _may_hold_turns(path: Path) -> bool:
    if path.suffix.lower() == ".zip":
        return archive.holds_conversations(path)
    return bool(_USUAL_NAME.fullmatch(path.name)) and path.is_file()


def _import_file(context: Context, path: Path, advance: Callable[[int], None]) -> Tally:
    if _is_own(context, path):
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
    if is_backup(path):
        raise InputError(f"{path} is a backup. Run `ebbing restore` with it.")
    raise InputError(
        f"{path} is not a transcript, an export or a store that Ebbing knows. "
        "For a document, run `ebbing ingest`."
    )
