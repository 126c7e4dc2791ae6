"""Published models, made to do several jobs by small adapters that ship in this package.

Each is slow, so none runs on a prompt's path. They load on demand and are let go when idle.
"""

import hashlib
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, TypeVar

import numpy as np
import tokenizers

from ebbing.core import problems
from ebbing.core.arrays import Floats
from ebbing.core.errors import ModelError
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.core.system import release_free_memory
from ebbing.encoders import files, roberta, runtime

_IDLE_SECONDS = 60


def encoded(tokenizer: Any, text: str) -> Any:
    """Return a text's tokens, without those that mark a start or an end."""
    return tokenizer.encode(
        text, add_special_tokens=False, encode_special_tokens=True, padding=None
    )


class Adapted:
    """A model with one adapter. Safe to share between threads."""

    adapter: ClassVar[Path]
    model: ClassVar[files.Model] = files.ENTAILMENT_MODEL
    family: ClassVar[ModuleType] = roberta  # which has its `graph` and `inputs`

    def __init__(self, folder: Path, graph: Path) -> None:
        path = folder / self.model.tokenizer
        self._tokenizer = tokenizers.Tokenizer.from_file(str(path)).compile()
        self._session = runtime.open_session(graph)
        self.used = time.monotonic()

    def _run(self, inputs: Sequence[list[int]]) -> list[list[Floats]]:
        # One at a time, as int8 rounding would make a result depend on the rest of its batch.
        def run(tokens: list[int]) -> list[Floats]:
            return list(self._session.run(None, self.family.inputs(tokens)))

        self.used = time.monotonic()
        with ThreadPoolExecutor(runtime.THREADS) as pool:
            return list(pool.map(run, inputs))


_Kind = TypeVar("_Kind", bound=Adapted)
_loaded: dict[tuple[Path, type], Any] = {}
_loading = threading.Lock()


def prepare(kind: type[Adapted], home: Home, settings: Settings, *, download: bool) -> Path | None:
    """Return a graph's file, after downloading and building as needed. None without a model."""
    model = kind.model
    digest = hashlib.sha256(model.revision.encode() + kind.adapter.read_bytes())
    name = f"{kind.adapter.stem}-{digest.hexdigest()[:16]}.onnx"
    try:
        if download:
            files.fetch(model, home, settings)
    except ModelError:
        return None
    if files.missing_files(model, settings):
        return None
    try:
        return files.built(
            name, lambda: _build(kind, settings), files.model_folder(model, settings), settings
        )
    except ModelError as error:
        problems.report(home, model.role, str(error))
        return None


def _build(kind: type[Adapted], settings: Settings) -> bytes:
    from safetensors import safe_open

    weights = files.model_folder(kind.model, settings) / kind.model.graph
    adapter = dict(np.load(kind.adapter))
    with safe_open(weights, "numpy") as published:

        def weight(name: str) -> Floats:
            if name in adapter:
                return np.array(adapter[name], "f4")
            found = np.asarray(published.get_tensor(name), "f4")
            if f"{name}.up" in adapter:
                found += adapter[f"{name}.up"].astype("f4") @ adapter[f"{name}.down"]
            return found

        return bytes(kind.family.graph(weight, tags="tags.weight" in adapter))


def _damage(model: files.Model, settings: Settings) -> str:
    return (
        f"{model.name} can't be made ready, so {model.without}. Free some disk space, or "
        f"delete {files.cache_folder(settings) / 'ebbing'} and "
        f"{files.model_folder(model, settings)}."
    )


def load(kind: type[_Kind], home: Home, settings: Settings, *, download: bool) -> _Kind | None:
    """Return the process's one model of a kind, or None if it can't be had."""
    folder = files.model_folder(kind.model, settings)
    with _loading:
        if (folder, kind) not in _loaded:
            graph = prepare(kind, home, settings, download=download)
            if graph is None:
                return None
            try:
                _loaded[folder, kind] = kind(folder, graph)
            except Exception:  # both libraries raise bare Exceptions from native code
                problems.report(home, kind.model.role, _damage(kind.model, settings))
                return None
            problems.clear(home, kind.model.role)
            release_free_memory()
        model: _Kind = _loaded[folder, kind]
        return model


def release_if_idle() -> None:
    """Let go of each that has not been used for a minute."""
    with _loading:
        for key, model in list(_loaded.items()):
            if time.monotonic() - model.used > _IDLE_SECONDS:
                del _loaded[key]
