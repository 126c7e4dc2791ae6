"""Ingesting files and folders: once, or for as long as they change."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ebbing.core import clock
from ebbing.core.errors import InputError, ModelError
from ebbing.core.ingestion import FileLeft, FileRead, Ingested
from ebbing.core.system import file_lock
from ebbing.encoders import media
from ebbing.engine.context import Context
from ebbing.engine.identity import enter_project
from ebbing.intake.documents import Shelf
from ebbing.recall import retrieve
from ebbing.recall.scope import Scope
from ebbing.sources import formats
from ebbing.sources.formats.base import File, NotReadError, Senses
from ebbing.sources.passages import Passage, passages
from ebbing.store import cursors
from ebbing.text.scrub import well_formed

Progress = Callable[[str, int, int], None]  # what is being done, how much of it is, and of how much
_CUE_CHARACTERS = 200


def roots(paths: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """Return each path in full, once."""
    if not paths or not all(isinstance(p, str | os.PathLike) and os.fspath(p) for p in paths):
        raise InputError("There is nothing to ingest. Name a file or a folder.")
    return list(dict.fromkeys(Path(os.path.realpath(os.path.expanduser(p))) for p in paths))


def ingest(context: Context, paths: Sequence[Path], progress: Progress) -> Ingested:
    """Store what is new in some files and retire what went. A file that fails stops no other."""
    with file_lock(context.engine.home.run / "ingest.lock"):
        run = _Run(context, progress)
        files = list(dict.fromkeys(file for root in paths for file in run.survey(root)))
        for number, file in enumerate(files):
            run.take(file, number, len(files))
    run.test_recall()
    return run.report


def watch(
    context: Context, paths: Sequence[Path], progress: Progress, stop: threading.Event | None
) -> Iterator[Ingested]:
    """Yield the report of a first pass, then one after each change, until `stop` is set."""
    import watchfiles

    if missing := next((path for path in paths if not path.exists()), None):
        raise InputError(f"There is no {missing}. Check the path.")
    own = watchfiles.DefaultFilter(ignore_paths=[context.engine.home.path])
    changes = watchfiles.watch(
        *{path if path.is_dir() else path.parent for path in paths},  # editors replace a file
        watch_filter=lambda change, name: (
            own(change, name) and any(map(Path(name).is_relative_to, paths))
        ),
        recursive=any(path.is_dir() for path in paths),
        stop_event=stop,
        rust_timeout=500,
        yield_on_timeout=True,  # so that the first pass begins once nothing can be missed
        ignore_permission_denied=True,
    )
    for number, changed in enumerate(changes):
        if changed or not number:
            yield ingest(context.calling_as(), paths, progress)


def _name(path: Path) -> str:
    return well_formed(str(path))


class _Run:
    """One pass. A file's cursor says how it was when it was last read, or that it is gone."""

    def __init__(self, context: Context, progress: Progress) -> None:
        self._context, self._progress, self.report = context, progress, Ingested()
        self._shelf = Shelf.of(context, enter_project(context))
        self._media = media.Media(context.engine.home, context.settings)
        self._cues: dict[str, str] = {}

    def survey(self, root: Path) -> list[Path]:
        """Return the files to read, and see to those that are stored but are no longer there."""
        from ebbing.sources import folders  # slow to load, and no daemon needs it

        stored, report = self._shelf.files(_name(root)), self.report
        found = list(folders.walk(root)) if os.path.lexists(root) else []
        if not (found or stored or root.is_dir()):
            report.failed.append(
                FileLeft(path=_name(root), reason="It is not there. Check the path.")
            )
        for each in (each for each in found if each.reason):
            left = FileLeft(path=_name(each.path), reason=each.reason or "")
            (report.failed if each.is_fault else report.skipped).append(left)
        files = [each.path for each in found if not each.reason]
        unknown = [each.path for each in found if each.is_fault]
        for file in sorted(set(stored) - set(map(_name, files))):
            if not any(map(Path(file).is_relative_to, unknown)) and not self._load(file).get(
                "gone"
            ):
                self._shelf.set_faded(file, faded=True)
                self._save(file, {"gone": True})
                report.gone.append(file)
        return files

    def take(self, path: Path, number: int, count: int) -> None:
        """Read a file, unless it is as it was."""
        file, report = _name(path), self.report
        self._progress("Reading", number, count)
        try:
            status, known = path.stat(), self._load(file)
            stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            if known.get("stamp") == stamp and known["held"] == len(self._shelf.ids(file)):
                report.unchanged += 1
                return
            found = list(passages(formats.read(File(path, self._senses))))
        except NotReadError as error:
            report.skipped.append(FileLeft(path=file, reason=str(error)))
        except (InputError, ModelError) as error:
            report.failed.append(FileLeft(path=file, reason=str(error)))
        except OSError as error:
            report.failed.append(FileLeft(path=file, reason=f"{error.strerror}. Check the file."))
        else:
            if known.get("gone"):
                self._shelf.set_faded(file, faded=False)
            at = min(clock.from_micros(max(status.st_mtime_ns, 0) // 1000), clock.now())
            self._store(file, found, at, lambda done: self._progress(done, number, count))
            self._save(file, {"stamp": stamp, "held": len(self._shelf.ids(file))})

    def _store(
        self, file: str, found: Sequence[Passage], at: datetime, show: Callable[[str], None]
    ) -> None:
        added = retired = 0
        for more, fewer in self._shelf.level(file, found, at):
            added, retired = added + more, retired + fewer
            show(f"Reading ({added:,} of {len(found):,} passages)")
        report = self.report
        report.added, report.retired = report.added + added, report.retired + retired
        if added or retired:
            report.read.append(
                FileRead(path=file, passages=len(found), added=added, retired=retired)
            )
        elif found:
            report.unchanged += 1
        else:
            report.skipped.append(FileLeft(path=file, reason="It holds no text."))
        if found and (added or retired):
            self._cues[file] = max((each.text for each in found), key=len)[:_CUE_CHARACTERS]

    def test_recall(self) -> None:
        """Ask for the start of each file's longest passage. A copy of the passage counts too."""
        read, wanted = self.report.read, retrieve.Wanted(limit=10)
        for number, each in enumerate(read):
            self._progress("Testing recall", number, len(read))
            if cue := self._cues.get(each.path):
                hits = retrieve.recall(self._context, cue, clock.now(), Scope(), wanted).hits
                found = any(hit.source == each.path or hit.text.startswith(cue) for hit in hits)
                read[number] = replace(each, found=found)

    def _senses(self) -> Senses:
        if not media.is_installed():
            raise NotReadError(
                "Pictures and sound need Ebbing's `media` extra. Install it with that."
            )
        return self._media

    def _source(self, file: str) -> tuple[str, ...]:
        caller = self._context.caller
        return "file", caller.user, self._shelf.project or "", caller.branch or "", file

    def _load(self, file: str) -> dict[str, object]:
        return cursors.load(self._context.engine.database, *self._source(file))

    def _save(self, file: str, state: dict[str, object]) -> None:
        cursors.save(self._context.engine.database, state, *self._source(file))
