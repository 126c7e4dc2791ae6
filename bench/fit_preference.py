"""Fit the probe by which sleep picks preferences to offer for every project."""

import numpy as np

from bench import data, pairs
from bench.softmax import logistic
from bench.stores import embed
from ebbing.sleep import probes

_KEPT, _PENALTY = 0.8, 0.1  # the share of true preferences that pass


def main() -> None:
    """Fit, and set the offset on cross-validated scores."""
    said, work = pairs.preferences(), data.parser(__doc__).parse_args().work
    values, truth = embed(work, list(said)), np.array(list(said.values()))
    folds, scores = np.arange(len(truth)) % data.FOLDS, np.zeros(len(truth))
    for fold in range(data.FOLDS):
        weights = logistic(values[folds != fold], truth[folds != fold], _PENALTY)
        scores[folds == fold] = values[folds == fold] @ weights[:-1] + weights[-1]
    cut = np.quantile(scores[truth], 1 - _KEPT)
    print(f"{_KEPT} of the true ones pass, and {(scores[~truth] > cut).mean():.3f} of the others")
    weights = logistic(values, truth, _PENALTY)
    weights[-1] -= cut
    np.save(probes.FILE, weights)


if __name__ == "__main__":
    main()
