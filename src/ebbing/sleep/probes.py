"""Two quick readings of statements' vectors. `bench/fit_preference.py` fits the second."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from ebbing.core.arrays import Floats
from ebbing.encoders.alignment import on_fitted_axes
from ebbing.recall.association import lasting
from ebbing.text.terms import telling_terms

FILE = Path(__file__).parent / "preference.npy"


@cache
def _preference() -> Floats:
    return np.asarray(np.load(FILE), np.float32)


def same_subject(earlier: Floats, later: Floats, texts: Sequence[tuple[str, str]]) -> Floats:
    """Return each pair's cosine, raised for shared words and lowered if either is passing chat."""
    sets = [(set(telling_terms(one)), set(telling_terms(other))) for one, other in texts]
    shared = [len(one & other) / max(min(len(one), len(other)), 1) for one, other in sets]
    passing = np.minimum(lasting(earlier), lasting(later)).clip(-4)
    cosine = np.einsum("ij,ij->i", earlier, later)
    return np.asarray(cosine + 0.3 * np.array(shared) + 0.1 * passing, np.float32)


def general(vectors: Floats) -> Floats:
    """Return, above 0, that a sentence holds of its speaker whatever the project."""
    return np.asarray(on_fitted_axes(vectors) @ _preference()[:-1] + _preference()[-1], np.float32)
