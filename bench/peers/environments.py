"""A virtual environment for each peer, made on first use."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from uv import find_uv_bin

SHARED = ("numpy", "onnxruntime", "psutil", "tokenizers<1")
# The peer's own package comes first.
REQUIREMENTS = {
    "mempalace": ("mempalace==3.11.0", "chromadb==1.5.9", *SHARED),
    "mem0": ("mem0ai==2.2.1", "qdrant-client==1.21.0", *SHARED),
    "mem0+keywords": (
        "mem0ai==2.2.1",
        "qdrant-client==1.21.0",
        "fastembed==0.10.0",
        "spacy==3.8.21",
        *SHARED,
    ),
}
SPACY_MODEL = "spacy-model-en_core_web_sm=3.8.0"


def peer_python(name: str, work: Path) -> Path:
    """Return a peer's interpreter, first installing whatever is missing or out of date."""
    if name not in REQUIREMENTS:
        raise ValueError(f"{name!r} is not a peer. Choose from: {', '.join(REQUIREMENTS)}.")
    folder = work.resolve() / "environments" / name
    python, stamp = folder / "bin" / "python", folder / "installed.txt"
    wanted = "\n".join(REQUIREMENTS[name])
    if python.exists() and stamp.exists() and stamp.read_text() == wanted:
        return python
    uv = [find_uv_bin(), "--quiet"]
    subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
    install = [*uv, "pip", "install", "--compile-bytecode", "--python", python]
    subprocess.run([*install, *REQUIREMENTS[name]], check=True)
    if name == "mem0+keywords":
        _install_spacy_model(next(folder.glob("lib/python*/site-packages")))
    stamp.write_text(wanted)
    return python


def _install_spacy_model(site_packages: Path) -> None:
    """Copy in spaCy's small English model, which conda-forge has and PyPI does not."""
    if not shutil.which("micromamba"):
        raise SystemExit("mem0+keywords needs spaCy's English model. Install micromamba to get it.")
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "model")
        create = ["micromamba", "create", "--yes", "--quiet", "--no-deps", "--prefix", prefix]
        subprocess.run([*create, "--channel", "conda-forge", SPACY_MODEL], check=True)
        # With no Python in the prefix, the package is unpacked at its top.
        for folder in prefix.glob("en_core_web_sm*"):
            shutil.copytree(folder, site_packages / folder.name)
