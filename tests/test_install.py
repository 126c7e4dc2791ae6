"""The package works when installed outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import OWN_ENVIRONMENT, Ebbing
from uv import find_uv_bin

CHECKOUT = Path(__file__).parents[1]


def uv(*arguments):
    subprocess.run(
        [find_uv_bin(), "--quiet", *map(str, arguments)], check=True, env=OWN_ENVIRONMENT
    )


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_remembers_and_recalls_by_meaning(tmp_path, source):
    if source == "wheel":
        uv("build", CHECKOUT, "--out-dir", tmp_path / "dist")
        (package,) = (tmp_path / "dist").glob("*.whl")
    elif (CHECKOUT / ".git").exists():
        package = f"git+{CHECKOUT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", package)
    ebbing = Ebbing(tmp_path / "venv/bin/ebbing")

    for text in ("I am allergic to shellfish", "The cat is called Miso"):
        ebbing("remember", text)

    assert "shellfish" in ebbing.json("recall", "what food makes me ill?")["hits"][0]["text"]
    assert "8100" in ebbing("demo")
