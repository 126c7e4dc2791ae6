"""Time, memory and disk: Ebbing beside two baselines and the peers, and Ebbing as it grows.

Run it on an otherwise idle machine.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

import ebbing
from bench import baselines, data
from bench.data import Case
from bench.peers.launch import PEERS, Run, run_peer
from bench.stores import stored
from ebbing import Memory, Turn
from ebbing.client import Daemon
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.encoders import files, runtime
from ebbing.encoders.embedder import DEFAULT, Embedder, get_embedder
from ebbing.encoders.local import Local

_CUE = "Which port does the staging server listen on?"
_BARE = [sys.executable, "-I", "-S"]


def sized(turns: list[data.Json], questions: list[data.Json], size: int) -> Case:
    """Return a case of this many turns, which repeat in new conversations if there are too few."""
    repeated = [
        turn | {name: f"{number // len(turns)}/{turn[name]}" for name in ("key", "conversation")}
        for number, turn in enumerate(islice(cycle(turns), size))
    ]
    return Case(str(size), repeated, questions)


def full_precision() -> Embedder:
    """Return the yardstick: the published fp32 model, on one thread."""
    model, settings = replace(files.EMBEDDING_MODEL, graph="onnx/model.onnx"), Settings()
    repository, revision = model.name, model.revision
    for name in (model.graph, model.tokenizer):
        runtime.download(repository, revision, name, files.cache_folder(settings), again=False)
    folder = files.model_folder(model, settings)
    return Embedder(DEFAULT, Local(DEFAULT, folder / model.tokenizer, folder / model.graph))


def milliseconds(action: Callable[[Any], object], arguments: Iterable[Any]) -> np.ndarray:
    """Return the median and the 95th percentile of an action's times, after a warm-up."""
    times = []
    for argument in arguments:
        start = time.perf_counter()
        action(argument)
        times.append(time.perf_counter() - start)
    return np.percentile(times[5:], (50, 95)) * 1000


def through_daemon(home: Path, case: Case) -> tuple[float, float, float, float]:
    """Return the seconds to a first recall, the hook's and a bare start's median, and RSS in MB."""
    daemon, began = Daemon(Home.locate(home)), time.perf_counter()
    hook = [*_BARE, Path(ebbing.__file__).with_name("hook.py"), "claude", daemon.home.path]

    def prompt(question: data.Json) -> None:
        payload = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": str(time.time_ns()),
            "transcript_path": str(home / "not-written-yet.jsonl"),
            "cwd": tempfile.gettempdir(),
            "prompt": question["text"],
        }
        subprocess.run(hook, input=json.dumps(payload).encode(), capture_output=True, check=True)

    try:
        pid = daemon.start()["pid"]
        daemon.request("/v1/recall", {"cue": _CUE}, None)
        cold = time.perf_counter() - began
        hooked = milliseconds(prompt, case.questions)[0]
        assert daemon.request("/v1/packs.ledger", {}, None)["prompts"] >= len(case.questions)
        bare = milliseconds(
            lambda _: subprocess.run([*_BARE, "-c", ""], capture_output=True), range(200)
        )
        resident = subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])
    finally:
        daemon.stop()
    return cold, hooked, bare[0], int(resident) * 1024 / 1e6


def own_run(case: Case, work: Path) -> Run:
    """Import through `capture` with nothing cached, then ask."""
    get_embedder(Home(work), Settings(), download=True)
    with tempfile.TemporaryDirectory(dir=work) as home:
        with Memory(home) as memory:
            began = time.perf_counter()
            memory.capture([Turn(**turn) for turn in case.turns])
            memory.recall(_CUE)
            run = baselines.timed(
                case, began, lambda q: memory.recall(q["text"], now=q["now"]).hits
            )
        disk = Path(home, "ebbing.db").stat().st_size / 1e6
        return replace(run, resident_mb=through_daemon(Path(home), case)[3], disk_mb=disk)


def print_comparison(case: Case, work: Path, peers: list[str]) -> None:
    """Print one row for each system."""
    embedder = get_embedder(Home(work), Settings(), download=True)
    systems: dict[str, Callable[[], Run]] = {
        "ebbing": lambda: own_run(case, work),
        "bm25": lambda: baselines.bm25(case, 10),
        "cosine": lambda: baselines.cosine(case, 10, embedder.embed),
    } | {name: lambda name=name: run_peer(name, [case], work=work, limit=10)[0] for name in peers}
    print("| System | Import, s | Recall p50, ms | p95, ms | Resident, MB | Disk, MB |")
    print("|---|---|---|---|---|---|")
    for name, system in systems.items():
        run = system()
        median, slow = np.percentile(run.recall_seconds, (50, 95)) * 1000
        sizes = " | ".join(f"{size:.0f}" if size else "" for size in (run.resident_mb, run.disk_mb))
        print(
            f"| {name} | {run.import_seconds:.1f} | {median:.1f} | {slow:.1f} | {sizes} |",
            flush=True,
        )


def print_growth(name: str, case: Case, work: Path, yardstick: Embedder) -> None:
    """Print one row of Ebbing's figures, with their ratios to what was timed next to them."""
    with stored(case, work) as (memory, _):
        home = memory._engine.home
        median, slow = milliseconds(
            lambda q: memory.recall(q["text"], now=q["now"]), case.questions
        )
        unit = milliseconds(yardstick.embed, [[_CUE]] * 200)[0]
    cold, hook, bare, resident = through_daemon(home.path, case)
    print(
        f"| {name} | {median:.1f} ({median / unit:.1f}x of {unit:.1f}) | {slow:.1f} "
        f"| {hook:.1f} ({hook / bare:.1f}x of {bare:.1f}) | {cold:.1f} | {resident:.0f} "
        f"| {home.store.stat().st_size / 1e6:.0f} |",
        flush=True,
    )


def main() -> None:
    """Print two Markdown tables."""
    parser = data.parser(__doc__)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=("mempalace", "mem0"))
    parser.add_argument("--sizes", nargs="*", type=int, default=(10_000, 100_000, 1_000_000))
    arguments = parser.parse_args()
    locomo, long = (data.read_cases(arguments.data / name) for name in ("locomo", "longmemeval"))
    turns = data.background([*locomo, *data.user_turns_only(long)])
    questions = [question for case in (*locomo, *long) for question in case.questions][::3]
    arguments.work.mkdir(parents=True, exist_ok=True)
    print("| Records | Recall p50, ms | p95, ms | Hook, ms | Cold, s | Daemon, MB | Disk, MB |")
    print("|---|---|---|---|---|---|---|")
    yardstick = full_precision()
    for size in arguments.sizes:
        print_growth(f"{size:,}", sized(turns, questions, size), arguments.work, yardstick)
    with_replies = sized(data.background(long), questions, 10_000)
    print_growth("10,000, half of them long replies", with_replies, arguments.work, yardstick)
    print()
    print_comparison(sized(turns, questions, 10_000), arguments.work, list(arguments.peers))


if __name__ == "__main__":
    main()
