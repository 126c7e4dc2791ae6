"""A model's files: where the user's cache keeps them, and their first download."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ebbing.core import problems
from ebbing.core.errors import ModelError
from ebbing.core.files import write_atomically
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.core.system import file_lock, release_free_memory
from ebbing.encoders import runtime

# After a failed download, wait this many times as long as it took before trying again. So a
# network that hangs costs one call its patience, and one that refuses at once is retried at once.
_BACK_OFF = 20
_QUICK_FAILURE = 3.0


@dataclass(frozen=True, slots=True)
class Model:
    """A published model, pinned to a revision, with the size of each file in bytes if known."""

    name: str
    revision: str
    graph: str
    tokenizer: str
    sizes: Mapping[str, int | None]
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
PICTURE_MODEL = Model(
    "microsoft/resnet-50",
    "34c2154c194f829b11125337b98c8f5f9965ff19",
    graph="model.safetensors",
    tokenizer="",
    sizes={"config.json": 69_556, "model.safetensors": 102_482_854},
    role="pictures",
    without="pictures are not read",
    retry="models fetch",
)
SPEECH_MODEL = Model(
    "openai/whisper-base",
    "e37978b90ca9030d5170a5c07aadb050351a65bb",
    graph="model.safetensors",
    tokenizer="tokenizer.json",
    sizes={
        "tokenizer.json": 2_480_466,
        "generation_config.json": 3_807,
        "model.safetensors": 290_403_936,
    },
    role="speech",
    without="recordings are not read",
    retry="models fetch",
)
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The other embedders that were tried. Any more is taken at its latest revision.
PINNED = {
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
}
ENGLISH_ONLY = {EMBEDDING_MODEL.name, *PINNED} - {MULTILINGUAL}


class NotOnDiskError(ModelError):
    """A model is missing, and downloads are off."""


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


def resolve(name: str, settings: Settings) -> tuple[str, str]:
    """Return an embedder's full name on Hugging Face, and its revision."""
    known = {each.rpartition("/")[2].lower(): each for each in PINNED} | {
        "multilingual": MULTILINGUAL
    }
    name = name if "/" in name else known.get(name.lower(), f"sentence-transformers/{name}")
    try:
        offline = not settings.downloads
        return name, PINNED.get(name) or runtime.latest(
            name, cache_folder(settings), offline=offline
        )
    except Exception as error:  # the client raises its own, httpx's and the system's errors
        raise ModelError(
            f"Can't get {name} from Hugging Face. Check the name and the network, or name a folder."
        ) from error


def missing_files(model: Model, settings: Settings) -> list[str]:
    """Return the files that are absent or cut short."""
    folder = model_folder(model, settings)
    return [
        name
        for name, size in model.sizes.items()
        if _size(folder / name) != (size or _size(folder / name) or -1)
    ]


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
        raise NotOnDiskError(
            f"The model is not on disk and downloads are off, so {model.without}. "
            "Run `ebbing models fetch`, or `ebbing config set downloads true`."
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


def written(name: str, write: Callable[[Path], object], source: Path, settings: Settings) -> Path:
    """Return a file or folder that is made once from a model's files, and kept beside them."""
    made = cache_folder(settings) / "ebbing" / name
    if made.exists():
        return made
    try:
        made.parent.mkdir(parents=True, exist_ok=True)
        with file_lock(made.with_name("lock")), TemporaryDirectory(dir=made.parent) as scratch:
            if not made.exists():
                write(Path(scratch, name))
                Path(scratch, name).replace(made)
    except Exception as error:  # safetensors and protobuf raise their own
        raise ModelError(
            f"The model in {source} can't be made ready. Free some disk space; if it was "
            "downloaded, delete that folder and run `ebbing models fetch`."
        ) from error
    release_free_memory()
    return made


def built(name: str, build: Callable[[], bytes], source: Path, settings: Settings) -> Path:
    """Like `written`, for a graph."""
    return written(name, lambda path: write_atomically(path, build()), source, settings)
