"""A model's files: where the user's cache keeps them, and their first download."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ebbing.core import problems
from ebbing.core.errors import ModelError
from ebbing.core.files import write_atomically
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.encoders import runtime

# After a failed download, wait this many times as long as it took before trying again. So a
# network that hangs costs one call its patience, and one that refuses at once is retried at once.
_BACK_OFF = 20
_QUICK_FAILURE = 3.0


@dataclass(frozen=True, slots=True)
class Model:
    """A published model, pinned to a revision, with the size of each file in bytes."""

    name: str
    revision: str
    graph: str
    tokenizer: str
    sizes: Mapping[str, int]
    role: str  # the topic of its problems
    without: str  # what the user loses while it is missing
    retry: str  # the command that fetches it


EMBEDDING_MODEL = Model(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    graph="onnx/model_quantized.onnx",
    tokenizer="tokenizer.json",
    sizes={"tokenizer.json": 711_661, "onnx/model_quantized.onnx": 22_972_370},
    role="model",
    without="recall goes by words alone",
    retry="setup",
)
ENTAILMENT_MODEL = Model(
    "cross-encoder/nli-MiniLM2-L6-H768",
    "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    graph="model.safetensors",
    tokenizer="tokenizer.json",
    sizes={"tokenizer.json": 1_356_048, "model.safetensors": 328_499_560},
    role="entailment",
    without="changes and causes go unnoticed",
    retry="sleep",
)
ARBITER_MODEL = Model(
    "cross-encoder/nli-deberta-v3-base",
    "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    graph="model.safetensors",
    tokenizer="tokenizer.json",
    sizes={"tokenizer.json": 8_656_624, "model.safetensors": 737_726_552},
    role="arbiter",
    without="the small model alone judges changes and claims",
    retry="sleep",
)


def cache_folder(settings: Settings) -> Path:
    """Return the folder of models, by the same rules as Hugging Face's own tools."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    hub = Path(os.environ.get("HF_HOME") or Path(caches, "huggingface"), "hub")
    folder = Path(settings.model_cache or os.environ.get("HF_HUB_CACHE") or hub)
    return folder.expanduser().absolute()


def model_folder(model: Model, settings: Settings) -> Path:
    """Return where a model's files are, or will be."""
    name = "models--" + model.name.replace("/", "--")
    return cache_folder(settings) / name / "snapshots" / model.revision


def missing_files(model: Model, settings: Settings) -> list[str]:
    """Return the files that are absent or cut short."""
    folder = model_folder(model, settings)
    return [name for name, size in model.sizes.items() if _size(folder / name) != size]


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def fetch(model: Model, home: Home, settings: Settings, *, insist: bool = False) -> Path:
    """Return the folder of a model's files, after downloading any that are missing."""
    folder, marker = model_folder(model, settings), home.run / f"{model.role}-download-again-at"
    missing = missing_files(model, settings)
    if not missing:
        return folder
    if not settings.downloads:
        raise ModelError(
            f"The model is not on disk and downloads are off, so {model.without}. "
            "Run `ebbing config set downloads true`."
        )
    failure = ModelError(
        f"Can't download {model.name}, so {model.without}. Check the network and that "
        f"{cache_folder(settings)} is writable, then run `ebbing {model.retry}`."
    )
    with suppress(OSError, ValueError):
        if not insist and time.time() < float(marker.read_bytes()):
            raise failure
    started = time.time()
    try:
        for name in missing:
            again = (folder / name).exists()
            runtime.download(model.name, model.revision, name, cache_folder(settings), again=again)
    except Exception as error:  # the client raises its own, httpx's and the system's errors
        if (took := time.time() - started) > _QUICK_FAILURE:
            with suppress(OSError):
                write_atomically(marker, str(time.time() + took * _BACK_OFF).encode())
        problems.report(home, model.role, str(failure))
        raise failure from error
    problems.clear(home, model.role)
    return folder
