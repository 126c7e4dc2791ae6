"""What a daemon leaves on disk after many writes and errors, and its CPU once idle. Linux only."""

import argparse
import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from bench.stores import fresh
from ebbing import Memory
from ebbing.client import Daemon
from ebbing.core.home import Home
from ebbing.store.database import MAIN

_WRITES, _WATCHED = 20_000, 60  # the second in seconds


def _cpu_seconds(pid: int) -> float:
    """With that of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def _kilobytes(folder: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in folder.rglob(pattern)) // 1000


def growth(home: Home, daemon: Daemon) -> None:
    """Each write is followed by a request that fails and is logged. Then come three sleeps.

    The same error twice running is logged once, so two take turns: no time, and an unreadable one.
    """
    faults = ({}, {"ebbing-at": "never"})
    for number in range(_WRITES):
        turn = {
            "text": f"Test shard {number} passed in {number % 97} seconds",
            "role": "assistant" if number % 100 else "user",
            "conversation": str(number // 100),
        }
        daemon.request("/v1/capture", {"turns": [turn]}, None)
        with suppress(ConnectionError):  # a hook's failure has an empty reply
            daemon.request("/hook/claude", {}, None, **faults[number % 2])
    with Memory(home.path) as memory:
        counts = [(memory.sleep(), memory.stats().records)[1] for _ in range(3)]
    print(
        f"After {_WRITES:,} writes and errors: "
        f"write-ahead logs {_kilobytes(home.path, '*-wal')} kB, "
        f"logs {_kilobytes(home.path, f'{home.log.name}*')} kB, "
        f"{len(list(home.spool.glob('*')))} spooled; records after each of three sleeps {counts}"
    )


def idle_cpu(home: Home, daemon: Daemon) -> None:
    """Three silent MCP clients are open, and one step of sleep raises."""
    with Memory(home.path) as memory, ExitStack() as stack:
        memory._context().cursor("sleep", "revise", MAIN).save({"row": "?"})
        memory.remember("The deploy failed because the cache was cold")
        command = [sys.executable, "-m", "ebbing", "mcp", "--home", home.path]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        clients = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(3)]
        home.config.write_text("sleep_after = 1")
        while (status := daemon.status(60))["state"] != "hibernate":
            time.sleep(1)
        pids = [status["pid"], *(client.pid for client in clients)]
        before = sum(map(_cpu_seconds, pids))
        time.sleep(_WATCHED)
        share = (sum(map(_cpu_seconds, pids)) - before) / _WATCHED
        print(
            f"Idle: the broken step was tried {len(memory.events(kind='step_failed'))} times, "
            f"{len(memory.beliefs())} beliefs were formed; then {share:.2%} of a core in all"
        )


def main() -> None:
    """Print two lines."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    with fresh() as folder:
        daemon = Daemon(home := Home.locate(folder))
        daemon.start()
        try:
            growth(home, daemon)
            idle_cpu(home, daemon)
        finally:
            daemon.stop()


if __name__ == "__main__":
    main()
