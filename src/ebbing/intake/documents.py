"""Bringing the store level with one file's passages."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath
from typing import NamedTuple

from ebbing.core import clock
from ebbing.core.ids import derived_id, revision_id
from ebbing.core.records import Draft
from ebbing.engine.context import Context
from ebbing.intake.revising import supersede
from ebbing.intake.writer import Writer
from ebbing.sources.passages import Passage
from ebbing.store import erasure, records
from ebbing.store.changes import Change
from ebbing.store.database import Connection, column, rows
from ebbing.store.fetching import read_record
from ebbing.store.vocabulary import DOCUMENT, FADED, LOCATION, REMOVED
from ebbing.text.scrub import scrub
from ebbing.text.terms import telling_terms, words

_BATCH = 100  # passages in one transaction
_ALIKE, _TELLING = 0.5, 20  # a share of terms; the most passages with a term that tells them apart
_OWN = f"""FROM live_records r WHERE user = ?1 AND kind = '{DOCUMENT}'
    AND coalesce(project, '') IN (SELECT value FROM json_each(?2))
    AND NOT EXISTS (SELECT 1 FROM live_marks WHERE target = r.id AND type = '{REMOVED}')
    AND NOT EXISTS (SELECT 1 FROM live_links l JOIN changes c ON c.seq = l.change
                    WHERE target = r.id AND type = 'supersedes' AND operation = 'ingest')"""
_HELD = f"""SELECT meta ->> 'passage', id, at, coalesce((SELECT value FROM live_marks WHERE
    target = r.id AND type = '{LOCATION}' ORDER BY row DESC), meta ->> 'location'), title,
    EXISTS (SELECT 1 FROM live_links WHERE target = r.id AND type = 'supersedes')
    {_OWN} AND source = ?3"""


class _Held(NamedTuple):
    key: str
    id: str
    at: int
    location: str | None
    title: str | None
    is_corrected: bool


class Step(NamedTuple):
    """How many passages were stored, retired, or left out as they had been forgotten."""

    added: int = 0
    retired: int = 0
    forgotten: int = 0


@dataclass(frozen=True, slots=True)
class Shelf:
    """A project's files. A passage that the user corrected or forgot stays as they left it."""

    context: Context
    project: str | None
    scopes: str  # the ids of the project's members, as JSON

    @classmethod
    def of(cls, context: Context, project: str | None) -> "Shelf":
        """Open a project's, or the global one."""
        with context.read() as (_, projects):
            return cls(context, project, json.dumps(projects.members(project) if project else [""]))

    def files(self, root: str) -> list[str]:
        """Return the stored files that are `root`, or lie within it."""
        query = f"SELECT DISTINCT source {_OWN} AND source >= ?3 AND source < ?3 || char(1114111)"
        with self.context.read() as (connection, _):
            found = column(connection, query, self.context.caller.user, self.scopes, root)
        return [each for each in found if PurePath(each).is_relative_to(root)]

    def ids(self, file: str) -> list[str]:
        """Return the ids of a file's passages."""
        with self.context.read() as (connection, _):
            return [each.id for each in self._held(connection, file)]

    def _held(self, connection: Connection, file: str) -> list[_Held]:
        found = rows(connection, _HELD, self.context.caller.user, self.scopes, file)
        return [_Held(*own) for own in found]

    def set_faded(self, file: str, *, faded: bool) -> None:
        """Fade a file's passages, or bring them back."""
        with self.context.change("ingest") as change:
            for each in self._held(change.connection, file):
                change.mark(each.id, FADED, faded or None)

    def level(
        self, file: str, found: Sequence[Passage], at: datetime, *, restore: bool = False
    ) -> Iterator[Step]:
        """Store what is new and retire what went. `restore` takes what was forgotten for new."""
        keyed = _keyed(found)
        with self.context.read() as (connection, _):
            held = self._held(connection, file)
        at = max([at, *(clock.from_micros(each.at + 1) for each in held)])
        standing = {each.key for each in held if _stands(each, keyed, file)}
        new, written = [key for key in keyed if key not in standing], dict[str, str]()
        for start in range(0, len(new), _BATCH):
            drafts = [
                self._draft(file, key, keyed[key], at, is_first=keyed[key] is found[0])
                for key in new[start : start + _BATCH]
            ]
            writer, before = Writer.prepare(self.context, drafts), len(written)
            with self.context.change("ingest") as change:
                for draft in drafts:
                    free, was_forgotten = _free_id(change.connection, draft.id)
                    if restore or not was_forgotten:
                        writer.write(change, replace(draft, id=free))
                        written[free] = draft.text
            added = len(written) - before
            yield Step(added=added, forgotten=len(drafts) - added)
        gone = []
        with self.context.change("ingest") as change:
            for each in self._held(change.connection, file):
                if each.id not in written and not _stands(each, keyed, file):
                    gone.append(each.id)
                elif each.location != keyed[each.key].location:
                    change.mark(each.id, LOCATION, keyed[each.key].location)
            _retire(change, gone, written)
        yield Step(retired=len(gone))

    def _draft(self, file: str, key: str, own: Passage, at: datetime, *, is_first: bool) -> Draft:
        caller = self.context.caller
        above = (*[scrub(PurePath(file).name)] * is_first, *own.headings)
        return Draft(
            id=derived_id(DOCUMENT, caller.user, self.project, file, key),
            kind=DOCUMENT,
            text=own.text,
            title=" > ".join(above) or None,
            at=at,
            user=caller.user,
            trust="document",
            project=self.project,
            source=file,
            meta={"passage": key, "location": own.location},
        )


def _keyed(found: Sequence[Passage]) -> dict[str, Passage]:
    """A passage is known by its words, wherever in the file it moves."""
    times, keyed = Counter[str](), {}
    for passage in (each for each in found if each.text.strip()):
        times[digest := derived_id(passage.text)] += 1
        keyed[revision_id(digest, times[digest] - 1)] = passage
    return keyed


def _stands(held: _Held, keyed: Mapping[str, Passage], file: str) -> bool:
    """A record can't change, so it is stored anew if a word of its title has left its headings."""
    if held.key not in keyed:
        return False
    above = " ".join((scrub(PurePath(file).name), *keyed[held.key].headings))
    return held.is_corrected or set(words((held.title or "").lower())) <= set(words(above.lower()))


def _free_id(connection: Connection, first: str) -> tuple[str, bool]:
    """Words that went and came back are a new record. Also tells if the last one was forgotten."""
    number, was_forgotten = 0, False
    while True:
        record_id = revision_id(first, number)
        is_buried = bool(erasure.buried_because(connection, record_id))
        if not is_buried and records.text_of(connection, record_id) is None:
            return record_id, was_forgotten
        number, was_forgotten = number + 1, is_buried


def _retire(change: Change, gone: Sequence[str], written: Mapping[str, str]) -> None:
    """A passage that went is replaced by the new one most like it, or else is hidden."""
    connection, having = change.connection, defaultdict[str, list[str]](list)
    for new in records.rows_of(connection, written) if gone else ():
        for term in telling_terms(written[new]):
            having[term].append(new)

    def telling(text: str) -> list[list[str]]:
        return [having[term] for term in telling_terms(text) if len(having[term]) <= _TELLING]

    for record_id in gone:
        old = read_record(connection, change.caller.user, record_id)
        own = telling(old.text)
        heir, shared = [*Counter(n for each in own for n in each).most_common(1), ("", 0)][0]
        is_alike = heir and 2 * shared >= _ALIKE * (len(own) + len(telling(written[heir])))
        if is_alike and not old.replaced_by:
            supersede(change, heir, old)
        else:
            change.mark(old.id, REMOVED, True)
