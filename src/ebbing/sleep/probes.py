"""Two quick readings of statements' vectors. `bench/fit_sleep.py` fits them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from ebbing.core.arrays import Floats
from ebbing.recall.association import lasting
from ebbing.text.terms import telling_terms

FILE = Path(__file__).parent / "probes.npz"


@cache
def _fitted() -> dict[str, Floats]:
    with np.load(FILE) as data:
        return {name: data[name].astype(np.float32) for name in data}


def _read(name: str, values: Floats) -> Floats:
    weights = _fitted()[name]
    return np.asarray(values @ weights[:-1] + weights[-1], np.float32)


def pair_values(earlier: Floats, later: Floats, texts: Sequence[tuple[str, str]]) -> Floats:
    """Return what `related` weighs. Shape: (pairs, values)."""
    sets = [(set(telling_terms(one)), set(telling_terms(other))) for one, other in texts]
    shared = [len(one & other) / max(min(len(one), len(other)), 1) for one, other in sets]
    cosine = np.einsum("ij,ij->i", earlier, later)
    signs = [10 * cosine, 5 * np.array(shared), lasting(earlier).clip(-4), lasting(later).clip(-4)]
    return np.column_stack([*signs, earlier, later]).astype(np.float32)


def related(earlier: Floats, later: Floats, texts: Sequence[tuple[str, str]]) -> Floats:
    """Return, above 0, that a pair is worth the entailment model, which is far slower."""
    return _read("related", pair_values(earlier, later, texts))


def general(vectors: Floats) -> Floats:
    """Return, above 0, that a sentence holds of its speaker whatever the project."""
    return _read("general", vectors)
