"""Bringing an export back in, with its ids, times, projects, links and marks."""

import re
from collections.abc import Callable, Iterator, Mapping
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
from ebbing.history.branching import flag_rivals
from ebbing.history.export import FORMAT
from ebbing.intake.writer import Writer, scrubbed
from ebbing.sources.jsonl import read_lines
from ebbing.store import erasure, records, timelines
from ebbing.store import vocabulary as word
from ebbing.store.changes import Change
from ebbing.store.database import rows
from ebbing.store.projects import Projects, add_aliases
from ebbing.text.scrub import well_formed
from ebbing.text.secrets import remove_secrets

BATCH = 500
_LAST_TIME = 2_900_000 * clock.DAY
_OF_THE_LOG = (timelines.REVERTS, timelines.MERGES, timelines.DROPS, timelines.TAGS)
_EVER_HAD = """SELECT type, target FROM links WHERE source = ?1
               UNION SELECT type, NULL FROM marks WHERE target = ?1"""
_Id = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class Link(BaseModel):
    """A link from a line's record."""

    type: str
    target: _Id
    weight: float = 1
    start: int | None = None
    stop: int | None = None
    source_start: int | None = None
    source_stop: int | None = None


class Line(BaseModel):
    """One record, as an export has it."""

    id: _Id
    kind: str
    text: str
    at: datetime
    user: str = DEFAULT_USER
    trust: Trust = "document"
    author: str | None = None
    project: str | None = None
    agent: str | None = None
    role: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    source: str | None = None
    title: str | None = None
    name: str | None = None
    category: str | None = None
    valence: float | None = None
    tags: tuple[str, ...] = ()
    meta: dict[str, Any] = {}
    project_aliases: list[tuple[str, Annotated[str, Field(pattern=r"^[^-]")]]] = []
    reverted: bool = False
    links: list[Link] = []
    marks: dict[str, int | float | str | None] = {}


def is_export(entry: Mapping[str, Any]) -> bool:
    """Tell whether a line comes from `export`."""
    return "ebbing" in entry and "text" in entry


def load_export(context: Context, path: Path, advance: Callable[[int], None]) -> Tally:
    """Store an export's records. Known and forgotten ones are passed over."""
    tally = Tally()
    lines = _lines(path, tally)
    while batch := list(islice(lines, BATCH)):
        load_batch(context, [line for line, _ in batch], tally)
        advance(batch[-1][1])
    return tally


def _lines(path: Path, tally: Tally) -> Iterator[tuple[Line, int]]:
    for entry, end in read_lines(path):
        if entry and isinstance(entry.get("ebbing"), int) and entry["ebbing"] > FORMAT:
            raise InputError(f"{path} was exported by a newer Ebbing. Upgrade Ebbing to import it.")
        try:
            yield Line.model_validate(entry), end
        except ValidationError:
            tally.unreadable += 1


def load_batch(context: Context, lines: list[Line], tally: Tally, *, top_up: bool = False) -> None:
    """Store lines in one change. With `top_up`, known records get links and marks that are new."""
    by_name = {line.project: line for line in lines}
    projects = {name: _project(context, line) for name, line in by_name.items()}
    drafts = [_draft(context, line, projects[line.project]) for line in lines]
    with context.database.read() as connection:
        known = records.rows_of(connection, (draft.id for draft in drafts))
    writer = Writer.prepare(context, [draft for draft in drafts if draft.id not in known])
    with context.change("import") as change:
        hidden = Change(change.connection, change.caller, "import")
        added, stored = [], []
        for line, draft in zip(lines, drafts, strict=True):
            if erasure.buried_because(change.connection, draft.id) or not draft.text.strip():
                tally.withheld += 1
            elif records.text_of(change.connection, draft.id) is not None:
                tally.known += 1
                stored.append((line, draft.id))
            else:
                writer.write(hidden if line.reverted else change, draft)
                added.append((line, draft.id))
        tally.added += len(added)
        for line, record_id in added:
            _link_and_mark(change, line, record_id)
        for line, record_id in stored if top_up else ():
            _link_and_mark(change, _news(change, line, record_id), record_id)
        if any((line.name or top_up) and not line.reverted for line, _ in added):
            flag_rivals(change, {change.seq})
        if any(line.reverted for line, _ in added):
            revert = Change(change.connection, change.caller, "revert")
            revert.link(revert.id, timelines.REVERTS, hidden.id)
            timelines.rebuild(change.connection, change.caller.user)


def _news(change: Change, line: Line, record_id: str) -> Line:
    """Leave out what a record has ever had, so that what was undone here stays undone."""
    if not line.links and not line.marks:
        return line
    had = set(rows(change.connection, _EVER_HAD, record_id))
    links = [link for link in line.links if (link.type, link.target) not in had]
    marks = {kind: mark for kind, mark in line.marks.items() if (kind, None) not in had}
    return line.model_copy(update={"links": links, "marks": marks})


def _link_and_mark(change: Change, line: Line, record_id: str) -> None:
    for link in line.links:
        target = _own_id(change.caller.user, line, link.target)
        if link.type not in _OF_THE_LOG and not erasure.buried_because(change.connection, target):
            # A replacement gets a change of its own, so that it can still be undone by itself.
            is_apart = link.type == word.SUPERSEDES
            own = Change(change.connection, change.caller, "link") if is_apart else change
            own.link(record_id, link.type, target, **link.model_dump(exclude={"type", "target"}))
    for kind, mark in line.marks.items():
        if is_usable_mark(kind, mark):
            change.mark(record_id, kind, mark)


def is_usable_mark(kind: str, mark: object) -> bool:
    """A file can't approve a directive or clear a flag. A known mark must be of its own type."""
    if kind in (word.APPROVED, word.FLAGGED, word.SCOPE, timelines.BRANCH, timelines.TAG):
        return False
    if kind == word.OFFER:
        return bool(re.fullmatch(r"\d+:\d+", str(mark)))
    if kind in (word.EXPIRY, word.DEADLINE, word.DONE):
        return isinstance(mark, int) and 0 < mark < _LAST_TIME
    if kind == word.FEEDBACK:
        return isinstance(mark, int | float) and -1 <= mark <= 1
    if kind in (word.SUCCESSES, word.FAILURES):
        return isinstance(mark, int) and 0 <= mark < 2**31
    is_number = kind in (word.PIN, word.MUTE, word.CONFIDENCE, word.SALIENCE, word.FADED)
    return not is_number or (isinstance(mark, int | float) and 0 <= mark <= 1)


def _project(context: Context, line: Line) -> str | None:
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


def _draft(context: Context, line: Line, project: str | None) -> Draft:
    user = context.caller.user
    draft = Draft(**line.model_dump(exclude={"project_aliases", "reverted", "links", "marks"}))
    at = clock.instant(line.at, "at")
    draft = replace(draft, id=_own_id(user, line, line.id), at=at, user=user, project=project)
    if draft.kind != "document":
        return scrubbed(draft)
    # A file may merely mention the private tag, and what it did withhold is gone already.
    return replace(scrubbed(draft), text=remove_secrets(well_formed(draft.text)))


def _own_id(user: str, line: Line, record_id: str) -> str:
    """Another user's record gets a new id, as the original may be in this very store."""
    return record_id if line.user == user else derived_id("imported", user, record_id)
