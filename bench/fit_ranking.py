"""Fit the weights of recall's signals, and report cross-validated figures."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from statistics import mean

import numpy as np

from bench import data
from bench.data import FOLDS, Case
from bench.softmax import Example, fit
from bench.stores import stored
from ebbing.core import clock
from ebbing.recall.ranking import WEIGHTS_FILE
from ebbing.recall.retrieve import reading
from ebbing.recall.scope import Scope
from ebbing.recall.signals import SIGNALS

# The data says little or nothing of these, so they are set by judgement.
FIXED = {"exact_wording": 4.0, "side_of_event": 2.5, "recent": 0.1, "pinned": 0.5}
FIXED |= {"salient": 1.5, "certain": 2.0, "confirmed": 2.0, "distrusted": -4.0, "feedback": 2.5}
AGAINST = {"outdone_in_conversation", "by_assistant", "question", "second_person", "sprawl"}


def sources(folder: Path) -> dict[str, tuple[list[Case], float]]:
    """Return each kind of store that one set of weights must serve, and its questions' weight."""
    locomo, long = data.read_cases(folder / "locomo"), data.read_cases(folder / "longmemeval")
    memories = data.read_lines(data.SETS / "packs-tuning.jsonl")
    chats = data.background(long[:2])
    facts = data.read_lines(data.SETS / "facts-tuning.jsonl")
    facts = [{"memory": line["fact"], "prompt": line["cue"]} for line in facts]
    notes = [
        turn
        for turn in next(data.memories_among(memories, [], 260)).turns
        if not turn["conversation"]
    ]
    return {
        "LoCoMo": (locomo, 1),
        "LoCoMo among notes": (
            [replace(c, turns=c.turns + notes, questions=c.questions[::4]) for c in locomo],
            1,
        ),
        "LongMemEval, all turns": (long, 4),
        "LongMemEval, user turns": (data.user_turns_only(long), 4),
        "details of long replies": (data.long_replies(long), 1.5),
        "working sessions": (data.working_sessions(), 2),
        "notes among chats": (list(data.memories_among(memories, chats, 130)), 0.4),
        "facts among chats": (list(data.memories_among(facts, data.background(long[:1]), 50)), 1),
        "documents among chats": ([data.documents(folder / "xquad", chats)], 0.5),
    }


def examples(
    name: str, case: Case, weight: float, work: Path, names: Sequence[str], with_model: bool
) -> Iterator[Example]:
    """Yield each question's candidates, with their signals."""
    with stored(case, work) as (memory, keys), reading(memory._context(), Scope()) as reader:
        ids = dict(reader.connection.execute("SELECT row, id FROM records"))
        if not with_model:
            reader = replace(reader, embedder=None)
        for question in (each for each in case.questions if each["evidence"]):
            now = clock.instant(question["now"], "now")
            count = 200 if name.startswith("Long") else 20  # as for a limit of 100, or of 10
            found = reader.candidates(question["text"], now, reader.seen, count)
            if found and with_model and found.cue.task is None:  # it names a day and no more
                continue
            rows = reader.snapshot.row[found.places].tolist() if found else []
            values = [SIGNALS[each](found) if found else [] for each in names]
            yield Example(
                name, case, question, [keys[ids[row]] for row in rows], np.stack(values, 1), weight
            )


def bounds(names: Sequence[str]) -> dict[str, tuple[float | None, float | None]]:
    """Keep each signal's sign, so that a better match never scores worse."""
    signed = {name: (None, 0) if name in AGAINST else (0, None) for name in names}
    signed["meaning"] = (0.2, None)  # else the signals that build on it take all its weight
    return {name: signed[name] for name in names} | {
        name: (weight, weight) for name, weight in FIXED.items()
    }


def fitted_on(found: Sequence[Example], names: Sequence[str]) -> np.ndarray:
    """Fit to rank evidence above all else, and above other conversations' turns most of all."""
    across = []
    for each in (each for each in found if each.source.startswith("Long")):
        wanted = each.question["conversations"]
        beside = [turn["key"] for turn in each.case.turns if turn["conversation"] in wanted]
        kept = each.wanted | ~np.isin(each.keys, beside)
        keys = list(compress(each.keys, kept))
        across.append(replace(each, keys=keys, values=each.values[kept], weight=2 * each.weight))
    return fit([*found, *across], bounds(names))


def cross_validate(found: Sequence[Example], names: Sequence[str]) -> dict[str, dict[str, float]]:
    """Score each fold with weights fitted on the others."""
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for fold in range(FOLDS):
        weights = fitted_on([each for each in found if each.question["fold"] != fold], names)
        for each in (each for each in found if each.question["fold"] == fold):
            keys = [each.keys[number] for number in np.argsort(-each.values @ weights)]
            own = scores[each.source]
            own["recall@10"].append(data.evidence_recall(each.question, keys))
            if each.source.startswith("Long"):
                hit = data.conversations_found(each.case, each.question, keys)
                own["any@5"].append(any(hit))
                own["all@5"].append(all(hit))
    return {name: {k: round(mean(v), 3) for k, v in own.items()} for name, own in scores.items()}


def main() -> None:
    """Print cross-validated figures, and write weights fitted on everything."""
    arguments, fitted = data.parser(__doc__).parse_args(), {}
    for mode in ("with_model", "words_alone"):
        names = [name for name in SIGNALS if mode == "with_model" or "meaning" not in name]
        found = [
            example
            for name, (cases, weight) in sources(arguments.data).items()
            for case in cases
            for example in examples(name, case, weight, arguments.work, names, mode == "with_model")
        ]
        for name, figures in cross_validate(found, names).items():
            print(f"{mode}, cross-validated, {name}: {figures}", flush=True)
        weights = fitted_on(found, names).round(3).tolist()
        fitted[mode] = {name: weight for name, weight in zip(names, weights, strict=True) if weight}
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
