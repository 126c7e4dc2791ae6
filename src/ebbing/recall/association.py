"""From a task to the kind of memory that it needs: "book dinner" leans toward diets and allergies.

The embedding model knows what texts resemble, not what they call for. This adds a linear map, and
the memories of the most similar among some thousand example tasks. `bench/fit_association.py`
makes both. The examples are the same for everyone, and hold nothing of any user's.
"""

from functools import cache
from pathlib import Path

import numkong
import numpy as np

from ebbing.core.arrays import Floats, Quantized
from ebbing.store.snapshot import inverse_norms
from ebbing.store.vectors import quantize

FILE = Path(__file__).parent / "association.npz"
_NEAREST, _SOFTNESS, _EXAMPLES_SHARE = 64, 0.07, 0.7


@cache
def _fitted() -> tuple[Floats, Floats, Quantized, Floats, Quantized]:
    with np.load(FILE) as data:
        tasks, linear = data["tasks"], data["linear"].astype(np.float32)
        return linear, data["mean_memory"], tasks, inverse_norms(tasks), data["memories"]


def expected_memory(task: Floats) -> Floats:
    """Return the unit vector of what would be worth remembering for a task."""
    linear, mean_memory, tasks, scale, memories = _fitted()
    probe = quantize(task[None])
    dots = np.asarray(numkong.cdist(probe, tasks, "dot", out_dtype="float32")).reshape(-1)
    cosines = dots * scale * inverse_norms(probe)[0]
    nearest = np.argpartition(cosines, -_NEAREST)[-_NEAREST:]
    shares = np.exp(cosines[nearest] / _SOFTNESS)
    recalled = (shares / shares.sum() * inverse_norms(memories[nearest])) @ memories[nearest]
    expected = task + task @ linear + _EXAMPLES_SHARE * (recalled - mean_memory)
    return np.asarray(expected / np.linalg.norm(expected), np.float32)
