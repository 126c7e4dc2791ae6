"""iai-memory's newer format, which only its own interpreter can read."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ebbing.core.errors import InputError
from ebbing.sources.peers.files import Row, StoreFile

MAGIC, PYTHON = b"LILLI storage 1\0", "IAI_MCP_PYTHON"
_PATIENCE = 1800  # seconds
# Fields come out still sealed. HOME moves once the interpreter has found its packages.
_DUMP = """
import json, os, sys
root = sys.argv[1]
os.environ.update(HOME=root, USERPROFILE=root, IAI_MCP_STORE=root)
from iai_mcp.store import MemoryStore
store = MemoryStore(root)
with store.db.ro_conn() as connection, open(sys.argv[2], "w") as out:
    for table in ("records", "edges", "_hippo_meta"):
        for row in connection.execute("SELECT * FROM " + table).fetchall():
            kept = {k: row[k] for k in row.keys() if isinstance(row[k], (str, int, float))}
            print(json.dumps([table, kept]), file=out)
store.close()
"""


def read_tables(file: StoreFile) -> dict[str, list[Row]]:
    """Have iai-memory open a copy of a store, and return the rows of its tables."""
    python, real = _interpreter(), file.path.resolve()
    copied = file.copy_of([p for p in real.parent.iterdir() if p.name.startswith(real.name)])
    root, dump = copied / "store", copied / "rows.jsonl"
    parts = list(copied.iterdir())
    (root / "hippo").mkdir(parents=True)
    for part in parts:
        part.rename(root / "hippo" / part.name.replace(real.name, "brain.sqlite3", 1))
    command = [python, "-c", _DUMP, str(root), str(dump)]
    variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTHONHOME")}
    try:
        ran = subprocess.run(
            command, cwd=root, env=variables, capture_output=True, timeout=_PATIENCE, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _needs_interpreter(file, f"{python} did not run") from error
    if b"No module named 'iai_mcp'" in ran.stderr:
        raise _needs_interpreter(file, f"{python} does not have it")
    if ran.returncode:
        # Only the error's name is passed on, as its words might quote a memory.
        names = re.findall(r"^[\w.]*?(\w+Error)\b", ran.stderr.decode(errors="replace"), re.M)
        raise InputError(
            f"iai-memory could not open a copy of {file.path} ({(names or ['no reason'])[-1]}). "
            "Run `iai-mcp daemon stop` and `iai-mcp doctor`, and import again."
        )
    tables: dict[str, list[Row]] = {}
    with dump.open() as lines:
        for table, row in map(json.loads, lines):
            tables.setdefault(table, []).append(row)
    return tables


def _interpreter() -> str:
    if named := os.environ.get(PYTHON):
        return os.path.abspath(os.path.expanduser(named)) if os.sep in named else named
    for command in filter(None, map(shutil.which, ("iai-mcp", "iai"))):
        script = Path(command).resolve()
        with suppress(OSError, ValueError, IndexError), script.open("rb") as lines:
            first = shlex.split(lines.readline(1000).decode().removeprefix("#!"))[0]
            if Path(first).name.startswith("python"):
                return first
        if beside := shutil.which("python", path=script.parent):
            return beside
    return sys.executable


def _needs_interpreter(file: StoreFile, why: str) -> InputError:
    return InputError(
        f"Only iai-memory can read {file.path}, and {why}. "
        f"Set {PYTHON} to the Python that has iai-pme installed, and import again."
    )
