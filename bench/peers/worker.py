"""A peer's process: reads a job from one JSON file, and writes its runs to another."""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, Protocol

import psutil

FIRST_SEARCH = "What did we talk about?"
WARM_UPS = ("Where did Sam go last summer?", "Which book do I like?", "When is the next meeting?")


class Store(Protocol):
    """A peer's store, as the benchmark uses it."""

    def add(self, turns: list[dict[str, str]]) -> None:
        """Store the turns."""

    def count(self) -> int:
        """Return the number of stored turns."""

    def search(self, text: str, limit: int) -> list[str]:
        """Return the keys of the best turns, best first."""

    def close(self) -> None:
        """Release the store's files."""


def load(peer: str, model: Path, vectors: Path | None) -> Callable[[Path], Store]:
    """Load a peer and its models, and return what opens a store in a folder."""
    if peer == "mempalace":
        from bench.peers.with_mempalace import Palace, load_model

        load_model(model, vectors)
        return Palace
    from bench.peers.with_mem0 import Embedding, Memories, load_keywords

    bm25 = load_keywords() if peer == "mem0+keywords" else None
    return partial(Memories, embedding=Embedding(model, vectors), bm25=bm25)


def measure(store: Store, case: dict[str, Any], limit: int) -> dict[str, Any]:
    """Fill an empty store with a case's turns, and ask its questions."""
    start = perf_counter()
    store.add(case["turns"])
    store.search(FIRST_SEARCH, limit)  # pays for any indexing that the writes put off
    import_seconds = perf_counter() - start
    if (stored := store.count()) != len(case["turns"]):
        raise RuntimeError(f"{stored} of {len(case['turns'])} turns were stored.")
    for text in WARM_UPS:
        store.search(text, limit)
    keys, recall_seconds = [], []
    for text in case["questions"]:
        start = perf_counter()
        keys.append(store.search(text, limit))
        recall_seconds.append(perf_counter() - start)
    return {
        "keys": keys,
        "import_seconds": import_seconds,
        "recall_seconds": recall_seconds,
        "resident_mb": psutil.Process().memory_info().rss / 1e6,
    }


def disk_mb(folder: Path) -> float:
    """Return the size of the files under a folder."""
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def main(job_file: str, runs_file: str) -> None:
    """Run every case of a job, each in a fresh store."""
    job = json.loads(Path(job_file).read_text())
    vectors = Path(job["vectors"]) if job["vectors"] else None
    open_store = load(job["peer"], Path(job["model"]), vectors)
    runs = []
    for case in job["cases"]:
        with tempfile.TemporaryDirectory() as folder:
            with closing(open_store(Path(folder))) as store:
                run = measure(store, case, job["limit"])
            runs.append({**run, "disk_mb": disk_mb(Path(folder))})
    Path(runs_file).write_text(json.dumps(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
