"""Pairs of statements that may be about the same thing, and so are worth the entailment model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ebbing.core import clock
from ebbing.core.arrays import Floats, Mask
from ebbing.core.records import Record
from ebbing.encoders.embedder import Embedder
from ebbing.recall.fitness import is_small_talk
from ebbing.sleep import probes
from ebbing.store import records
from ebbing.store.database import Connection
from ebbing.store.fetching import fetch
from ebbing.store.postings import encode
from ebbing.store.snapshot import Snapshot
from ebbing.store.standing import NONE
from ebbing.text.chunks import Span
from ebbing.text.languages import language_of
from ebbing.text.statements import is_prose, statements
from ebbing.text.terms import count_telling, telling_terms, terms
from ebbing.text.traits import traits

KINDS = ("turn", "note", "fact")  # those that state how things are
_PARTS_TRIED, _MOST_STATEMENTS = 8, 30
_SHORT_TEXT = 300  # characters; up to here, a change is read with all of its message
_LONGEST_TYPED, _MOST_LINES, _LONGEST_REPLY = 1_000, 10, 200  # characters; lines; terms
_WORDS_WEIGHT = 0.3
_OF_ONESELF = re.compile(r"\b(?:i|my|me)\b", re.IGNORECASE)
_LEANS_BACK = re.compile(r"(?i)(?:it|its|that|they|those)\b")  # its subject was said before it
_ANOTHER_SPEAKER = 0.2  # of closeness, as two people seldom speak of one and the same thing
_VECTORS_KEPT = 100_000  # as half-floats, 80 MB


@dataclass(frozen=True)
class Statement:
    """One sentence of a record."""

    record: Record
    span: Span

    @cached_property
    def text(self) -> str:
        """Its words."""
        return self.record.text[slice(*self.span)]

    @property
    def in_context(self) -> str:
        """With its neighbours, if the record is short: "About the budget. It's 55k."."""
        return self.record.text if len(self.record.text) <= _SHORT_TEXT else self.text

    @cached_property
    def is_of_oneself(self) -> bool:
        """Whether it is about whoever says it."""
        return _OF_ONESELF.search(self.text) is not None

    @property
    def is_an_assistants(self) -> bool:
        """Whether an assistant said it in passing, and not as a note."""
        return self.record.kind == "turn" and self.record.role != "user"


@dataclass(frozen=True, slots=True)
class Pair:
    """Two statements in the order of their saying, and how surely they share a subject."""

    earlier: Statement
    later: Statement
    closeness: float


class Pairing:
    """Finds pairs, and keeps the vectors of the sentences that it has met."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self._vectors = embedder, dict[str, NDArray[np.float16]]()

    def vectors(self, said: Sequence[Statement]) -> Floats:
        """Return a unit vector for each."""
        if len(self._vectors) > _VECTORS_KEPT:
            self._vectors.clear()
        new = list({each.text for each in said} - self._vectors.keys())
        self._vectors.update(zip(new, self._embedder.embed(new).astype(np.float16), strict=True))
        return np.array([self._vectors[each.text] for each in said], np.float32)

    def pairs(
        self, connection: Connection, snapshot: Snapshot, rows: Sequence[int]
    ) -> list[list[Pair]]:
        """Return, for each statement in these records, its likeliest partners first."""
        places = snapshot.places(rows).tolist()
        found = fetch(connection, snapshot.projects, snapshot.row[places].tolist())
        own = [
            (place, Statement(record, span))
            for place, record in zip(places, found, strict=True)
            if not record.flagged and record.state == "stored"
            for span in _own_statements(record)[:_MOST_STATEMENTS]
        ]
        self.vectors([said for _, said in own])
        names = set(terms(" ".join(filter(None, snapshot.labels["speaker"].values))))
        own = [each for each in own if self._says_something(each[1], names)]
        field = _Field(connection, snapshot, max(places, default=0))
        scans = snapshot.parts.scan(self.vectors([said for _, said in own]), field.parts)
        near = [list(field.near(*each, cosines)) for each, cosines in zip(own, scans, strict=True)]
        self.vectors([other for others in near for other in others])
        near = [[each for each in others if self._says_something(each, names)] for others in near]
        return [self._likeliest(said, others) for (_, said), others in zip(own, near, strict=True)]

    def _says_something(self, said: Statement, names: set[str]) -> bool:
        """Unlike "Bye, Ana!", or a note in brackets on what was attached."""
        if said.record.kind != "turn":
            return True
        own = set(terms(said.text))
        is_address = bool(own & names) and count_telling(list(own - names)) < 2
        return not (is_address or said.text[0] == "[" or is_small_talk(self.vectors([said])[0]))

    def _likeliest(self, said: Statement, others: Sequence[Statement]) -> list[Pair]:
        ordered = [
            (other, said) if other.record.at <= said.record.at else (said, other)
            for other in others
        ]
        if not (ordered := [pair for pair in ordered if _may_bear(*pair)]):
            return []
        earlier, later = (self.vectors(side) for side in zip(*ordered, strict=True))
        near = probes.same_subject(earlier, later, [(a.text, b.text) for a, b in ordered]).tolist()
        found = [
            Pair(*pair, own - _ANOTHER_SPEAKER * _are_others(*pair))
            for pair, own in zip(ordered, near, strict=True)
        ]
        return sorted(found, key=lambda pair: -pair.closeness)


class _Field:
    """The parts in which statements up to some place may find a partner."""

    def __init__(self, connection: Connection, snapshot: Snapshot, last: int) -> None:
        self._connection, self._snapshot = connection, snapshot
        labels, owner = snapshot.labels, snapshot.parts.owner
        is_reply = labels["role"].among(["assistant"])
        is_long = np.bincount(owner, snapshot.parts.length, len(snapshot)) > _LONGEST_REPLY
        usable = labels["kind"].among(KINDS) & (is_reply | (np.arange(len(snapshot)) < last))
        usable &= ~(is_reply & is_long & labels["project"].among([None]))  # general advice
        usable[snapshot.standing.hidden] = False
        self.parts = np.flatnonzero(usable[owner])
        self._numbers = np.full(len(owner), NONE)
        self._numbers[self.parts] = np.arange(len(self.parts))
        self._owner = owner[self.parts]
        self._replied_at = np.where(is_reply, snapshot.at, clock.NEVER)[self._owner]
        self._valid_to = snapshot.standing.valid_to[self._owner]

    def near(self, place: int, said: Statement, scores: Floats) -> Iterator[Statement]:
        """Each pair is met once: from the side written last, unless that is an assistant's."""
        snapshot, parts, at = self._snapshot, self._snapshot.parts, self._snapshot.at[place]
        postings = list(parts.postings.find(encode(telling_terms(said.text)[:20])))
        rarities = [np.log((len(parts.row) + 20) / (len(found) + 0.5)) for found, _ in postings]
        for (found, _), rarity in zip(postings, rarities, strict=True):
            numbers = self._numbers[found]
            scores[numbers[numbers != NONE]] += _WORDS_WEIGHT * rarity / sum(rarities)
        best = np.flatnonzero(scores > 0.1)
        best = best[(self._owner[best] < place) | (self._replied_at[best] < at)]
        best = best[
            (self._valid_to[best] > at) & _in_reach(snapshot, place, said)[self._owner[best]]
        ]
        if len(best) > _PARTS_TRIED:
            best = best[np.argpartition(-scores[best], _PARTS_TRIED)[:_PARTS_TRIED]]
        rows = snapshot.row[self._owner[best]].tolist()
        owners = fetch(self._connection, snapshot.projects, rows)
        for part, record in zip(parts.row[self.parts[best]].tolist(), owners, strict=True):
            start, stop = records.span_of(self._connection, part) or (0, 0)
            if record.state == "stored" and not record.flagged:
                spans = _own_statements(record)
                yield from (Statement(record, span) for span in spans if start <= span[0] < stop)


def _own_statements(record: Record) -> list[Span]:
    """Of a paste, only what is said in the first person. Outside work, a long reply is advice."""
    text, spans = record.text, statements(record.text)
    if language_of(text) != "en":  # the judges know no other
        return []
    if record.kind != "turn":
        return spans
    if "\n" in text:
        spans = [span for span in spans if is_prose(text[slice(*span)])]
    if len(text) <= _LONGEST_TYPED and text.count("\n") < _MOST_LINES:
        return spans
    if record.role != "user":
        return spans if record.project or record.tools else []
    return [span for span in spans if traits(text[slice(*span)]).first_person]


def _in_reach(snapshot: Snapshot, place: int, said: Statement) -> Mask:
    """Its own project and the global records. A global one about oneself reaches every project."""
    projects = snapshot.labels["project"]
    if said.record.project is None:
        return projects.among([None]) | said.is_of_oneself
    own = next(id for id, code in projects.values.items() if code == projects.codes[place])
    return projects.among([None, *snapshot.projects.members(own or "")])


def _may_bear(earlier: Statement, later: Statement) -> bool:
    """An assistant's guess changes nothing, and one person's "I" is not another's."""
    if later.is_an_assistants:
        return False
    if any(each.span[0] <= earlier.span[0] < each.span[1] for each in earlier.record.outdated):
        return False
    if earlier.is_an_assistants:
        return not earlier.is_of_oneself
    if earlier.record.kind == "turn" and _LEANS_BACK.match(earlier.text):
        return False
    is_about_a_speaker = earlier.is_of_oneself or later.is_of_oneself
    return not (_are_others(earlier, later) and is_about_a_speaker) or _is_told(earlier, later)


def _are_others(earlier: Statement, later: Statement) -> bool:
    one, other = earlier.record.speaker, later.record.speaker
    return bool(one and other and one != other) or earlier.record.author != later.record.author


def _is_told(earlier: Statement, later: Statement) -> bool:
    """Whether the later's "you" may be the earlier's "I"."""
    return earlier.is_of_oneself and traits(later.text).second_person > 0
