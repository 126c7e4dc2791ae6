"""Fit the reading of salience, valence and arousal from a text's vector."""

import numpy as np

from bench import data
from bench.stores import embed
from ebbing.recall import affect

_PENALTY = 0.6


def _ridge(vectors: np.ndarray, truth: np.ndarray) -> np.ndarray:
    values = np.c_[vectors, np.full(len(vectors), 10)]  # so that the offset is all but free
    weights = np.linalg.solve(
        values.T @ values + _PENALTY * np.eye(values.shape[1]), values.T @ truth
    )
    weights[-1] *= 10
    return weights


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
    np.save(affect.FILE, _ridge(vectors, truth).astype(np.float32))


if __name__ == "__main__":
    main()
