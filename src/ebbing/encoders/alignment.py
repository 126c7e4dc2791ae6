"""Turning another model's vectors so that they behave like the default model's.

Every threshold, and every probe that reads a vector, was fitted on the default model. So another
model embeds the same anchor sentences, and a linear map is fitted. It centres the vectors; it evens
out their spread until unrelated texts are no closer by chance than under the default model; and it
rotates them onto that model's axes. A rotation changes no cosine, so the model's judgement is kept.
"""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ebbing.core.arrays import Floats
from ebbing.core.errors import ModelError
from ebbing.core.generation import Generation

ANCHORS = Path(__file__).parent / "anchors.npz"  # `bench/fit_anchors.py` makes it
AXES = 384  # the default model's, which come first; a wider model's others follow
_WIDEST, _CUES = 1_024, 400
_EVENING = np.linspace(0, 0.5, 11)  # powers of the variance to divide by; 0.5 is whitening
_FLOOR = 0.3  # of the mean variance, so that what the anchors never vary in is not blown up
_SAME_MODEL = 0.98  # a cosine; a quantized model's vectors vary a little with their batch


def on_fitted_axes(vectors: Floats) -> Floats:
    """Return the part of some vectors that a probe reads."""
    return vectors[..., :AXES]


class Fingerprint(NamedTuple):
    """What a server calls its model, and its vectors of one sentence as a text and as a cue."""

    name: str
    vectors: Floats

    @classmethod
    def of(cls, generation: Generation) -> "Fingerprint | None":
        """Return the one that was kept with a generation's alignment, if any."""
        if not generation.alignment:
            return None
        with np.load(io.BytesIO(generation.alignment)) as arrays:
            return cls(str(arrays["name"]), arrays["vectors"]) if "name" in arrays else None

    def fits(self, name: str, vector: Floats, *, as_cues: bool) -> bool:
        """Tell whether a reply with this name, and this vector of the sentence, is that model's."""
        known = self.vectors[int(as_cues)]
        if name != self.name or vector.shape != known.shape:
            return False
        return bool(np.prod(_unit(np.stack([known, vector])), axis=0).sum() > _SAME_MODEL)


class Alignment(NamedTuple):
    """A centre for texts and one for cues, a matrix, and the default model's centre."""

    centres: Floats
    matrix: Floats
    offset: Floats

    @property
    def width(self) -> int:
        """That of its results."""
        return len(self.offset)

    def apply(self, vectors: Floats, *, as_cues: bool) -> Floats:
        """Return unit vectors."""
        turned = _unit((_unit(vectors) - self.centres[int(as_cues)]) @ self.matrix)
        return _unit(turned * np.sqrt(1 - self.offset @ self.offset) + self.offset)

    @classmethod
    def fit(cls, encode: Callable[[Sequence[str], bool], Floats]) -> "Alignment":
        """Fit it to a function of texts and whether they are cues, with zeros for any refused."""
        with np.load(ANCHORS) as anchors:
            texts, usual = (
                anchors["texts"].tobytes().decode().split("\n"),
                _unit(anchors["vectors"]),
            )
        own, cues = _unit(encode(texts, False)), _unit(encode(texts[:_CUES], True))
        taken = np.asarray(own.any(axis=1))
        shifts = (cues - own[:_CUES])[taken[:_CUES] & cues.any(axis=1)]
        if 2 * len(shifts) < _CUES:
            raise ModelError("That model refuses most ordinary sentences. Check its server's log.")
        own, usual = own[taken], usual[taken]
        offset, shift = usual.mean(axis=0), shifts.mean(axis=0)
        centre, usual = own.mean(axis=0), _unit(usual - offset)
        own = own - centre
        variances, axes = np.linalg.eigh(own.T @ own)
        axes, variances = axes[:, -_WIDEST:], variances[-_WIDEST:]
        for power in _EVENING:
            even = axes * (variances.clip(0) + _FLOOR * variances.mean() + 1e-9) ** -power
            if _by_chance(own @ even) <= _by_chance(usual):
                break
        even = np.pad(even / np.abs(even).max(), ((0, 0), (0, max(AXES - even.shape[1], 0))))
        left, _, right = np.linalg.svd(_unit(own @ even).T @ usual)
        rotation = np.hstack([left[:, :AXES] @ right, left[:, AXES:]])
        offset = np.pad(offset, (0, len(rotation) - AXES))
        return cls(np.stack([centre, centre + shift]), even @ rotation, offset)

    def dump(self, fingerprint: Fingerprint | None = None) -> bytes:
        """Return it as bytes."""
        written = io.BytesIO()
        arrays: dict[str, Any] = self._asdict() | {"matrix": self.matrix.astype("f2")}
        arrays |= fingerprint._asdict() if fingerprint else {}
        np.savez(written, **arrays)
        return written.getvalue()

    @classmethod
    def load(cls, dumped: bytes) -> "Alignment":
        """Read what `dump` wrote."""
        with np.load(io.BytesIO(dumped)) as arrays:
            return cls(*(arrays[name].astype(np.float32) for name in cls._fields))


def own_width(generation: Generation) -> int:
    """Return the width of a model's vectors before their alignment."""
    dumped = generation.alignment
    return len(Alignment.load(dumped).matrix) if dumped else generation.width


def _unit(vectors: Floats) -> Floats:
    vectors = vectors.astype(np.float32)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12))


def _by_chance(vectors: Floats) -> float:
    """The cosine that one pair of anchors in 300 exceeds."""
    vectors = _unit(vectors)
    return float(np.quantile(vectors[::2] @ vectors[1::2].T, 1 - 1 / 300))
