"""The named signals of a hit's score. Each gives one value a candidate; weights live in data."""

from collections.abc import Callable

import numpy as np

from ebbing.core import clock
from ebbing.core.arrays import Floats, Integers
from ebbing.recall.candidates import Candidates
from ebbing.recall.cue import Cue
from ebbing.store.snapshot import NONE
from ebbing.text.terms import terms

Signal = Callable[[Cue, Candidates], Floats]
SIGNALS: dict[str, Signal] = {}

# Where there is no neighbour, a record stands in for it at this share, so notes aren't buried.
_OWN_SHARE = 0.5


def signal(function: Signal) -> Signal:
    """Add a signal under its function's name, which is what `why` shows."""
    SIGNALS[function.__name__] = function
    return function


@signal
def meaning(_cue: Cue, found: Candidates) -> Floats:
    """How close the record is in meaning."""
    return found.meaning[found.places]


@signal
def words(_cue: Cue, found: Candidates) -> Floats:
    """How many of the cue's rarer words it has."""
    return found.words[found.places]


def _nearby(found: Candidates, scores: Floats, step: Integers) -> Floats:
    """The mean score of the next two turns in one direction."""
    total, places = np.zeros(len(found.places), np.float32), found.places
    for _ in range(2):
        places = np.where(places == NONE, NONE, step[places])
        present = (places != NONE) & found.seen[places]
        total += np.where(present, scores[places], _OWN_SHARE * scores[found.places]) / 2
    return total


@signal
def meaning_before(_cue: Cue, found: Candidates) -> Floats:
    """How close in meaning the two turns before it are."""
    return _nearby(found, found.meaning, found.snapshot.before)


@signal
def meaning_after(_cue: Cue, found: Candidates) -> Floats:
    """How close in meaning the two turns after it are."""
    return _nearby(found, found.meaning, found.snapshot.after)


@signal
def words_before(_cue: Cue, found: Candidates) -> Floats:
    """The cue's words in the two turns before it."""
    return _nearby(found, found.words, found.snapshot.before)


@signal
def words_after(_cue: Cue, found: Candidates) -> Floats:
    """The cue's words in the two turns after it."""
    return _nearby(found, found.words, found.snapshot.after)


def _best_of_thread(found: Candidates, scores: Floats) -> Floats:
    threads, inverse = np.unique(found.snapshot.thread[found.places], return_inverse=True)
    best = np.full(len(threads), -np.inf, np.float32)
    np.maximum.at(best, inverse, scores[found.places])
    return best[inverse]


@signal
def conversation_meaning(_cue: Cue, found: Candidates) -> Floats:
    """How close in meaning its conversation's best turn is."""
    return _best_of_thread(found, found.meaning)


@signal
def conversation_words(_cue: Cue, found: Candidates) -> Floats:
    """The cue's words in its conversation's best turn."""
    return _best_of_thread(found, found.words)


@signal
def speaker_named(cue: Cue, found: Candidates) -> Floats:
    """1 where the cue names whoever spoke the turn."""
    speakers, asked = found.snapshot.labels["speaker"], set(cue.terms)
    named = speakers.among(name for name in speakers.values if asked & set(terms(name or "")))
    return named[found.places].astype(np.float32)


@signal
def asks(_cue: Cue, found: Candidates) -> Floats:
    """1 where the record ends in a question."""
    return found.snapshot.asks[found.places].astype(np.float32)


@signal
def date_named(cue: Cue, found: Candidates) -> Floats:
    """1 where the record was said on a day that the cue names."""
    at, within = found.snapshot.at[found.places], np.zeros(len(found.places), np.bool_)
    for first, last in cue.periods:
        within |= (at >= first) & (at <= last)
    return within.astype(np.float32)


@signal
def recent(cue: Cue, found: Candidates) -> Floats:
    """1 for what was just said, a half after a month."""
    months = np.abs(cue.now - found.snapshot.at[found.places]) / (30 * clock.DAY)
    fresh: Floats = (1 / (1 + months)).astype(np.float32)
    return fresh


@signal
def pinned(_cue: Cue, found: Candidates) -> Floats:
    """1 where the user pinned the record."""
    return np.isin(found.places, found.snapshot.pinned).astype(np.float32)
