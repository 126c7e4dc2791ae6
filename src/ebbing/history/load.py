"""Bringing an export back in, with its ids, times, projects, links and marks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from ebbing.core import clock
from ebbing.core.caller import DEFAULT_USER
from ebbing.core.errors import InputError
from ebbing.core.ids import derived_id
from ebbing.core.records import Draft, Trust
from ebbing.core.tally import Tally
from ebbing.engine.context import Context
from ebbing.engine.identity import enter_project
from ebbing.history.export import FORMAT
from ebbing.intake.writer import Writer, scrubbed
from ebbing.sources.jsonl import read_lines
from ebbing.store import erasure, records
from ebbing.store.changes import Change
from ebbing.store.projects import Projects, add_aliases

_BATCH = 500
_Id = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class _Link(BaseModel):
    type: str
    target: _Id
    weight: float = 1
    start: int | None = None
    stop: int | None = None


class _Line(BaseModel):
    id: _Id
    kind: str
    text: str
    at: datetime
    user: str = DEFAULT_USER
    trust: Trust = "document"
    project: str | None = None
    agent: str | None = None
    role: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    source: str | None = None
    title: str | None = None
    name: str | None = None
    category: str | None = None
    confidence: float | None = None
    salience: float | None = None
    valence: float | None = None
    tags: tuple[str, ...] = ()
    meta: dict[str, Any] = {}
    project_aliases: list[tuple[str, Annotated[str, Field(pattern=r"^[^-]")]]] = []
    links: list[_Link] = []
    marks: dict[str, int | float | str | None] = {}


def is_export(entry: dict[str, Any]) -> bool:
    """Tell whether a line comes from `export`."""
    return "ebbing" in entry and "text" in entry


def load_export(context: Context, path: Path, advance: Callable[[int], None]) -> Tally:
    """Store an export's records. Known and forgotten ones are passed over."""
    tally = Tally()
    lines = _lines(path, tally)
    while batch := list(islice(lines, _BATCH)):
        _load_batch(context, [line for line, _ in batch], tally)
        advance(batch[-1][1])
    return tally


def _lines(path: Path, tally: Tally) -> Iterator[tuple[_Line, int]]:
    for entry, end in read_lines(path):
        if entry and isinstance(entry.get("ebbing"), int) and entry["ebbing"] > FORMAT:
            raise InputError(f"{path} was exported by a newer Ebbing. Upgrade Ebbing to import it.")
        try:
            yield _Line.model_validate(entry), end
        except ValidationError:
            tally.unreadable += 1


def _load_batch(context: Context, lines: list[_Line], tally: Tally) -> None:
    by_name = {line.project: line for line in lines}
    projects = {name: _project(context, line) for name, line in by_name.items()}
    drafts = [_draft(context, line, projects[line.project]) for line in lines]
    with context.engine.database.read() as connection:
        known = records.rows_of(connection, (draft.id for draft in drafts))
    writer = Writer.prepare(context, [draft for draft in drafts if draft.id not in known])
    with context.change("import") as change:
        for line, draft in zip(lines, drafts, strict=True):
            if erasure.buried_because(change.connection, draft.id) or not draft.text.strip():
                tally.withheld += 1
            elif records.text_of(change.connection, draft.id) is not None:
                tally.known += 1
            else:
                writer.write(change, draft)
                _link_and_mark(change, line, draft.id)
                tally.added += 1


def _link_and_mark(change: Change, line: _Line, record_id: str) -> None:
    for link in line.links:
        target = _own_id(change.caller.user, line, link.target)
        if not erasure.buried_because(change.connection, target):
            change.link(record_id, link.type, target, **link.model_dump(exclude={"type", "target"}))
    for kind, mark in line.marks.items():
        change.mark(record_id, kind, mark)


def _project(context: Context, line: _Line) -> str | None:
    """Find the line's project by its remote or folder, else by its name, else make it."""
    if context.caller.project is not None or line.project is None:
        return enter_project(context.calling_as(folder=None))
    with context.read() as (_, projects):
        known = [
            projects.aliases[alias]
            for alias in line.project_aliases
            if alias in projects.aliases and alias[0] != "root"
        ]
        name, namesake = line.project, projects.aliases.get(("name", line.project))
        if namesake and line.project_aliases and projects.aliases_of(namesake, "git"):
            name += f"-{derived_id(*line.project_aliases[0])[:6]}"  # another repository has it
    project = known[0] if known else enter_project(context.calling_as(project=name))
    with context.change("project") as change:
        taken = Projects.load(change.connection, context.caller.user).aliases
        if project:
            add_aliases(change, project, (a for a in line.project_aliases if a not in taken))
    return project


def _draft(context: Context, line: _Line, project: str | None) -> Draft:
    user = context.caller.user
    draft = Draft(**line.model_dump(exclude={"project_aliases", "links", "marks"}))
    at = clock.instant(line.at, "at")
    return scrubbed(
        replace(draft, id=_own_id(user, line, line.id), at=at, user=user, project=project)
    )


def _own_id(user: str, line: _Line, record_id: str) -> str:
    """Another user's record gets a new id, as the original may be in this very store."""
    return record_id if line.user == user else derived_id("imported", user, record_id)
