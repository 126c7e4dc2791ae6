"""Patterns and skills as plain files in a folder, both ways.

The state saved for each file is the record and the content that it had when they last agreed. When
both changed, the file wins, and the record's version stays in its history.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ebbing.core import problems
from ebbing.core.caller import DEFAULT_USER
from ebbing.core.errors import InputError
from ebbing.core.files import decode, write_atomically
from ebbing.core.records import Record
from ebbing.core.system import file_lock
from ebbing.engine.context import Context
from ebbing.intake import notes
from ebbing.kinds import naming, procedures
from ebbing.sources.markdown import Document, document_text, read_document
from ebbing.store import named, records
from ebbing.text.scrub import scrub

_MARKER = ".ebbing-mirror"  # without it, missing files mean a lost folder, not deleted records
_LARGEST = 1_000_000  # bytes


def sync(context: Context) -> int:
    """Bring folder and store level, if there is a mirror. Returns how many files that touched."""
    if not context.settings.mirror_folder or context.caller.branch:
        return 0
    folder, home = Path(context.settings.mirror_folder).expanduser(), context.engine.home
    if context.caller.user != DEFAULT_USER:
        folder = folder / "users" / _safe(context.caller.user)
    editor = context.calling_as(
        trust="user", source="mirror", agent=None, folder=None, write_id=None
    )
    faults: list[str] = []
    try:
        with file_lock(home.run / "mirror.lock"):
            count = _sync(editor, folder, faults)
    except OSError as error:
        count, faults = 0, [problems.describe(error)]
    if faults:
        problems.report(home, "mirror", faults[0])
    else:
        problems.clear(home, "mirror")
    return count


def _sync(context: Context, folder: Path, faults: list[str]) -> int:
    cursor = context.cursor("mirror", str(folder))
    saved = cursor.load()
    is_intact = (folder / _MARKER).exists()
    agreed = {path: each for path, each in saved.items() if is_intact or (folder / path).exists()}
    held, count = _held(context), 0
    folder.mkdir(parents=True, exist_ok=True)
    for path in sorted({*held, *agreed, *_files(folder)}):
        try:
            count += _level(context, folder, path, held.get(path), agreed)
        except (InputError, OSError) as error:
            faults.append(f"{folder / path} is not mirrored. {problems.describe(error)}")
    if not is_intact:
        (folder / _MARKER).touch()
    if agreed != saved:
        cursor.save(agreed)
    return count


def _level(
    context: Context, folder: Path, path: str, record: Record | None, agreed: dict[str, Any]
) -> bool:
    """Level one file with its record. True if either had changed."""
    file, (known_id, known_digest) = folder / path, agreed.get(path, (None, None))
    content = _read(file)
    if content is not None and _digest(content) != known_digest:
        agreed[path] = [_take_in(context, path, content).id, _digest(content)]
    elif record and record.id != known_id:
        content = _content(context, record)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, content)
        agreed[path] = [record.id, _digest(content)]
    elif record and content is None:
        with context.change("remove") as change:
            naming.hide_versions(change, record)
        del agreed[path]
    elif record is None:
        _take_away(context, file, content or b"", known_id)
        with suppress(OSError):  # a skill's folder may hold the user's own files
            if file.name == "SKILL.md":
                file.parent.rmdir()
        agreed.pop(path, None)
    else:
        return False
    return True


def _take_away(context: Context, file: Path, content: bytes, record_id: str) -> None:
    """A file with private text or a secret holds more than its record, so it is kept aside."""
    with context.read() as (connection, _):
        is_stored = records.rows_of(connection, [record_id])
    text = content.decode(errors="replace")
    if is_stored and scrub(text) != text:
        file.replace(file.with_name(f"{file.name}.removed"))
    file.unlink(missing_ok=True)


def _held(context: Context) -> dict[str, Record]:
    with context.read() as (connection, _):
        return {
            _path(record): record
            for kind in procedures.KINDS
            for record in named.of_kind(connection, context.caller.user, kind, None)
            if procedures.is_name(record.name or "") and not record.author  # hosts obey a skill
        }


def _path(record: Record) -> str:
    own = (
        f"skills/{record.name}/SKILL.md" if record.kind == "skill" else f"patterns/{record.name}.md"
    )
    return f"projects/{_safe(record.project)}/{own}" if record.project else own


def _safe(name: str) -> str:
    return "%2E" * name.startswith(".") + quote(name.removeprefix("."), safe=" ")


def _files(folder: Path) -> Iterator[str]:
    for pattern in ("patterns/[!.]*.md", "skills/[!.]*/SKILL.md"):
        for file in (*folder.glob(pattern), *folder.glob(f"projects/*/{pattern}")):
            yield file.relative_to(folder).as_posix()


def _read(file: Path) -> bytes | None:
    if not file.is_file():
        return None
    if file.stat().st_size > _LARGEST:
        raise InputError("It is over 1 MB. Shorten it.")
    return file.read_bytes()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _content(context: Context, record: Record) -> bytes:
    with context.read() as (connection, _):
        extra = str(records.meta_of(connection, record.id).get("front_matter", ""))
    name = record.name if record.kind == "skill" else None
    return document_text(name, Document(record.text, record.title, extra)).encode()


def _take_in(context: Context, path: str, content: bytes) -> Record:
    pieces = path.split("/")
    project = unquote(pieces[1]) if pieces[0] == "projects" else None
    kinds, name, *_ = pieces[2:] if project else pieces
    document = read_document(decode(content)[0])
    new = notes.draft(
        context.calling_as(project=project),
        document.body,
        kind=kinds.removesuffix("s"),
        name=procedures.checked_name(name.removesuffix(".md") if kinds == "patterns" else name),
        title=document.description,
        meta={"front_matter": document.extra},
    )
    return naming.save(context, new)
