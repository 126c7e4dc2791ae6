"""Fitting linear scores: the right candidates should get most of a softmax."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from bench.data import Case, Json


@dataclass(frozen=True)
class Example:
    """One question, with its candidates as the product found them."""

    source: str
    case: Case
    question: Json
    keys: list[str]
    values: np.ndarray  # shape: (candidates, names)
    weight: float

    @property
    def wanted(self) -> np.ndarray:
        """Which candidates are evidence."""
        return np.isin(self.keys, self.question["evidence"])


def fit(
    examples: Sequence[Example],
    bounds: Mapping[str, tuple[float | None, float | None]],
    *,
    or_nothing: bool = False,
    penalty: float = 0.5,
) -> np.ndarray:
    """Return a weight for each name, within its bounds.

    Each piece of evidence should beat all that is not evidence. With `or_nothing`, any one piece
    will do, and "nothing" competes with a score of 0 and is right where there is no evidence.
    """
    usable = [e for e in examples if e.wanted.any() or (or_nothing and not e.question["evidence"])]
    values = np.concatenate([example.values for example in usable]).astype(np.float64)
    wanted = np.concatenate([example.wanted for example in usable])
    owner = np.repeat(np.arange(len(usable)), [len(example.keys) for example in usable])
    weight, found = np.array([example.weight for example in usable]), np.bincount(owner, wanted)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp((values @ weights).clip(-60, 60))
        wrong = np.bincount(owner, odds * ~wanted)
        if or_nothing:
            right = np.bincount(owner, odds * wanted) + (found == 0)
            total = right + wrong + (found > 0)
            slope = weight[owner] * odds * (1 / total[owner] - wanted / right[owner])
            value = weight @ np.log(total / right)
        else:
            share = wanted * (weight / found)[owner]
            total = odds + wrong[owner]
            pressure = np.bincount(owner, share / total)
            slope = np.where(wanted, -share * wrong[owner] / total, odds * pressure[owner])
            value = share @ np.log(total / odds)
        return value + penalty * weights @ weights / 2, slope @ values + penalty * weights

    # Scaled to like spreads, the search takes a fraction of the steps.
    scale = 1 / np.maximum(values.std(axis=0), 0.2)
    limits = [
        tuple(None if end is None else end / own for end in pair)
        for pair, own in zip(bounds.values(), scale, strict=True)
    ]

    def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = loss(point * scale)
        return value, slope * scale

    start = np.zeros(len(bounds))
    return minimize(scaled, start, jac=True, bounds=limits, options={"ftol": 1e-7}).x * scale


def logistic(values: np.ndarray, truth: np.ndarray, penalty: float) -> np.ndarray:
    """Return the weights of a logistic regression, with its offset last."""
    values = np.c_[values, np.ones(len(values))]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = values @ weights
        value = np.logaddexp(0, scores).sum() - scores @ truth + penalty * weights @ weights / 2
        return value, (expit(scores) - truth) @ values + penalty * weights

    return minimize(loss, np.zeros(values.shape[1]), jac=True, method="L-BFGS-B").x.astype("f4")
