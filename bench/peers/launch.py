"""Running a peer in a process of its own, with a throw-away home and no telemetry."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.data import Case
from bench.peers.environments import REQUIREMENTS, peer_python

PEERS = ("mempalace", "mem0", "mem0+keywords")

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# Chroma reads two of these, but fetches its own copy of the model unless all six are there.
MODEL_FILES = (
    "onnx/model.onnx",
    "tokenizer.json",
    "config.json",
    "special_tokens_map.json",
    "tokenizer_config.json",
    "vocab.txt",
)
RAM_DISK = Path("/dev/shm")
NO_TELEMETRY = {
    "ANONYMIZED_TELEMETRY": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
}


@dataclass(frozen=True)
class Run:
    """What a peer did with one case.

    Attributes:
        keys: For each question, the turn keys of its hits, best first.
        import_seconds: From the first write until a search has answered, without model loading.
        recall_seconds: For each question, after a few warm-up searches.
        resident_mb: Of the peer's process after the questions, in millions of bytes. The cases
            of one call share a process, so earlier ones may add to it.
        disk_mb: Of the closed store, without the model, in millions of bytes.
    """

    keys: list[list[str]]
    import_seconds: float
    recall_seconds: list[float]
    resident_mb: float
    disk_mb: float


def run_peer(
    name: str, cases: list[Case], *, work: Path, limit: int, vectors: Path | None = None
) -> list[Run]:
    """Return one run for each case, each in a fresh store.

    Args:
        name: One of `PEERS`.
        cases: The turns to store and the questions to ask.
        work: Where environments are kept, and the stores of timed runs.
        limit: The most hits to ask for. Both tools rerank four times as many candidates, so
            it also affects which hits come first.
        vectors: An SQLite file of ready vectors. With it, the times are not the peer's own.
    """
    python = peer_python(name, work)
    # Mem0 commits twice for each turn. Where time is not measured, spare it the wait for the disk.
    parent = RAM_DISK if vectors and os.access(RAM_DISK, os.W_OK) else work.resolve()
    with tempfile.TemporaryDirectory(dir=parent, prefix="peer-") as folder:
        home = Path(folder)
        job = {
            "peer": name,
            "model": str(_link_model(home)),
            "vectors": str(vectors.resolve(strict=True)) if vectors else None,
            "limit": limit,
            "cases": [_plain(case) for case in cases],
        }
        (home / "job.json").write_text(json.dumps(job))
        command = [python, "-m", "bench.peers.worker", "job.json", "runs.json"]
        done = subprocess.run(command, cwd=home, env=_variables(home), capture_output=True)
        if done.returncode:
            errors = done.stderr.decode(errors="replace")[-4000:]
            raise RuntimeError(f"{name} ended with status {done.returncode}:\n{errors}")
        return [Run(**run) for run in json.loads((home / "runs.json").read_text())]


def peer_version(name: str, work: Path) -> str:
    """Return the installed version of a peer's own package."""
    python = peer_python(name, work)
    package = REQUIREMENTS[name][0].partition("==")[0]
    code = f"from importlib.metadata import version; print(version({package!r}))"
    return subprocess.check_output([python, "-I", "-c", code], text=True).strip()


def _plain(case: Case) -> dict[str, Any]:
    """Return what a peer may see of a case: no evidence, and speakers folded into the text."""
    turns = [
        {
            "key": turn["key"],
            "conversation": turn.get("conversation") or case.id,
            "text": f"{turn['speaker']}: {turn['text']}" if turn.get("speaker") else turn["text"],
        }
        for turn in case.turns
    ]
    return {"turns": turns, "questions": [question["text"] for question in case.questions]}


def _link_model(home: Path) -> Path:
    """Link the model's files from the Hugging Face cache to where Chroma looks for them."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read on import
    from huggingface_hub import hf_hub_download

    folder = home / ".cache" / "chroma" / "onnx_models" / "all-MiniLM-L6-v2" / "onnx"
    folder.mkdir(parents=True)
    for name in MODEL_FILES:
        cached = hf_hub_download(MODEL, name, revision=REVISION, token=False)
        (folder / Path(name).name).symlink_to(Path(cached).resolve())
    return folder


def _variables(home: Path) -> dict[str, str]:
    """Return a peer's whole environment, so that no setting or API key of the user reaches it."""
    return {
        **NO_TELEMETRY,
        "HF_HUB_OFFLINE": "1",
        "HOME": str(home),
        "PATH": os.defpath,
        "PYTHONPATH": str(Path(__file__).resolve().parents[2]),
        "PYTHONUTF8": "1",
        "TMPDIR": str(home),
    }
