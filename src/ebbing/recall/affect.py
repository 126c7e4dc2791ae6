"""Salience, valence and arousal, read from a text's vector. `bench/fit_affect.py` fits that."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ebbing.core.arrays import Floats, Integers
from ebbing.encoders.alignment import on_fitted_axes
from ebbing.store import vocabulary as word
from ebbing.store.snapshot import Snapshot

FILE = Path(__file__).parent / "affect.npy"


class Feeling(NamedTuple):
    """One value a text: valence from -1 to 1, the others from 0 to 1."""

    salience: Floats
    valence: Floats
    arousal: Floats

    @property
    def mass(self) -> Floats:
        """What is salient and stirring weighs most."""
        return np.maximum(self.salience * (1 + self.arousal) / 2, np.float32(0.1))


@cache
def _weights() -> Floats:
    return np.asarray(np.load(FILE), np.float32)


def read(vectors: Floats) -> Feeling:
    """Read unit vectors."""
    salience, valence, arousal = (
        on_fitted_axes(vectors) @ _weights()[:-1, :3] + _weights()[-1, :3]
    ).T
    return Feeling(salience.clip(0, 1), valence.clip(-1, 1), arousal.clip(0, 1))


def trouble(vectors: Floats) -> Floats:
    """Return the log odds that each tells of something going wrong."""
    return np.asarray(on_fitted_axes(vectors) @ _weights()[:-1, 3] + _weights()[-1, 3], np.float32)


def of_records(snapshot: Snapshot, places: Integers) -> Feeling:
    """Read records. A given salience outranks the text's, and feedback moves either."""
    columns = snapshot.standing.columns
    if snapshot.parts.vector_sum is None:
        own = read(np.zeros((len(places), len(_weights()) - 1), np.float32))
    else:
        own = read(snapshot.whole_vectors(places))
    given, feedback = (columns[kind].at(places) for kind in (word.SALIENCE, word.FEEDBACK))
    salience = np.where(given > 0, given, own.salience)
    return own._replace(
        salience=salience + feedback * np.where(feedback > 0, 1 - salience, salience)
    )
