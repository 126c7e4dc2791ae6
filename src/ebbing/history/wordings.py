"""Which record each of another system's entries is, so that every import agrees."""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

from ebbing.core import clock
from ebbing.core.ids import derived_id, revision_id
from ebbing.sources.peers.base import PeerRecord
from ebbing.store import erasure
from ebbing.store.database import Connection, rows, value

_CAPTURED = """SELECT role, text, id FROM records
               WHERE user = ? AND conversation = ? AND kind = 'turn' AND source IS NOT ?
               ORDER BY position"""
_SAME = """SELECT id FROM records WHERE user = ? AND +conversation = ? AND kind = 'turn'
           AND source = ? AND role = ? AND at = ? AND text = ?"""


class Wording(NamedTuple):
    """One text that an entry has had."""

    id: str
    text: str
    at: int


class Placed(NamedTuple):
    """An entry's record. A new wording comes after one that it replaces, or before another."""

    id: str
    first: str
    is_new: bool
    replaces: str | None = None
    replaced_by: Wording | None = None


class Wordings:
    """The wordings that are stored under one system's keys, and those about to be."""

    def __init__(self, connection: Connection, user: str, system: str) -> None:
        self._connection, self._user, self._system = connection, user, system
        self._chains: dict[str, list[Wording] | None] = {}
        self._captured: dict[str, dict[tuple[str | None, str], list[str]]] = {}
        self.doubles: list[str] = []  # ids that are not used, as a host's own turn stands for them

    def first_id(self, key: str) -> str:
        """Return the id of a key's first wording."""
        return derived_id("peer", self._user, self._system, key)

    def place(self, entry: PeerRecord) -> Placed | None:
        """Return a scrubbed entry's record, or None if that was forgotten."""
        first = self.first_id(entry.key)
        if entry.former_key and self._chain(first) == []:
            former = self._chain(self.first_id(entry.former_key))
            if former is None or (former and former[0].text == entry.text):
                first = self.first_id(entry.former_key)
        chain = self._chain(first)
        if chain == [] and (same := self._stored_as(entry)):
            self.doubles.append(first)
            return Placed(same, same, is_new=False)
        if not chain and (captured := self._captured_as(entry)):
            self.doubles.append(first)
            return Placed(captured, captured, is_new=False)
        if chain is None:
            return None
        at = clock.to_micros(entry.at)
        by_time = sorted(chain, key=lambda each: each.at)
        before = [each for each in by_time if each.at < at][-1:]
        for each in [*before, *(each for each in by_time if each.at >= at)][::-1]:
            if each.text == entry.text:
                return Placed(each.id, first, is_new=False)
        replaces = next((each.id for each in by_time[::-1] if each.at <= at), None)
        replaced_by = next((each for each in by_time if each.at > at), None)
        chain.append(Wording(revision_id(first, len(chain)), entry.text, at))
        return Placed(chain[-1].id, first, True, replaces, replaced_by)

    def _chain(self, first: str) -> list[Wording] | None:
        if first not in self._chains:
            self._chains[first] = self._stored(first)
        return self._chains[first]

    def _stored(self, first: str) -> list[Wording] | None:
        chain: list[Wording] = []
        for own in (revision_id(first, number) for number in count()):
            if erasure.buried_because(self._connection, own):
                return None
            found = rows(self._connection, "SELECT id, text, at FROM records WHERE id = ?", own)
            if not found:
                break
            chain.append(Wording(*found[0]))
        return chain

    def _stored_as(self, entry: PeerRecord) -> str | None:
        """Return the very same turn, if another of the system's files gave it under another key."""
        said = (entry.conversation, self._system, entry.role, clock.to_micros(entry.at), entry.text)
        return value(self._connection, _SAME, self._user, *said) if entry.kind == "turn" else None

    def _captured_as(self, entry: PeerRecord) -> str | None:
        """Return the turn that Ebbing took from the same host, each one once."""
        if entry.kind != "turn" or not (conversation := entry.conversation):
            return None
        if conversation not in self._captured:
            self._captured[conversation] = defaultdict(list)
            found = rows(self._connection, _CAPTURED, self._user, conversation, self._system)
            for role, text, record_id in found:
                self._captured[conversation][role, text.strip()].append(record_id)
        same = self._captured[conversation][entry.role, entry.text.strip()]
        return same.pop(0) if same else None
