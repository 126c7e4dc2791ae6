"""Sentences that do or don't state a cause, to fit on and to measure with."""

import re
from pathlib import Path
from typing import NamedTuple

from bench import data
from bench.data import Json
from ebbing.text.chunks import Span

_MARKUP = re.compile(r"\[\[(?P<cause>.+?)\]\](?!\])|\{\{(?P<effect>.+?)\}\}(?!\})")
_STATES_A_CAUSE = re.compile(r"because|caus|due to|result(?:s|ed|ing)? (?:in|from)|le(?:d|ads?) to")


class Sentence(NamedTuple):
    """A sentence's kind and spans. Of SemEval's spans, only one noun of each is known."""

    text: str
    kind: str
    cause: Span | None = None
    effect: Span | None = None
    nouns_only: bool = False


def written() -> list[Sentence]:
    """Return the model-written sentences."""
    found = []
    for line in (data.SETS / "causes-training.tsv").read_text("utf-8").splitlines():
        kind, marked = line.split("\t")
        spans = {
            match.lastgroup: (match.start() - 4 * number, match.end() - 4 * number - 4)
            for number, match in enumerate(_MARKUP.finditer(marked))
        }
        found.append(Sentence(_MARKUP.sub(lambda match: match[0][2:-2], marked), kind, **spans))
    return found


def semeval(folder: Path, *, held_out: bool) -> list[Json]:
    """Return every fifth row of SemEval-2010 Task 8, or all the others."""
    rows = data.read_lines(folder / "semeval2010-task8" / "train.jsonl")
    return [row for row in rows if (row["id"] % 5 == 0) == held_out]


def nouns(row: Json) -> tuple[Span, Span] | None:
    """Return a causal row's cause and effect."""
    first, second = tuple(row["e1"]), tuple(row["e2"])
    return {"Cause-Effect(e1,e2)": (first, second), "Cause-Effect(e2,e1)": (second, first)}.get(
        row["label"]
    )


def as_sentences(rows: list[Json]) -> list[Sentence]:
    """A label is about the marked pair alone, so rows that state some other cause are left out."""
    return [
        Sentence(row["text"], "cause", *pair, True) if pair else Sentence(row["text"], "none")
        for row in rows
        if (pair := nouns(row)) or not _STATES_A_CAUSE.search(row["text"])
    ]


def f1(rows: list[Json], found: list[list[tuple[str, str]]]) -> float:
    """Score each row's causes and effects. A pair counts if one of its nouns lies in each."""
    right = claimed = 0
    for row, own in zip(rows, found, strict=True):
        first, second = (row["text"][slice(*row[name])] for name in ("e1", "e2"))
        orders = {"e1,e2": (first, second), "e2,e1": (second, first)}
        given = [k for k, (a, b) in orders.items() if any(a in c and b in e for c, e in own)]
        claimed += bool(given)
        right += any(row["label"] == f"Cause-Effect({order})" for order in given[:1])
    return 2 * right / (claimed + sum(nouns(row) is not None for row in rows))
