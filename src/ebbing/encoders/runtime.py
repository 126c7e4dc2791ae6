"""The only module that imports onnxruntime or the Hugging Face client, with telemetry off.

Both are imported late: they are slow to load, and many commands need neither.
"""

import logging
import os
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

THREADS = min(os.cpu_count() or 1, 4)


def open_session(path: Path) -> Any:
    """Load an ONNX model to run on the calling thread."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def download(repository: str, revision: str, name: str, cache: Path, *, again: bool) -> None:
    """Fetch one file of a public model, with a progress bar if stderr is a terminal."""
    import huggingface_hub

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)  # our own error says it all
    huggingface_hub.hf_hub_download(
        repository, name, revision=revision, cache_dir=cache, token=False, force_download=again
    )


def latest(repository: str, cache: Path, *, offline: bool) -> str:
    """Return a public model's latest revision, or else the latest that is on disk."""
    import huggingface_hub

    found = huggingface_hub.hf_hub_download(
        repository, "config.json", cache_dir=cache, token=False, local_files_only=offline
    )
    return Path(found).parent.name


def open_text_reader() -> Any:
    """Load RapidOCR, whose models come with its package and run on onnxruntime."""
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical"})
