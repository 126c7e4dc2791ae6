"""Fit the probes by which sleep picks pairs to judge, and preferences to offer."""

import numpy as np

from bench import data, pairs
from bench.softmax import logistic
from bench.stores import embed
from ebbing.sleep import probes

_PAIRS_KEPT = 0.99  # of the pairs that bear on each other
_OFFERS_KEPT = 0.8


def _fitted(values: np.ndarray, truth: np.ndarray, kept: float, penalty: float) -> np.ndarray:
    """Fit, and set the offset so that this share of the true ones pass, cross-validated."""
    folds, scores = np.arange(len(truth)) % data.FOLDS, np.zeros(len(truth))
    for fold in range(data.FOLDS):
        weights = logistic(values[folds != fold], truth[folds != fold], penalty)
        scores[folds == fold] = values[folds == fold] @ weights[:-1] + weights[-1]
    cut = np.quantile(scores[truth], 1 - kept)
    print(f"{kept} of the true ones pass, and {(scores[~truth] > cut).mean():.3f} of the others")
    weights = logistic(values, truth, penalty)
    weights[-1] -= cut
    return weights


def main() -> None:
    """Write both probes."""
    arguments = data.parser(__doc__).parse_args()
    work, chats = arguments.work, data.read_cases(arguments.data / "longmemeval")[20:28]
    true = [pair for pair in pairs.changes() + pairs.claims() if "compatible" not in pair.right]
    found = true + list(pairs.chat(chats, work))
    sides = (embed(work, [pair[side] for pair in found]) for side in (0, 1))
    values = probes.pair_values(*sides, [pair[:2] for pair in found])
    related = _fitted(values, np.arange(len(found)) < len(true), _PAIRS_KEPT, 1)
    said = pairs.preferences()
    general = _fitted(embed(work, list(said)), np.array(list(said.values())), _OFFERS_KEPT, 0.1)
    np.savez_compressed(probes.FILE, related=related, general=general)


if __name__ == "__main__":
    main()
