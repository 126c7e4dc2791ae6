"""How a later statement bears on an earlier one. Slow, so it never runs on a prompt's path.

The published model calls "production uses 8200" a contradiction of "staging uses 8100". The
adapter, made by `bench/fit_entailment.py`, teaches it to ask for one subject, one attribute and,
before a replacement, a sign of change.
"""

import hashlib
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tokenizers

from ebbing.core import problems
from ebbing.core.arrays import Floats
from ebbing.core.errors import ModelError
from ebbing.core.files import write_atomically
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.core.system import file_lock, release_free_memory
from ebbing.encoders import files, runtime

ADAPTER = Path(__file__).parent / "entailment.npz"
_MODEL = files.ENTAILMENT_MODEL
_START, _END, _MOST_TOKENS = 0, 2, 90  # two tokens' ids; the most of each statement
_IDLE_SECONDS = 60


class Relation(NamedTuple):
    """Four chances that add up to 1."""

    compatible: float  # both can hold, and the first does not settle the later
    supports: float  # the first makes the later true
    conflicts: float  # they can't both hold, and nothing says that anything changed
    replaces: float

    @property
    def opposes(self) -> float:
        """The chance that they can't both hold."""
        return self.conflicts + self.replaces


RELATIONS = Relation._fields


def pair_tokens(tokenizer: Any, first: str, later: str) -> list[int]:
    """Return the model's input for two statements."""
    one, other = (
        tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True, padding=None)
        for text in (first, later)
    )
    return [_START, *one.ids[:_MOST_TOKENS], _END, _END, *other.ids[:_MOST_TOKENS], _END]


class Judge:
    """The adapted model. Safe to share between threads."""

    def __init__(self, folder: Path, graph: Path) -> None:
        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / _MODEL.tokenizer)).compile()
        self._session = runtime.open_session(graph)
        self.used = time.monotonic()

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """Judge each pair of an earlier and a later statement."""

        # One at a time, as int8 rounding would make a verdict depend on the rest of its batch.
        def run(pair: tuple[str, str]) -> Relation:
            ids = np.array([pair_tokens(self._tokenizer, *pair)], np.int64)
            inputs = {"ids": ids, "positions": np.arange(ids.size)[None]}
            return Relation(*self._session.run(None, inputs)[0].ravel().tolist())

        self.used = time.monotonic()
        with ThreadPoolExecutor(runtime.THREADS) as pool:
            return list(pool.map(run, pairs))


_loaded: dict[Path, Judge] = {}
_loading = threading.Lock()


def graph_file(settings: Settings) -> Path:
    """Return where the graph that is built from the model and this adapter is, or will be."""
    digest = hashlib.sha256(_MODEL.revision.encode() + ADAPTER.read_bytes()).hexdigest()
    return files.cache_folder(settings) / "ebbing" / f"entailment-{digest[:16]}.onnx"


def prepare(home: Home, settings: Settings, *, download: bool) -> Path | None:
    """Return the graph's file, after downloading and building as needed. None without a model."""
    graph = graph_file(settings)
    try:
        if download:
            files.fetch(_MODEL, home, settings)
    except ModelError:
        return None
    if files.missing_files(_MODEL, settings):
        return None
    if not graph.exists():
        try:
            graph.parent.mkdir(exist_ok=True)
            with file_lock(graph.with_name("lock")):
                if not graph.exists():
                    write_atomically(graph, _build(files.model_folder(_MODEL, settings)))
        except Exception:  # safetensors and protobuf raise their own
            problems.report(home, _MODEL.role, _damage(settings))
            return None
    return graph


def _build(folder: Path) -> bytes:
    from safetensors import safe_open

    from ebbing.encoders.graph import classifier_graph

    with safe_open(folder / _MODEL.graph, "numpy") as published, np.load(ADAPTER) as adapter:

        def weight(name: str) -> Floats:
            found = np.asarray(
                adapter[name] if name in adapter else published.get_tensor(name), "f4"
            )
            if f"{name}.up" not in adapter:
                return found
            return np.asarray(found + adapter[f"{name}.up"].astype("f4") @ adapter[f"{name}.down"])

        return classifier_graph(weight, layers=6, heads=12)


def _damage(settings: Settings) -> str:
    return (
        f"The entailment model can't be made ready, so {_MODEL.without}. Free some disk space, or "
        f"delete {graph_file(settings).parent} and {files.model_folder(_MODEL, settings)}."
    )


def get_judge(home: Home, settings: Settings, *, download: bool) -> Judge | None:
    """Return the process's one judge, or None if the model can't be had."""
    folder = files.model_folder(_MODEL, settings)
    with _loading:
        if folder not in _loaded:
            graph = prepare(home, settings, download=download)
            if graph is None:
                return None
            try:
                _loaded[folder] = Judge(folder, graph)
            except Exception:  # both libraries raise bare Exceptions from native code
                problems.report(home, _MODEL.role, _damage(settings))
                return None
            problems.clear(home, _MODEL.role)
            release_free_memory()
        return _loaded[folder]


def release_if_idle() -> None:
    """Let go of a model that has not been used for a minute."""
    with _loading:
        for folder, judge in list(_loaded.items()):
            if time.monotonic() - judge.used > _IDLE_SECONDS:
                del _loaded[folder]
