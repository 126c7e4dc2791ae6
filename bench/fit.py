"""Fit the ranking's weights on LoCoMo with a softmax loss, cross-validated by conversation."""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from bench.data import Case, read_cases
from ebbing import Memory, Turn
from ebbing.core import clock
from ebbing.recall.cue import read_cue
from ebbing.recall.ranking import WEIGHTS_FILE, rank
from ebbing.recall.scope import Scope
from ebbing.recall.signals import SIGNALS

# The data says nothing of these, so they are set by judgement.
FIXED = {"recent": 0.1, "pinned": 0.5}
Example = tuple[np.ndarray, np.ndarray, int]  # signals, which candidates are evidence, of how many


def examples(case: Case, names: list[str], *, with_model: bool) -> list[Example]:
    """Return each question's candidates, as the product finds them."""
    found = []
    with tempfile.TemporaryDirectory() as home, Memory(home) as memory:
        memory.capture([Turn(**turn) for turn in case.turns])
        context, keys = memory._context(), np.array([turn["key"] for turn in case.turns])
        embedder = context.embedder() if with_model else None
        with context.read_indexed() as (connection, snapshot):
            for question in case.questions:
                cue = read_cue(question["text"], clock.instant(question["now"], "now"), embedder)
                candidates = rank(connection, snapshot, context.caller, cue, Scope(), 10).candidates
                signals = np.stack([SIGNALS[name](cue, candidates) for name in names], axis=1)
                evidence = set(question["evidence"])
                found.append(
                    (signals, np.isin(keys[candidates.places], list(evidence)), len(evidence))
                )
    return found


def fit(training: list[Example]) -> np.ndarray:
    """Minimise the softmax loss by Newton's method."""
    weights = np.zeros(training[0][0].shape[1])
    for _ in range(25):
        gradient, hessian = weights.copy(), np.eye(len(weights))
        for signals, wanted, _ in training:
            if wanted.any():
                scores = signals @ weights
                chances = np.exp(scores - scores.max())
                chances /= chances.sum()
                centred = signals - chances @ signals
                gradient -= centred[wanted].mean(axis=0)
                hessian += centred.T @ (centred * chances[:, None])
        weights -= 0.4 * np.linalg.solve(hessian, gradient)
    return weights


def recalls(testing: list[Example], weights: np.ndarray) -> list[float]:
    """Return each question's evidence recall@10."""
    return [wanted[np.argsort(-signals @ weights)[:10]].sum() / n for signals, wanted, n in testing]


def main() -> None:
    """Print cross-validated recall, and write the weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the evaluation sets")
    cases, fitted = read_cases(parser.parse_args().data / "locomo"), {}
    for mode, with_model in (("with_model", True), ("words_alone", False)):
        names = [n for n in SIGNALS if n not in FIXED and (with_model or "meaning" not in n)]
        folds = [examples(case, names, with_model=with_model) for case in cases]
        held_out = [
            recall
            for fold in folds
            for recall in recalls(
                fold, fit([e for other in folds if other is not fold for e in other])
            )
        ]
        print(f"{mode}: cross-validated recall@10 {np.mean(held_out):.3f}")
        weights = fit([example for fold in folds for example in fold])
        fitted[mode] = dict(zip(names, weights.round(3).tolist(), strict=True)) | FIXED
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
