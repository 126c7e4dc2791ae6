"""Reading an export's file: its lines under the reader's own ids, and a survey of them all."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from ebbing.core import clock
from ebbing.core.errors import InputError
from ebbing.core.ids import derived_id, revision_id
from ebbing.core.tally import Tally
from ebbing.history.lines import FORMAT, Carrier, Line, Step, Store
from ebbing.sources.jsonl import read_lines
from ebbing.store.database import MAIN
from ebbing.store.marks import is_usable_mark
from ebbing.store.timelines import Log, LogEntry

_MOST_WORDINGS = 1_000  # of one turn


def read(path: Path, tally: Tally) -> Iterator[tuple[Carrier, int]]:
    """Yield each line that can be read, with the offset at which it ends."""
    for entry, end in read_lines(path):
        if entry and isinstance(entry.get("ebbing"), int) and entry["ebbing"] > FORMAT:
            raise InputError(f"{path} was exported by a newer Ebbing. Upgrade Ebbing to import it.")
        is_bare = entry and "store" in entry and not entry.keys() & {"id", "text"}
        try:
            line = (Carrier if is_bare else Line).model_validate(entry)
        except ValidationError:
            tally.unreadable += 1
        else:
            tally.unusable_marks += _count_unusable_marks(line) if isinstance(line, Line) else 0
            yield line, end


def _count_unusable_marks(line: Line) -> int:
    """Those that no file may set are left out by design, and don't count."""
    marks = {*line.marks.items(), *(each for step in line.log for each in step.marks.items())}
    return sum(is_usable_mark(kind, None) and not is_usable_mark(kind, v) for kind, v in marks)


@dataclass(slots=True)
class Survey:
    """All of a file but its records, in a user's own ids.

    Another user's records and changes get new ids, as the originals may be in this very store.
    """

    user: str
    is_own: bool = True
    store: Store = field(default_factory=Store)
    changes: dict[str, LogEntry] = field(default_factory=dict)
    _reverted: set[str] = field(default_factory=set)
    _wordings: dict[str, str] = field(default_factory=dict)  # the new ids of turns' later ones

    @classmethod
    def of(cls, path: Path, user: str) -> "Survey":
        """Read a whole file."""
        survey = cls(user)
        for line, _ in read(path, Tally()):
            survey._note(line)
        return survey

    def has_whole_log(self) -> bool:
        """False if lines were taken out, such that what was reverted would count again."""
        newest_first = sorted(self.changes.values(), key=lambda e: (e.clock, e.id), reverse=True)
        targets = defaultdict(list)
        for step in self.store.log:
            for link in step.links:
                targets[step.id, link.type].append(link.target)
        live = Log({entry.id: entry for entry in newest_first}, targets, {}).live(MAIN)
        return live == self.changes.keys() - self._reverted

    def make_own(self, line: Line) -> Line:
        """Give a record's line the user's own ids."""
        if line.user != self.user:
            line.id = self._id(line.id)
            if first := line.meta.get("revision_of"):
                line.meta["revision_of"] = self._id(str(first))
            self._retarget(line)
            for step in line.log:
                self._retarget(step)
        return line

    def _note(self, line: Carrier) -> None:
        of_record, of_log = [], line.store.log if line.store else []
        if isinstance(line, Line):
            of_record = line.log
            if line.user != self.user and (first := line.meta.get("revision_of")):
                self._note_wording(line.id, str(first))
        for step in (*of_record, *of_log):
            if line.user != self.user:
                self._retarget(step)
            at = clock.to_micros(step.at)
            entry = LogEntry(0, step.id, at, step.branch or MAIN, step.actor, step.operation)
            self.changes.setdefault(step.id, entry)
            if step.reverted:
                self._reverted.add(step.id)
        self.is_own &= line.user == self.user
        if line.store:
            self.store.projects += line.store.projects
            self.store.pauses += line.store.pauses
            self.store.log += line.store.log
            self.store.profile |= line.store.profile

    def _note_wording(self, record_id: str, first: str) -> None:
        """`forget` finds a turn's other wordings by how their ids follow from the first's."""
        for number in range(1, _MOST_WORDINGS):
            if revision_id(first, number) == record_id:
                self._wordings[record_id] = revision_id(self._id(first), number)
                return

    def _id(self, theirs: str) -> str:
        return self._wordings.get(theirs) or derived_id("imported", self.user, theirs)

    def _retarget(self, each: Line | Step) -> None:
        for link in each.links:
            target, link.target = link.target, self._id(link.target)
            if (label := f"label:{link.type}:{target}") in each.marks:
                each.marks[f"label:{link.type}:{link.target}"] = each.marks.pop(label)
        if isinstance(each, Step):
            each.id, each.branch = self._id(each.id), each.branch and self._id(each.branch)
            each.tombstones = {self._id(id): reason for id, reason in each.tombstones.items()}
