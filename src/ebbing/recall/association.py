"""From a task to the kind of memory that it needs: "book dinner" leans toward diets and allergies.

The embedding model knows what texts resemble, not what they call for. This adds a few small
networks over its vectors, and the memories of the most similar among some thousand example tasks.
`bench/fit_association.py` makes them. They are the same for everyone, and hold nothing of a user's.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numkong
import numpy as np

from ebbing.core.arrays import Floats, Quantized
from ebbing.encoders.alignment import on_fitted_axes
from ebbing.store.snapshot import inverse_norms
from ebbing.store.vectors import quantize

FILE = Path(__file__).parent / "association.npz"
_NEAREST, _SOFTNESS = 128, 0.07
_EXAMPLES_SHARE, _OWN_SHARE = 0.7, 0.4


@cache
def _fitted() -> dict[str, Any]:
    with np.load(FILE) as data:
        arrays = {name: data[name] for name in data}
    arrays |= {name: a.astype(np.float32) for name, a in arrays.items() if a.dtype == np.float16}
    examples = ("tasks", "memories", "self_contained")
    return arrays | {f"{name}_scale": inverse_norms(arrays[name]) for name in examples}


def _network(name: str, vectors: Floats) -> Floats:
    fitted = _fitted()
    hidden = np.maximum(
        on_fitted_axes(vectors) @ fitted[f"{name}_in"] + fitted[f"{name}_in_bias"], 0
    )
    return np.asarray(hidden @ fitted[f"{name}_out"] + fitted[f"{name}_out_bias"], np.float32)


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


def _cosines(name: str, probe: Quantized) -> Floats:
    dots = np.asarray(numkong.cdist(probe, _fitted()[name], "dot", out_dtype="float32")).reshape(-1)
    cosines: Floats = dots * _fitted()[f"{name}_scale"] * inverse_norms(probe)[0]
    return cosines


def _soft_best(cosines: Floats) -> float:
    return _SOFTNESS * float(np.log(np.exp(cosines / _SOFTNESS).sum()))


@dataclass(frozen=True)
class Task:
    """A cue's vector, read as a task."""

    vector: Floats

    @cached_property
    def _fitted_part(self) -> Floats:
        return on_fitted_axes(self.vector)

    @cached_property
    def _need(self) -> Floats:
        own = self._fitted_part
        return _unit(own + own @ _fitted()["linear"] + _network("need", own))

    @cached_property
    def _likeness(self) -> Floats:
        return _cosines("tasks", quantize(self._fitted_part[None]))

    @cached_property
    def expected_memory(self) -> Floats:
        """The unit vector of what would be worth remembering for it."""
        fitted, nearest = _fitted(), np.argpartition(self._likeness, -_NEAREST)[-_NEAREST:]
        shares, theirs = np.exp(self._likeness[nearest] / _SOFTNESS), fitted["memory_of"][nearest]
        shares *= fitted["memories_scale"][theirs] / shares.sum()
        examples = shares @ fitted["memories"][theirs] - fitted["mean_chatter"]
        expected = _OWN_SHARE * self.vector
        expected[: len(examples)] += self._need + _EXAMPLES_SHARE * examples
        expected[len(examples) :] *= 2  # as the need is much like the vector itself
        return _unit(expected)

    @cached_property
    def calls_for_memory(self) -> float:
        """From -1, if anyone would get the same answer, to 1 if it depends on who asks."""
        others = _cosines("self_contained", quantize(self._fitted_part[None]))
        lead = _soft_best(self._likeness) - _soft_best(others)
        return float(np.tanh((_network("personal", self.vector)[0] + 10 * lead - 1.5) / 4))

    def bearing(self, memories: Floats) -> Floats:
        """Return how well what each memory implies, beyond what it says, meets its need."""
        return _network("implied", memories) @ self._need


def lasting(memories: Floats) -> Floats:
    """Return the log of the chance that each states something lasting, and is not passing chat."""
    logs: Floats = -np.logaddexp(0, -_network("lasting", memories)[:, 0])
    return logs
