"""Turning text into vectors, with whichever model a store's generation names."""

import threading
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ebbing.core import problems
from ebbing.core.arrays import Floats, Mask
from ebbing.core.errors import ModelError
from ebbing.core.generation import Generation
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.core.system import release_free_memory
from ebbing.encoders import files, local, remote
from ebbing.encoders.alignment import Alignment

_USUAL = files.EMBEDDING_MODEL
DEFAULT = Generation(_USUAL.name, _USUAL.revision, "mean", "", "", 384)


class Encoder(Protocol):
    """A model, here or behind a URL. Safe to share between threads."""

    @property
    def is_up(self) -> bool:
        """False for a while after it has failed."""

    def encode(self, texts: Sequence[str], *, as_cues: bool) -> Floats:
        """Return the model's own vectors, or zeros where it refuses. Shape: (texts, its width)."""

    def knows(self, word: str) -> bool:
        """Tell whether the model reads a word in one piece, as it does common ones."""


class Embedder:
    """A model whose vectors behave like the default model's."""

    def __init__(self, generation: Generation, encoder: Encoder) -> None:
        self.generation, self.encoder, self.knows = generation, encoder, encoder.knows
        self._alignment = generation.alignment and Alignment.load(generation.alignment)

    def embed(self, texts: Sequence[str], *, as_cues: bool = False) -> Floats:
        """Return a unit vector for each text's start. Only one behind a URL raises ModelError."""
        vectors, refused = self.embed_each(texts, as_cues=as_cues)
        if as_cues and refused.any():
            raise ModelError("The embedder refused a cue, so recall goes by words alone.")
        return vectors

    def embed_each(self, texts: Sequence[str], *, as_cues: bool = False) -> tuple[Floats, Mask]:
        """Also say which texts the model refused. Those get a vector that is near to nothing."""
        if not texts:
            return np.empty((0, self.generation.width), np.float32), np.empty(0, np.bool_)
        vectors = self.encoder.encode(texts, as_cues=as_cues)
        refused = np.asarray(~vectors.any(axis=1))
        if self._alignment:
            vectors = self._alignment.apply(vectors, as_cues=as_cues)
        for number in np.flatnonzero(refused).tolist():
            seed = zlib.crc32(texts[number].encode(errors="replace"))
            vectors[number] = np.random.default_rng(seed).normal(size=vectors.shape[1])
        if refused.any() or not self._alignment:
            vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.asarray(vectors, np.float32), refused


def new_generation(name: str, served_as: str | None, home: Home, settings: Settings) -> Generation:
    """Describe a model by its name, folder or URL, without its alignment. Raises ModelError."""
    if remote.is_url(name):
        return remote.describe(name, served_as, home, settings)
    if name.rpartition("/")[2].lower() in ("default", _USUAL.name.rpartition("/")[2].lower()):
        files.fetch(_USUAL, home, settings, insist=True)
        return DEFAULT
    return local.describe(name, home, settings)


def aligned(generation: Generation, home: Home, settings: Settings) -> Generation:
    """Return a new generation with its alignment, which takes the model some thousand sentences."""
    if generation == DEFAULT:
        return generation
    encoder = _encoder(generation, home, settings, download=True)
    assert encoder is not None
    fingerprint = encoder.fingerprint() if isinstance(encoder, remote.Remote) else None
    alignment = Alignment.fit(lambda texts, as_cues: encoder.encode(texts, as_cues=as_cues))
    return replace(generation, width=alignment.width, alignment=alignment.dump(fingerprint))


def is_outdated(generation: Generation, home: Home, settings: Settings) -> bool:
    """Tell whether a generation's server runs another model now. Raises ModelError if it's down."""
    try:
        if remote.is_url(generation.model):
            remote.Remote(generation, home, settings).verify()
    except remote.ChangedError:
        return True
    return False


def _encoder(own: Generation, home: Home, settings: Settings, *, download: bool) -> Encoder | None:
    if remote.is_url(own.model):
        return remote.Remote(own, home, settings)
    return local.load(own, home, settings, download=download)


_loaded: dict[tuple[object, ...], Embedder] = {}
_loading = threading.Lock()


def get_embedder(
    home: Home, settings: Settings, *, download: bool, generation: Generation = DEFAULT
) -> Embedder | None:
    """Return the process's one embedder of a generation, or None if its model can't be had."""
    is_remote = remote.is_url(generation.model)
    reach = (home, settings.embedder_key_file, settings.embedder_timeout) if is_remote else ()
    key = (generation, files.cache_folder(settings), *reach)
    if (found := _loaded.get(key)) is None:
        try:
            if download and not is_remote:
                local.fetch(generation, home, settings)
            with _loading:
                found = _loaded.get(key) or _load(generation, home, settings)
                if found:  # a model that a store has left goes, but not the default
                    for other in [k for k in _loaded if DEFAULT not in (generation, k[0])]:
                        del _loaded[other]
                    _loaded[key] = found
        except ModelError as error:
            if settings.downloads or not isinstance(error, files.NotOnDiskError):
                problems.report(home, _USUAL.role, str(error))
    return found if found and found.encoder.is_up else None


def _load(generation: Generation, home: Home, settings: Settings) -> Embedder | None:
    encoder = _encoder(generation, home, settings, download=False)
    if encoder is None:
        return None
    if not remote.is_url(generation.model):  # a server shows that it works by answering
        problems.clear(home, _USUAL.role)
    release_free_memory()
    return Embedder(generation, encoder)


def release() -> None:
    """Let go of the models until they are next asked for."""
    with _loading:
        _loaded.clear()
