"""What the tests for builders share: one server, and a project that has the TypeScript SDK."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from serving import Served
from support import OWN_ENVIRONMENT

CHECKOUT = Path(__file__).parents[1]
SDK = CHECKOUT / "sdk/typescript"
# Variables that would send a test's traffic elsewhere.
OUTWARD = ("LANGSMITH_", "LANGCHAIN_", "OPENAI_")
QUIET = {"LANGSMITH_TRACING": "false", "NO_PROXY": "*", "no_proxy": "*"}


@contextmanager
def shared_server(folder, model_cache):
    """A server for a module. Its token `writer` can't destroy; `confined` has one project."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("EBBING_", "XDG_"))]:
            patch.delenv(name)
        patch.setenv("HOME", str(folder))
        patch.setenv("HF_HUB_CACHE", str(model_cache))
        patch.chdir(folder)
        server = Served(env={"EBBING_SERVE_RATE": "100000"})
        server.confined = server.token("confined", access="destroy", projects=["confined"])
        server.writer = server.token("writer")
    with server:
        yield server


def run(*command, cwd=None, env=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def npm(*arguments, cwd):
    quiet = ("--no-audit", "--no-fund", "--no-update-notifier", "--prefer-offline")
    return run("npm", *arguments, *quiet, cwd=cwd, env=OWN_ENVIRONMENT | {"PYTHON": sys.executable})


@cache
def project_with_sdk(temporary):
    """Pack a clean copy of the SDK, and return a new project that has installed the tarball."""
    folder = temporary / "typescript"
    source, project = folder / "sdk", folder / "project"
    shutil.rmtree(folder, ignore_errors=True)  # so that a second try fails as the first did
    built = shutil.ignore_patterns("node_modules", "dist", "generated", "*.tgz")
    shutil.copytree(SDK, source, ignore=built)
    npm("ci", cwd=source)
    npm("pack", cwd=source)
    project.mkdir()
    (project / "package.json").write_text(json.dumps({"type": "module", "private": True}))
    npm("install", *source.glob("*.tgz"), cwd=project)
    return project


def compile_typescript(project, *files):
    """Check programs, and the SDK's declarations, and write each as JavaScript beside itself."""
    tools = project.parent / "sdk/node_modules"
    options = ["--strict", "--noUncheckedIndexedAccess", "--exactOptionalPropertyTypes"]
    options += ["--module", "nodenext", "--target", "es2022", "--lib", "es2022"]
    options += ["--types", "node", "--typeRoots", tools / "@types"]
    run("node", tools / "typescript/bin/tsc", *options, *files, cwd=project)
