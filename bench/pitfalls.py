"""The clauses of pitfalls 3, 4 and 12 that need a clock or a large store. POSIX only.

`bench.idling` has those of 2 and 25; tests/test_pitfalls.py lists them all.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.stores import fresh
from ebbing import Memory, Turn
from ebbing.admin.wiring import hook_command
from ebbing.client import Daemon
from ebbing.core.home import Home
from ebbing.sources.hosts import HOSTS

_TIMES, _NOTES = 50, 12_000
_PROMPT = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "port?"})
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench"}}
_EBBING = (sys.executable, "-m", "ebbing")
# Root may write anywhere, unless it gives that right up.
_AS_ANYONE = "setpriv --bounding-set=-dac_override " if os.geteuid() == 0 else ""


def _spread(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s"


def _time_hooks(label: str, home: Home, stdin: str, prefix: str = "") -> None:
    command, seconds, noisy = prefix + hook_command(home, HOSTS["claude"]), [], 0
    for _ in range(_TIMES):
        began = time.monotonic()
        done = subprocess.run(command, shell=True, input=stdin, capture_output=True, text=True)
        seconds.append(time.monotonic() - began)
        noisy += bool(done.returncode or done.stdout or done.stderr)
    print(f"Hook, {label}: {_spread(seconds)}; {noisy} of {_TIMES} failed or printed")


def hooks(home: Home) -> None:
    """A prompt's deadline is one second."""
    (daemon := Daemon(home)).start()
    try:
        _time_hooks("half a payload", home, '{"pro')
        os.kill(pid := daemon.status(60)["pid"], signal.SIGSTOP)
        try:
            _time_hooks("a daemon that never replies", home, _PROMPT)
        finally:
            os.kill(pid, signal.SIGCONT)
        daemon.status(60)
    finally:
        daemon.stop()
    subprocess.run(["chmod", "-R", "a-w", home.path], check=True)
    try:
        _time_hooks("a read-only home", home, _PROMPT, _AS_ANYONE)
    finally:
        daemon.stop()
        subprocess.run(["chmod", "-R", "u+w", home.path], check=True)


def greeting(home: Home) -> None:
    """With no model on disk, `initialize` is to be answered within two seconds."""
    env = os.environ | {"HF_HUB_CACHE": str(home.path / "none"), "EBBING_DOWNLOADS": "false"}
    request = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": _HELLO})
    pipes, seconds = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE), []
    for _ in range(10):
        began = time.monotonic()
        with subprocess.Popen([*_EBBING, "mcp", "--home", home.path], env=env, **pipes) as server:
            os.write(server.stdin.fileno(), f"{request}\n".encode())
            name = json.loads(server.stdout.readline())["result"]["serverInfo"]["name"]
            seconds.append(time.monotonic() - began)
    print(f"The greeting of the MCP server {name}: {_spread(seconds)}")


def coverage(folder: Path) -> None:
    """Move to another model, back up, restore elsewhere, and count what is there."""
    first, second, backup = folder / "first", folder / "second", folder / "backup"
    with Memory(first) as memory:
        memory.capture([Turn(f"note {number}") for number in range(_NOTES)])
        memory.models.reembed("intfloat/e5-small-v2")
    env = os.environ | {"EBBING_AUTOSTART": "false", "EBBING_PASSPHRASE": "for this run only"}
    for words in (
        ("backup", backup, "--passphrase", "--home", first),
        ("restore", backup, "--yes", "--home", second),
    ):
        subprocess.run([*_EBBING, *words], env=env, stdout=subprocess.DEVNULL, check=True)
    with Memory(second) as memory, memory._context().database.read() as connection:
        [(vectors,)] = connection.execute("SELECT count(*) FROM vectors")
        exported = len({line["text"] for line in memory.export()})
        print(
            f"Of {_NOTES:,} notes, after a reembed, a backup and a restore: {exported:,} exported, "
            f"{vectors:,} vectors, model {memory.models.status().model}"
        )


def main() -> None:
    """Print a line for each."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    for part in (hooks, greeting):
        with fresh() as folder:
            part(Home.locate(folder))
    with fresh() as folder:
        coverage(Path(folder))


if __name__ == "__main__":
    main()
