"""Turning text into vectors."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tokenizers

from ebbing.core import problems
from ebbing.core.arrays import Floats
from ebbing.core.errors import ModelError
from ebbing.core.generation import Generation
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.core.system import release_free_memory
from ebbing.encoders import files, runtime

_MOST_TOKENS = 256
_BATCH_TOKENS = 256


class Embedder:
    """A sentence embedding model. Safe to share between threads."""

    def __init__(self, model: files.Model, folder: Path) -> None:
        self.generation = Generation(model.name, model.revision, "mean", "", "", 384)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(
                str(folder / model.tokenizer)
            ).compile()
            self._session = runtime.open_session(folder / model.graph)
        except Exception as error:  # both libraries raise bare Exceptions from native code
            raise ModelError(
                f"The model in {folder} does not load, so recall goes by words alone. "
                "Delete that folder and run `ebbing setup`."
            ) from error

    def embed(self, texts: Sequence[str]) -> Floats:
        """Return a unit vector for each text's first 256 tokens. Shape: (texts, width)."""
        tokens = [self._tokens(text) for text in texts]
        vectors = np.empty((len(texts), self.generation.width), np.float32)
        batches = list(_equal_lengths(tokens))

        def run(batch: list[int]) -> None:
            ids = np.array([tokens[number] for number in batch], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors[batch] = self._session.run(None, inputs)[0].mean(axis=1)

        # One batch a core is faster than all cores on one batch, and leaves no thread spinning.
        if len(batches) > 2:
            with ThreadPoolExecutor(runtime.THREADS) as pool:
                list(pool.map(run, batches))
        else:
            list(map(run, batches))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def knows(self, word: str) -> bool:
        """Tell whether the model reads a word in one piece, as it does common ones."""
        return len(self._tokens(word)) == len(self._tokens("a"))

    def _tokens(self, text: str) -> Sequence[int]:
        encoding = self._tokenizer.encode(
            text,
            add_special_tokens=True,
            encode_special_tokens=True,  # a literal "[SEP]" is text like any other
            padding=None,
            truncation=tokenizers.Truncation(_MOST_TOKENS),
        )
        return list(encoding.ids)


def _equal_lengths(tokens: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Yield batches of texts' numbers that need no padding."""
    by_length: dict[int, list[int]] = {}
    for number, ids in enumerate(tokens):
        by_length.setdefault(len(ids), []).append(number)
    for length, numbers in sorted(by_length.items(), reverse=True):
        size = max(1, _BATCH_TOKENS // length)
        yield from (numbers[start : start + size] for start in range(0, len(numbers), size))


_loaded: dict[Path, Embedder] = {}
_loading = threading.Lock()


def get_embedder(home: Home, settings: Settings, *, download: bool) -> Embedder | None:
    """Return the process's one embedder, or None if the model can't be had."""
    model = files.EMBEDDING_MODEL
    folder = files.model_folder(model, settings)
    if loaded := _loaded.get(folder):
        return loaded
    try:
        if download:
            files.fetch(model, home, settings)
    except ModelError:
        return None
    if files.missing_files(model, settings):
        return None
    with _loading:
        try:
            if folder not in _loaded:
                _loaded[folder] = Embedder(model, folder)
                release_free_memory()
        except ModelError as error:
            problems.report(home, "model", str(error))
            return None
        problems.clear(home, "model")
        return _loaded[folder]


def release() -> None:
    """Let go of the model until it is next asked for."""
    with _loading:
        _loaded.clear()
