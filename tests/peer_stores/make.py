"""Have the real packages write the small stores that are kept beside this file.

    python tests/peer_stores/make.py FOLDER [NAME...]

FOLDER keeps the packages' environments from one run to the next. It needs npm.
"""

import os
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from uv import find_uv_bin

HERE = Path(__file__).parent.resolve()
ENVIRONMENTS = {
    "iai": ["iai-pme==3.3.0"],
    "py": ["mempalace==3.11.0", "mem0ai==2.2.1", "chromadb==1.5.9", "tokenizers<1"],
    "npm": ["claude-mem@13.25.3", "@modelcontextprotocol/server-memory@2026.8.31", "bun@1.5.0"],
}
STORES = {
    "iai-sqlite": ("iai", "with_iai.py", "stdlib"),
    "iai-lilli": ("iai", "with_iai.py", "lilli"),
    "iai-passphrase": ("iai", "with_iai_passphrase.py"),
    "mempalace": ("py", "with_mempalace.py"),
    "mem0": ("py", "with_mem0.py"),
    "chroma": ("py", "with_chroma.py"),
    "claude-mem": ("npm", "with_claude_mem.cjs"),
    "mcp-memory": ("npm", "with_mcp_memory.cjs"),
}
QUIET = {"ANONYMIZED_TELEMETRY": "False", "MEM0_TELEMETRY": "False", "DO_NOT_TRACK": "1"}
QUIET |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1", "IAI_MCP_VERSION_CHECK": "0"}


def interpreter(folder, name):
    place, uv = folder / name, find_uv_bin()
    program = place / ("node_modules/.bin/bun" if name == "npm" else "bin/python")
    if program.exists():
        return program
    if name == "npm":
        subprocess.run(["npm", "install", "--prefix", place, *ENVIRONMENTS[name]], check=True)
    else:
        subprocess.run([uv, "venv", "--python", sys.executable, place], check=True)
        subprocess.run([uv, "pip", "install", "--python", program, *ENVIRONMENTS[name]], check=True)
    return program


def make(folder, name):
    """Each script writes under its working folder, which is also its user's folder."""
    environment, script, *arguments = STORES[name]
    command = [interpreter(folder, environment), HERE / script, *arguments]
    with tempfile.TemporaryDirectory() as user:
        variables = {"PATH": os.environ["PATH"], "HOME": user, "TZ": "UTC", **QUIET}
        variables["NODE_PATH"] = str(folder / "npm" / "node_modules")
        subprocess.run(command, cwd=user, env=variables, check=True)
        for path in Path(user).rglob("chroma.sqlite3"):
            drop_chromas_code(path)
        with tarfile.open(HERE / f"{name}.tar.xz", "w:xz") as archive:
            for path in sorted(each for each in Path(user).rglob("*") if each.is_file()):
                inner = path.relative_to(user)
                if inner.parts[0] in (".cache", ".bun") or inner.suffix in (".bin", ".hnsw", ".md"):
                    continue  # caches and vector indexes, which no import reads
                if any(os.fsencode(place) in path.read_bytes() for place in (user, folder, HERE)):
                    print(f"{name}: left out {inner}, which names a path of this machine")
                else:
                    archive.add(path, inner, filter=anonymous)


def drop_chromas_code(path):
    """Chroma keeps the source of its migrations in every database."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("UPDATE migrations SET sql = ''")
        database.execute("VACUUM")


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    for each in sys.argv[2:] or STORES:
        make(Path(sys.argv[1]).resolve(), each)
