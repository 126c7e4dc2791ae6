"""Fit the weights that decide what a pack holds. Run the other two fits first."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from bench import data
from bench.data import FOLDS, Case
from bench.softmax import Example, fit, logistic
from bench.stores import embed, stored
from ebbing.core import clock
from ebbing.core.settings import Settings
from ebbing.recall import fitness, packs
from ebbing.recall.retrieve import reading
from ebbing.recall.scope import Scope

# The share of unrelated prompts that the threshold is set to keep silent on, in a small store and
# in a large one. In a small one the right memory stands out, so strictness costs little.
SILENT = {"8 memories": 0.99, "among": 0.95}
FOR = {
    "similarity",
    "similarity_throughout",
    "association",
    "words_covered",
    "rare_words",
    "exact_wording",
}
FOR |= {
    "person_named",
    "date_named",
    "bearing",
    "calls_for_memory",
    "lasting",
    "prompt_needs_context",
}
# No unrelated prompt in the data names a person or a date, but real ones do.
AT_MOST = {"person_named": 2.0, "date_named": 1.5, "adds_nothing": -15.0, "small_talk": -12.0}
# A very close match, the same question or the same code must win even among many alike.
AT_LEAST = {"plain_match": 6.0, "answers_it": 5.0, "exact_wording": 3.0}
# The data has no such records, so these are set by judgement.
AT_LEAST |= {"called_for": 6.0, "salient": 1.0, "feedback": 3.0}
AT_MOST |= {"distrusted": -6.0}
Probes = dict[str, np.ndarray]
Sources = dict[str, list[Case]]


def sources(folder: Path) -> Sources:
    """Return stores of each size and kind, with prompts that fit and prompts that don't."""
    locomo, long = data.read_cases(folder / "locomo"), data.read_cases(folder / "longmemeval")
    lines = data.read_lines(data.SETS / "packs-tuning.jsonl")
    lines += [{"memory": None, "prompt": text} for text in data.small_talk()[:80]]
    return {
        "1 memory": list(data.memories_among(lines[::5], [], 1)),
        "8 memories": list(data.memories_among(lines, [], 8)),
        "130 memories": list(data.memories_among(lines, [], 130)),
        "among assistant chats": list(data.memories_among(lines, data.background(long[:5]), 130)),
        "among people's chats": list(data.memories_among(lines, data.background(locomo), 130)),
        "working sessions": data.working_sessions(),
        "LoCoMo questions": [replace(case, questions=case.questions[::6]) for case in locomo],
        "LongMemEval questions": long,
        "one subject": [_one_subject(case) for case in long],
    }


def _one_subject(case: Case) -> Case:
    wanted = case.questions[0]["conversations"]
    return replace(case, turns=[turn for turn in case.turns if turn["conversation"] in wanted])


def fit_probes(found: Sources, work: Path, *, without_fold: int | None) -> Probes:
    """Fit the directions that tell a need for context, and small talk."""
    needing = dict.fromkeys(data.self_contained(), False)
    needing |= {line[1]: True for line in data.associations()[::3]}
    for case in (case for name, cases in found.items() if "among" not in name for case in cases):
        for question in case.questions:
            if question["fold"] != without_fold and question["type"] != "not stored":
                needing[question["text"]] = bool(question["evidence"])
    pleasantries = {text: False for text, needs in needing.items() if needs}
    pleasantries |= dict.fromkeys(data.small_talk()[80:], True)
    labels = {"needs_context": needing, "small_talk": pleasantries}
    return {
        name: logistic(embed(work, list(own)), np.array(list(own.values())), 0.25)
        for name, own in labels.items()
    }


def examples(
    name: str, case: Case, work: Path, names: Sequence[str], probes: Sequence[Probes] | None
) -> Iterator[Example]:
    """Yield each prompt's pool, read with probes that were fitted without that prompt."""
    with stored(case, work) as (memory, keys), reading(memory._context(), Scope()) as reader:
        ids = dict(reader.connection.execute("SELECT row, id FROM records"))
        reader = reader if probes else replace(reader, embedder=None)
        for question in case.questions:
            fitness.PROBES.update(probes[question["fold"]] if probes else {})
            pooled = packs.pool_for(reader, question["text"], clock.instant(question["now"], "now"))
            if pooled and probes and pooled[0].found.cue.task is None:
                continue
            rows = reader.snapshot.row[pooled[0].found.places].tolist() if pooled else []
            values = np.stack([fitness.SIGNS[n](pooled[0]) if pooled else [] for n in names], 1)
            weight = 0.3 if question["type"] == "not stored" and len(keys) > 50 else 1
            yield Example(name, case, question, [keys[ids[row]] for row in rows], values, weight)


def calibrated(found: Sequence[Example], names: Sequence[str]) -> np.ndarray:
    """Fit, then move the threshold until enough unrelated prompts get nothing."""
    bounds = {
        name: (AT_LEAST.get(name, 0 if name in FOR else None), AT_MOST.get(name)) for name in names
    }
    weights = fit([each for each in found if each.keys], bounds, or_nothing=True, penalty=0.02)
    size, sizes, shifts = names.index("store_size"), [], []
    for source, share in SILENT.items():
        own = [e for e in found if e.question["type"] == "unrelated" and source in e.source]
        shifts.append(np.quantile([(e.values @ weights).max(initial=-99) for e in own], share))
        sizes.append(np.mean([each.values[0, size] for each in own if each.keys]))
    weights[[size, names.index("threshold")]] -= np.polyfit(sizes, shifts, 1)
    return weights


def cross_validate(found: Sequence[Example], names: Sequence[str]) -> dict[str, dict[str, float]]:
    """Return how often a fitting prompt's evidence is packed, and how often others get nothing."""
    scores: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for fold in range(FOLDS):
        weights = calibrated([each for each in found if each.question["fold"] != fold], names)
        for each in (each for each in found if each.question["fold"] == fold):
            odds = each.values @ weights
            best = odds.max(initial=-99)
            nearest = np.argsort(-odds)[: Settings().pack_items] if best >= 0 else ()
            packed = [number for number in nearest if odds[number] >= packs.least_fit(best)]
            if each.question["evidence"]:
                scores[each.source]["brought"].append(bool(each.wanted[packed].any()))
            else:
                scores[each.source][f"silent if {each.question['type']}"].append(not packed)
    return {name: {k: round(mean(v), 3) for k, v in own.items()} for name, own in scores.items()}


def main() -> None:
    """Print cross-validated figures, and write weights fitted on everything."""
    arguments, fitted = data.parser(__doc__).parse_args(), {}
    stores, work = sources(arguments.data), arguments.work
    by_fold = [fit_probes(stores, work, without_fold=fold) for fold in range(FOLDS)]
    for mode, probes in (("with_model", by_fold), ("words_alone", None)):
        names = [name for name in fitness.SIGNS if probes or name not in fitness.NEED_VECTORS]
        found = [
            example
            for name, cases in stores.items()
            for case in cases
            for example in examples(name, case, work, names, probes)
        ]
        for name, figures in cross_validate(found, names).items():
            print(f"{mode}, cross-validated, {name}: {figures}", flush=True)
        weights = calibrated(found, names).round(3).tolist()
        fitted[mode] = {name: weight for name, weight in zip(names, weights, strict=True) if weight}
    probes = {
        k: v.astype(float).round(3).tolist()
        for k, v in fit_probes(stores, work, without_fold=None).items()
    }
    text = f'{{"weights": {json.dumps(fitted, indent=2)},\n"probes": {json.dumps(probes)}}}\n'
    fitness.WEIGHTS_FILE.write_text(text)


if __name__ == "__main__":
    main()
