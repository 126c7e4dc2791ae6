"""Ingesting files and folders: once, or for as long as they change."""

import os
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from ebbing.core import clock
from ebbing.core.errors import InputError, ModelError, needs_extra
from ebbing.core.ingestion import FileLeft, FileRead, Ingested
from ebbing.core.progress import Progress
from ebbing.core.system import file_lock
from ebbing.encoders import media
from ebbing.engine.context import Context
from ebbing.engine.identity import enter_project
from ebbing.intake.documents import Shelf
from ebbing.recall import retrieve
from ebbing.recall.scope import Scope
from ebbing.sources import formats
from ebbing.sources.formats.base import File, NotReadError, Senses
from ebbing.sources.formats.withholding import unclosed_at
from ebbing.sources.passages import Passage, passages
from ebbing.store.cursors import Cursor
from ebbing.text.plurals import counted

_CUE_CHARACTERS = 200
_LOOK_EVERY = 0.5  # seconds between checks that a watched folder is still the same one


def roots(paths: Sequence[str | os.PathLike[str]]) -> list[Path]:
    """Return each path in full, once."""
    if not paths or not all(isinstance(p, str | os.PathLike) and os.fspath(p) for p in paths):
        raise InputError("There is nothing to ingest. Name a file or a folder.")
    return list(dict.fromkeys(Path(os.path.realpath(os.path.expanduser(p))) for p in paths))


def ingest(
    context: Context, paths: Sequence[Path], progress: Progress, *, restore: bool = False
) -> Ingested:
    """Store what is new in some files and retire what went. A file that fails stops no other."""
    with file_lock(context.engine.home.run / "ingest.lock"):
        run = _Run(context, progress, restore=restore)
        files: dict[Path, int] = {}
        for root in paths:
            for file in run.survey(root):
                files[file] = max(files.get(file, 0), len(root.parts))
        for number, (file, depth) in enumerate(files.items()):
            run.take(file, depth, number, len(files))
    run.test_recall()
    return run.report


def watch(
    context: Context, paths: Sequence[Path], progress: Progress, stop: threading.Event | None
) -> Iterator[Ingested]:
    """Yield the report of a first pass, then one after each change, until `stop` is set."""
    if missing := next((path for path in paths if not path.exists()), None):
        raise InputError(f"There is no {missing}. Check the path.")
    folders = {path if path.is_dir() else path.parent for path in paths}  # editors replace a file
    is_deep, stop = any(path.is_dir() for path in paths), stop or threading.Event()
    while not stop.is_set():
        for _ in _changes(paths, folders, context.engine.home.path, stop, is_deep=is_deep):
            yield ingest(context.calling_as(), paths, progress)


def _changes(
    paths: Sequence[Path], folders: set[Path], home: Path, stop: threading.Event, *, is_deep: bool
) -> Iterator[None]:
    """Yield at once and after each change, until a folder is replaced: a watch follows inodes."""
    import watchfiles

    if not (watched := _inodes(folders)):
        yield
        while not stop.wait(_LOOK_EVERY) and not _inodes(folders):
            pass
        return
    own = watchfiles.DefaultFilter(ignore_paths=[home])
    changes = watchfiles.watch(
        *watched,
        watch_filter=lambda change, name: (
            Path(name) in watched
            or (own(change, name) and any(map(Path(name).is_relative_to, paths)))
        ),
        recursive=is_deep,
        stop_event=stop,
        rust_timeout=int(_LOOK_EVERY * 1_000),
        yield_on_timeout=True,  # so that the first pass begins once nothing can be missed
        ignore_permission_denied=True,
    )
    deleted = {(watchfiles.Change.deleted, str(each)) for each in watched}  # inodes are reused
    with suppress(FileNotFoundError):  # it went before the watch began
        for number, changed in enumerate(changes):
            if changed & deleted or _inodes(folders) != watched:
                return
            if changed or not number:
                yield


def _inodes(folders: set[Path]) -> dict[Path, tuple[int, int]]:
    found = {}
    for folder in folders:
        with suppress(OSError):
            status = folder.stat()
            found[folder] = status.st_dev, status.st_ino
    return found


def source_name(path: Path) -> str:
    """Return a path as it is stored. Bytes that are no UTF-8 are spelled out, so no two clash."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _path(name: str) -> Path:
    spelled = re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), name)
    return Path(name if os.path.lexists(name) else spelled)


def withheld(unclosed: str | None, forgotten: int, restoring: str) -> Iterator[str]:
    """Say why some of a file's text was left out. `restoring` names what undoes a forgetting."""
    if unclosed:
        yield (
            f"Text from {unclosed} on was withheld, after a <private> that is never closed. "
            "Close it, or put it in backticks."
        )
    if forgotten:
        yield (
            f"Left out {counted(forgotten, 'passage')} that you had forgotten. "
            f"{restoring} stores forgotten passages again."
        )


def senses(models: media.Media) -> Senses:
    """Return the models for pictures and sound, if they are installed."""
    if not media.is_installed():
        raise NotReadError(needs_extra("A picture or a sound", "media"))
    return models


class _Run:
    """One pass. A file's cursor says how it was when it was last read, or that it is gone.

    It also keeps the depth of the nearest path by which the user asked for the file.
    """

    def __init__(self, context: Context, progress: Progress, *, restore: bool) -> None:
        self._context, self._progress, self.report = context, progress, Ingested()
        self._shelf, self._restore = Shelf.of(context, enter_project(context)), restore
        self._media = media.Media(context.engine.home, context.settings)
        self._cues: dict[str, str] = {}
        self._reached: dict[Path, set[Path]] = {}

    def survey(self, root: Path) -> list[Path]:
        """Return the files to read, and see to those that are stored but are no longer there."""
        from ebbing.sources import folders  # slow to load, and no daemon needs it

        stored, report = self._shelf.files(source_name(root)), self.report
        found = list(folders.walk(root)) if os.path.lexists(root) else []
        if not (found or stored or root.is_dir()):
            report.failed.append(
                FileLeft(path=source_name(root), reason="It is not there. Check the path.")
            )
        for each in (each for each in found if each.reason):
            left = FileLeft(path=source_name(each.path), reason=each.reason or "")
            (report.failed if each.is_fault else report.skipped).append(left)
        files = [each.path for each in found if not each.reason]
        unknown = [each.path for each in found if each.is_fault]
        for file in sorted(set(stored) - set(map(source_name, files))):
            if not any(map(_path(file).is_relative_to, unknown)) and not self._is_named(file, root):
                self._fade(file)
        return files

    def _is_named(self, file: str, root: Path) -> bool:
        """Whether a path within `root`, which the user once named, still leads to the file."""
        from ebbing.sources import folders

        path, depth = _path(file), self._load(file).get("depth", 0)
        if depth <= len(root.parts) or not os.path.lexists(path):
            return False
        if (named := Path(*path.parts[:depth])) not in self._reached:
            self._reached[named] = {each.path for each in folders.walk(named) if not each.reason}
        return path in self._reached[named]

    def _fade(self, file: str) -> None:
        if not self._load(file).get("gone") and self._shelf.ids(file):
            self._shelf.set_faded(file, faded=True)
            self._save(file, {"gone": True})
            self.report.gone.append(file)

    def take(self, path: Path, depth: int, number: int, count: int) -> None:
        """Read a file, unless it is as it was. The path that led to it had `depth` parts."""
        file, report = source_name(path), self.report
        self._progress("Reading", number, count)
        try:
            status, known = path.stat(), self._load(file)
            stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            depth = max(depth, known.get("depth", 0))
            is_same = known.get("stamp") == stamp and known["held"] == len(self._shelf.ids(file))
            if is_same and not (self._restore and known.get("forgotten")):
                report.unchanged += not known.get("forgotten")
                self._tell_withheld(file, known)
                if depth != known.get("depth"):
                    self._save(file, known | {"depth": depth})
                return
            blocks = formats.read(File(path, lambda: senses(self._media)))
        except NotReadError as error:
            report.skipped.append(FileLeft(path=file, reason=str(error)))
            self._fade(file)
        except (InputError, ModelError) as error:
            report.failed.append(FileLeft(path=file, reason=str(error)))
        except OSError as error:
            report.failed.append(FileLeft(path=file, reason=f"{error.strerror}. Check the file."))
        else:
            if known.get("gone"):
                self._shelf.set_faded(file, faded=False)
            at = min(clock.from_micros(max(status.st_mtime_ns, 0) // 1000), clock.now())
            found = list(passages(blocks))
            lost = self._store(file, found, at, lambda done: self._progress(done, number, count))
            left_out = {"forgotten": lost, "unclosed": unclosed_at(blocks)}
            self._tell_withheld(file, left_out)
            held = len(self._shelf.ids(file))
            self._save(file, {"stamp": stamp, "held": held, "depth": depth, **left_out})

    def _tell_withheld(self, file: str, state: dict[str, Any]) -> None:
        reasons = withheld(
            state.get("unclosed"), state.get("forgotten", 0), "`ebbing ingest --with-forgotten`"
        )
        self.report.withheld += [FileLeft(path=file, reason=reason) for reason in reasons]

    def _store(
        self, file: str, found: Sequence[Passage], at: datetime, show: Callable[[str], None]
    ) -> int:
        """Returns how many passages were left out as forgotten."""
        added = retired = forgotten = 0
        for step in self._shelf.level(file, found, at, restore=self._restore):
            added, retired = added + step.added, retired + step.retired
            forgotten += step.forgotten
            show(f"Reading ({added:,} of {len(found):,} passages)")
        report = self.report
        report.added, report.retired = report.added + added, report.retired + retired
        if added or retired:
            report.read.append(
                FileRead(path=file, passages=len(found), added=added, retired=retired)
            )
        elif found:
            report.unchanged += not forgotten
        else:
            report.skipped.append(FileLeft(path=file, reason="It holds no text."))
        if found and (added or retired):
            self._cues[file] = max((each.text for each in found), key=len)[:_CUE_CHARACTERS]
        return forgotten

    def test_recall(self) -> None:
        """Ask for the start of each file's longest passage. A copy of the passage counts too."""
        read, wanted = self.report.read, retrieve.Wanted(limit=10)
        for number, each in enumerate(read):
            self._progress("Testing recall", number, len(read))
            if cue := self._cues.get(each.path):
                hits = retrieve.recall(self._context, cue, clock.now(), Scope(), wanted).hits
                found = any(hit.source == each.path or hit.text.startswith(cue) for hit in hits)
                read[number] = replace(each, found=found)

    def _cursor(self, file: str) -> Cursor:
        branch = self._context.caller.branch or ""
        return self._context.cursor("file", self._shelf.project or "", branch, file)

    def _load(self, file: str) -> dict[str, Any]:
        return self._cursor(file).load()

    def _save(self, file: str, state: dict[str, Any]) -> None:
        self._cursor(file).save(state)
