"""Recall over HTTP beside the library's, and 32 clients at once. Run it on an idle machine."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np

from bench import data
from bench.speed import sized
from bench.stores import copied
from ebbing import EbbingError, Memory

_CLIENTS, _CALLS_EACH, _WRITE_EVERY = 32, 50, 10


@contextmanager
def served(memory: Memory) -> Iterator[dict[str, str]]:
    """Run `ebbing serve` on a store, and give the arguments that connect to it."""
    home = memory._engine.home.path
    command = [sys.executable, "-m", "ebbing", "serve", "--port", "0", "--json", "--home", home]
    variables = os.environ | {"EBBING_AUTOSTART": "false"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            yield {"url": url, "token": memory.tokens.create(f"bench {process.pid}").token}
        finally:
            process.terminate()


def one_client(local: Memory, remote: Memory, questions: list[data.Json]) -> None:
    """Each question is timed both ways in turn, so that both meet the same machine."""
    times: dict[Memory, list[float]] = {local: [], remote: []}
    for question in questions:
        for memory, own in times.items():
            started = time.perf_counter()
            memory.recall(question["text"], now=question["now"])
            own.append((time.perf_counter() - started) * 1000)
    here, there = (np.percentile(own[5:], (50, 95)) for own in times.values())
    for name, one, other in zip(("p50", "p95"), here, there, strict=True):
        print(f"Recall {name}: library {one:.1f} ms, HTTP {other:.1f} ms ({other / one:.2f}x)")


def converse(server: dict[str, str], questions: list[data.Json], client: int) -> Counter[str]:
    """Count how each of a client's calls ends. An answer without hits counts as an error."""
    outcomes = Counter[str]()
    with Memory(**server) as memory:
        for number in range(_CALLS_EACH):
            question = questions[(client * _CALLS_EACH + number) % len(questions)]
            try:
                if number % _WRITE_EVERY == 0:
                    memory.remember(f"Client {client} reached step {number}")
                    outcomes["written"] += 1
                else:
                    result = memory.recall(question["text"], now=question["now"])
                    outcomes["recalled" if result.hits and not result.degraded else "errors"] += 1
            except EbbingError:
                outcomes["errors"] += 1
    return outcomes


def main() -> None:
    """Print three lines, for a store of 10,000 turns."""
    arguments = data.parser(__doc__).parse_args()
    locomo, long = (data.read_cases(arguments.data / name) for name in ("locomo", "longmemeval"))
    turns = data.background([*locomo, *data.user_turns_only(long)])
    questions = [question for case in (*locomo, *long) for question in case.questions][::3]
    with copied(sized(turns, questions, 10_000), arguments.work) as local, served(local) as server:
        with Memory(**server) as remote:
            one_client(local, remote, questions)
        before, started = local.stats().records, time.perf_counter()
        with ThreadPoolExecutor(_CLIENTS) as pool:
            total = sum(pool.map(partial(converse, server, questions), range(_CLIENTS)), Counter())
        rate = total.total() / (time.perf_counter() - started)
        stored = local.stats().records - before
        print(
            f"{_CLIENTS} clients: {total['recalled']:,} recalls, {total['written']} writes "
            f"({stored} stored), {total['errors']} errors, {rate:.0f} a second"
        )


if __name__ == "__main__":
    main()
