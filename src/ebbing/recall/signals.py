"""The named signals of a hit's score. Each gives one value a candidate; weights live in data."""

from collections.abc import Callable

import numpy as np

from ebbing.core import clock
from ebbing.core.arrays import Floats
from ebbing.recall.candidates import Candidates, tapered
from ebbing.store import vocabulary as word
from ebbing.store.standing import NONE

Signal = Callable[[Candidates], Floats]
SIGNALS: dict[str, Signal] = {}

_LONG_ENOUGH = 30  # terms; beyond it, length earns nothing
_PARAGRAPH = 80  # terms
_EXEMPLARS = 5
_RECENCY = {"temporal": 30.0, "exploratory": 0.0, "action": 0.5, "default": 1.0}


def signal(function: Signal) -> Signal:
    """Add a signal under its function's name, which is what `why` shows."""
    SIGNALS[function.__name__] = function
    return function


def _nothing(found: Candidates) -> Floats:
    return np.zeros(len(found.places), np.float32)


def _marked(found: Candidates, kind: str) -> Floats:
    return found.snapshot.standing.columns[kind].at(found.places)


def _relative(scores: Floats) -> Floats:
    relative: Floats = scores / max(float(scores.max()), 1e-9)
    return relative


def _rough(found: Candidates) -> Floats:
    return found.meaning + 4 * found.nearby_share + 2 * words(found)


def _of_neighbour(found: Candidates, scores: Floats, distance: int) -> Floats:
    places = found.neighbours[distance]
    return np.where(places != NONE, scores[places], 0)


@signal
def meaning(found: Candidates) -> Floats:
    """How close its best part is in meaning."""
    return found.meaning


@signal
def meaning_throughout(found: Candidates) -> Floats:
    """How close its parts are on average, if it is short enough to be about one thing."""
    mean = tapered(
        np.asarray(found.summed(found.matches.part_meaning) / found.part_counts, np.float32)
    )
    return np.where(found.length > _PARAGRAPH, found.meaning, mean)


@signal
def words(found: Candidates) -> Floats:
    """Its BM25 score."""
    return found.matches.words[found.places]


@signal
def words_covered(found: Candidates) -> Floats:
    """How much of the cue it covers with the turns around it."""
    return found.nearby_share


@signal
def words_nearby(found: Candidates) -> Floats:
    """The same, against the best of the others."""
    return _relative(found.nearby_share)


@signal
def exact_wording(found: Candidates) -> Floats:
    """The share of the cue's quotations, paths and codes that it has letter for letter."""
    literals, total = found.pointers.literals, _nothing(found)
    for places in literals:
        total += np.isin(found.places, places) / np.float32(len(literals))
    return total


@signal
def answers_meaning(found: Candidates) -> Floats:
    """How close in meaning the question is that it answers."""
    return tapered(_of_neighbour(found, found.matches.meaning, -1)) * found.follows_question


@signal
def answers_words(found: Candidates) -> Floats:
    """The cue's words in the question that it answers."""
    return _of_neighbour(found, found.matches.words, -1) * found.follows_question


@signal
def words_before(found: Candidates) -> Floats:
    """The cue's words two turns earlier, which are usually the same speaker's."""
    return _of_neighbour(found, found.matches.words, -2)


@signal
def conversation_meaning(found: Candidates) -> Floats:
    """How close in meaning its conversation's best turn is. An assistant's counts for less."""
    return found.best_of_thread(found.meaning - 1.5 * found.unasked_assistant)


@signal
def associated_meaning(found: Candidates) -> Floats:
    """How much it is the kind of memory that such a cue needs."""
    assert found.cue.task  # words alone have no weight for this
    return 5 * (found.vectors @ found.cue.task.expected_memory)


@signal
def conversation_associated_meaning(found: Candidates) -> Floats:
    """The same, of its conversation's best turn."""
    return found.best_of_thread(associated_meaning(found) - found.unasked_assistant)


@signal
def lone_meaning(found: Candidates) -> Floats:
    """How close in meaning a note or a lone turn is, which has no conversation to speak for it."""
    return np.where(found.is_alone, found.meaning, 0)


@signal
def meaning_of_best(found: Candidates) -> Floats:
    """How like its conversation is to the best turns of others, which finds more of their kind."""
    rough = _rough(found) + 4 * date_named(found) + 2.5 * person_named(found)
    rough += substance(found) + particulars(found) - question(found) - sprawl(found)
    rough += conversation_meaning(found) + 1.5 * own_words(found)
    best, parts = np.argsort(-rough)[:_EXEMPLARS], found.snapshot.parts
    assert parts.vector_sum is not None
    vectors = found.vectors - parts.vector_sum / (found.snapshot.parts_said + 100)
    likeness = vectors @ vectors[best].T * (found.threads[:, None] != found.threads[best])
    shares = np.exp((rough[best] - rough.max()) / 2)
    return found.best_of_thread(3 * (likeness * shares).sum(axis=1) / shares.sum())


@signal
def conversation_passage(found: Candidates) -> Floats:
    """How much of the cue its conversation's best few turns cover."""
    return _relative(found.best_of_thread(found.nearby_share))


@signal
def conversation_words(found: Candidates) -> Floats:
    """How much of the cue its whole conversation covers."""
    threads = found.snapshot.thread[found.places]
    return found.matches.share_of(found.matches.thread_term_sets[threads])


@signal
def conversation_own_words(found: Candidates) -> Floats:
    """The same without the assistant, whose long replies have most words somewhere."""
    sets, snapshot = found.matches.term_sets, found.snapshot
    if found.cue.asking.of_assistant:
        return conversation_words(found)
    wanted, joined = np.zeros(len(snapshot), np.bool_), np.zeros(len(snapshot), np.uint64)
    wanted[snapshot.thread[found.places]] = True
    places = np.flatnonzero(sets)
    places = places[wanted[snapshot.thread[places]]]
    places = places[~snapshot.labels["role"].at(places, "assistant")]
    np.bitwise_or.at(joined, snapshot.thread[places], sets[places])
    return found.matches.share_of(joined[snapshot.thread[found.places]])


@signal
def outdone_in_conversation(found: Candidates) -> Floats:
    """How many turns of its conversation match better, which lets other conversations in."""
    order = np.lexsort((-_rough(found), found.threads))
    threads, better = found.threads[order], _nothing(found)
    better[order] = np.log1p(np.arange(len(order)) - threads.searchsorted(threads))
    return better


@signal
def person_named(found: Candidates) -> Floats:
    """1 where it is by or about the first person that the cue names, a half for any other."""
    total = _nothing(found)
    for number, theirs in enumerate(found.pointers.people):
        total = np.maximum(total, theirs[found.places] * np.float32(0.5 if number else 1))
    return total


@signal
def by_assistant(found: Candidates) -> Floats:
    """1 where an assistant said it, unless the cue asks what an assistant said."""
    return found.unasked_assistant


@signal
def own_words(found: Candidates) -> Floats:
    """1 where a person said it, and the cue asks about their own life."""
    return (1 - found.by_assistant) * found.cue.asking.of_self


@signal
def assistant_asked(found: Candidates) -> Floats:
    """1 where an assistant said it, and the cue asks for that."""
    return found.by_assistant * found.cue.asking.of_assistant


@signal
def question(found: Candidates) -> Floats:
    """The share of it that asks and does not tell."""
    return found.trait("question")


@signal
def first_person(found: Candidates) -> Floats:
    """How much its speaker speaks of themselves."""
    return found.trait("first_person")


@signal
def second_person(found: Candidates) -> Floats:
    """How much it is about the listener."""
    return found.trait("second_person")


@signal
def particulars(found: Candidates) -> Floats:
    """Whether it has names, numbers or identifiers."""
    return found.trait("particulars")


@signal
def substance(found: Candidates) -> Floats:
    """Below 0 for a turn of few words. A note is short on purpose, so it loses nothing."""
    shortfall: Floats = np.log((found.length.clip(0, _LONG_ENOUGH) + 5) / (_LONG_ENOUGH + 5))
    return np.where(found.is_alone, 0, shortfall)


@signal
def sprawl(found: Candidates) -> Floats:
    """How long it is, beyond a paragraph: each of its parts had a chance to match."""
    excess: Floats = np.log(found.length.clip(_PARAGRAPH, 5 * _PARAGRAPH) / _PARAGRAPH)
    return excess


@signal
def opening(found: Candidates) -> Floats:
    """1 at a conversation's start, where its subject is set, and falling from there."""
    return (3 / (3 + found.snapshot.depth[found.places])).astype(np.float32)


@signal
def opening_meaning(found: Candidates) -> Floats:
    """The same, as far as it is close in meaning."""
    return opening(found) * found.meaning


@signal
def says_when(found: Candidates) -> Floats:
    """1 where it speaks of a time, and the cue asks for one or names one."""
    cue = found.cue
    return found.has_trait("time") * (1 if cue.asking.when else 0.4 * bool(cue.periods))


@signal
def date_named(found: Candidates) -> Floats:
    """1 on a day that the cue names; less in the days after, when it would be told of."""
    at, closeness = found.snapshot.at[found.places], _nothing(found)
    for first, last in found.cue.periods:
        days_after = np.maximum(at - last, 0) / clock.DAY
        told_later = 0.4 if last - first < 3_650 * clock.DAY else 0  # not for "before March"
        near = np.where(at <= last, 1, told_later * np.exp(-days_after / 7)) * (at >= first)
        closeness = np.maximum(closeness, near.astype(np.float32))
    return closeness


@signal
def conversation_date(found: Candidates) -> Floats:
    """The same, of its conversation's nearest turn."""
    return found.best_of_thread(date_named(found))


@signal
def side_of_event(found: Candidates) -> Floats:
    """1 where it was said before, or after, the event that the cue names, as the cue asks."""
    side = found.pointers.event_side
    return _nothing(found) if side is None else side[found.places].astype(np.float32)


@signal
def recent(found: Candidates) -> Floats:
    """Its freshness, as far as the cue's intent calls for that."""
    return _RECENCY[found.cue.asking.intent] * freshness(found)


def freshness(found: Candidates) -> Floats:
    """Return 1 for what was just said, and a half after a month."""
    months = np.abs(found.cue.now - found.snapshot.at[found.places]) / (30 * clock.DAY)
    fresh: Floats = (1 / (1 + months)).astype(np.float32)
    return fresh


@signal
def pinned(found: Candidates) -> Floats:
    """1 where the user pinned it."""
    return _marked(found, word.PIN)


@signal
def salient(found: Candidates) -> Floats:
    """Its salience, from 0 to 1."""
    return _marked(found, word.SALIENCE)


@signal
def certain(found: Candidates) -> Floats:
    """Above 0 for what was stored as a fact; below for an opinion, estimate or hypothesis."""
    return _marked(found, word.STATUS)


@signal
def confirmed(found: Candidates) -> Floats:
    """How far repeats, or whoever stored it, moved its confidence from the usual."""
    return _marked(found, word.CONFIDENCE)


@signal
def feedback(found: Candidates) -> Floats:
    """From -1 to 1 each: what was said of its use, and how work that relied on it turned out."""
    columns = found.snapshot.standing.columns
    if not any(len(columns[kind].places) for kind in (word.SUCCESSES, word.FAILURES)):
        return _marked(found, word.FEEDBACK)
    won, lost = _marked(found, word.SUCCESSES), _marked(found, word.FAILURES)
    total: Floats = _marked(found, word.FEEDBACK) + (won - lost) / (won + lost + 1)
    return total


@signal
def distrusted(found: Candidates) -> Floats:
    """Up to 1 for an agent's own words, by the setting `agent_trust`."""
    labels, total = found.snapshot.labels, _nothing(found)
    for agent in filter(None, labels["agent"].values) if found.cue.trust else ():
        total += labels["agent"].at(found.places, agent) * (
            1 - found.cue.trust.get(agent.lower(), 1)
        )
    is_users = labels["kind"].at(found.places, "turn") & labels["role"].at(found.places, "user")
    return total * ~is_users
