"""Fit the reading of salience, valence, arousal and trouble from a text's vector."""

from pathlib import Path

import numpy as np

from bench import causal, data
from bench.softmax import logistic
from bench.stores import embed
from ebbing.recall import affect
from ebbing.text.lessons import is_vague

_PENALTY = 0.6


def _ridge(vectors: np.ndarray, truth: np.ndarray) -> np.ndarray:
    values = np.c_[vectors, np.full(len(vectors), 10)]  # so that the offset is all but free
    weights = np.linalg.solve(
        values.T @ values + _PENALTY * np.eye(values.shape[1]), values.T @ truth
    )
    weights[-1] *= 10
    return weights


def _trouble(work: Path, lines: list[list[str]]) -> np.ndarray:
    """Troubles that were fixed, and gloomy news, against remedies, small talk and other news."""
    fixes = [each for each in causal.written() if each.kind == "fix"]
    labels = dict.fromkeys(data.small_talk(), False)
    labels |= {each.text[slice(*each.cause)]: False for each in fixes}
    labels |= {t: True for each in fixes if not is_vague(t := each.text[slice(*each.effect)])}
    labels |= {line[3]: float(line[1]) < 0 for line in lines if not -0.3 < float(line[1]) < 0}
    return logistic(embed(work, list(labels)), np.array(list(labels.values())), 0.15)


def main() -> None:
    """Print cross-validated correlations, and write weights fitted on everything."""
    work = data.parser(__doc__).parse_args().work
    text = (data.SETS / "affect-training.tsv").read_text("utf-8")
    lines = [line.split("\t") for line in text.splitlines()]
    vectors, truth = (
        embed(work, [line[3] for line in lines]),
        np.array([x[:3] for x in lines], float),
    )
    folds, read = np.arange(len(lines)) % data.FOLDS, np.zeros_like(truth)
    for fold in range(data.FOLDS):
        weights = _ridge(vectors[folds != fold], truth[folds != fold])
        read[folds == fold] = vectors[folds == fold] @ weights[:-1] + weights[-1]
    for number, name in enumerate(affect.Feeling._fields):
        print(f"{name}: r = {np.corrcoef(read[:, number], truth[:, number])[0, 1]:.2f}")
    np.save(affect.FILE, np.c_[_ridge(vectors, truth), _trouble(work, lines)].astype(np.float32))


if __name__ == "__main__":
    main()
