"""Pairs of statements to fit on, each with the relations that would be right for it."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench import data
from bench.stores import embed
from ebbing.text.statements import statements

KEEPS = ("compatible", "supports")
_SIGNS = ("Now {}.", "Update: {}.", "As of today, {}.", "These days {}.", "Actually, {} now.")


class Pair(NamedTuple):
    """What was said, what came later, and how they may be related."""

    first: str
    later: str
    right: tuple[str, ...]
    source: str


def _lines(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (data.SETS / name).read_text("utf-8").splitlines()]


def _labelled(name: str) -> list[Pair]:
    return [
        Pair(first, later, ("replaces",) if label == "replaces" else KEEPS, name)
        for label, first, later in _lines(f"{name}-training.tsv")
    ]


def changes() -> list[Pair]:
    """Return changes said in passing, and look-alikes."""
    return _labelled("changes")


def talk() -> list[Pair]:
    """Return the same, from chats between friends and from spoken instructions."""
    return _labelled("talk")


def contrasts() -> list[Pair]:
    """Return statements with a plain change, an implied one, and two look-alikes."""
    return [
        Pair(first, later, ("replaces",) if number < 2 else KEEPS, "contrasts")
        for first, *own in _lines("contrasts-training.tsv")
        for number, later in enumerate(own)
    ]


def claims() -> list[Pair]:
    """Return claims. One that contradicts announces no change, so it is a conflict."""
    return [
        Pair(said, claim, (relation,), "claims")
        for said, *own in _lines("claims-training.tsv")
        for claim, relation in zip(own, ("supports", "conflicts", "compatible"), strict=True)
        if claim != "-"
    ]


def announced() -> list[Pair]:
    """Return claims with a sign of change put on them, which alone must settle nothing."""
    choose = random.Random(0).choice
    return [
        Pair(choose((said, true)), choose(_SIGNS).format(_unstopped(claim)), right, "announced")
        for said, true, false, unknown in _lines("claims-training.tsv")
        for claim, right in ((false, ("replaces",)), (unknown, ("compatible",)))
        if "-" not in (true, claim)
    ]


def _unstopped(claim: str) -> str:
    first, _, rest = claim.rstrip(".").partition(" ")
    return f"{first.lower() if first in ('The', 'My', 'Our', 'We') else first} {rest}"


def as_typed(pair: Pair) -> Pair:
    """Drop a final stop or the capitals now and then, as people do."""

    def typed(text: str) -> str:
        text = text.rstrip(".") if random.random() < 0.35 else text
        return text.lower() if random.random() < 0.12 else text

    return pair._replace(first=typed(pair.first), later=typed(pair.later))


def preferences() -> dict[str, bool]:
    """Return sentences, and whether each holds of its speaker in every project."""
    return {text: label == "general" for label, text in _lines("preferences-training.tsv")}


def strangers(pairs: Sequence[Pair], count: int, work: Path) -> list[Pair]:
    """Join news of a change to one of the nearest first statements on clearly other subjects."""
    chosen = random.sample([pair for pair in pairs if pair.right != KEEPS], count)
    firsts = list(dict.fromkeys(pair.first for pair in pairs))
    closeness = embed(work, [pair.later for pair in chosen]) @ embed(work, firsts).T
    closeness[embed(work, [pair.first for pair in chosen]) @ embed(work, firsts).T > 0.38] = -1
    return [
        Pair(firsts[np.argsort(-row)[random.randrange(12)]], pair.later, KEEPS, "strangers")
        for pair, row in zip(chosen, closeness, strict=True)
    ]


def chat(cases: Sequence[data.Case], work: Path) -> Iterator[Pair]:
    """Pair what users said in chats with the nearest earlier sentence. Nearly all stay true."""
    for case in (each for each in cases if each.questions[0]["type"] != "knowledge-update"):
        said = [
            (turn["text"][start:stop], number)
            for number, turn in enumerate(case.turns)
            if turn["role"] == "user"
            for start, stop in statements(turn["text"])[:6]
        ]
        vectors, turns = embed(work, [text for text, _ in said]), np.array([n for _, n in said])
        closeness = vectors @ vectors.T * (turns[:, None] > turns)
        for (later, _), row in zip(said, closeness, strict=True):
            if row.max() > 0.35:
                yield Pair(said[row.argmax()][0], later, KEEPS, "chat")
