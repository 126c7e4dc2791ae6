"""The real Claude Code and Codex, driven by a rig whose model is scripted. See docs/hosts.md."""

import importlib
import json
import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import OWN_ENVIRONMENT, eventually

RIG, CLIENTS = os.environ.get("HOST_RIG"), os.environ.get("HOST_CLIENTS")
pytestmark = pytest.mark.skipif(
    not (RIG and CLIENTS), reason="HOST_RIG and HOST_CLIENTS are not set"
)


@pytest.fixture
def drive(ebbing, user_folder, repository):
    ebbing("setup", "claude", "codex", "--yes")

    def run(host, prompt, *options):
        places = ["--clients", CLIENTS, "--home", user_folder, "--cwd", repository]
        command = [sys.executable, Path(RIG, "run.py"), host, prompt, *places, *options]
        done = subprocess.run(command, capture_output=True, text=True, env=OWN_ENVIRONMENT)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.mark.parametrize(("teller", "asker"), [("claude", "codex"), ("codex", "claude")])
def test_a_fact_told_to_one_reaches_the_other_unasked(drive, ebbing, repository, teller, asker):
    drive(teller, "Our staging server listens on port 8100.", "--reply", "Noted.")
    ebbing("daemon", "stop")
    ebbing("config", "set", "start_packs", "false")  # it would tell where the last one stopped

    drive(asker, "Deploy this branch to staging.", "--expect", "listens on port 8100")
    drive(asker, "Who painted the Night Watch?", "--reject", "Quoted from the user's memory")

    lines = ebbing.export()
    assert [(line["agent"], line["role"]) for line in lines[:4]] == [
        (host, role) for host in (teller, asker) for role in ("user", "assistant")
    ]
    assert sum("8100" in line["text"] for line in lines) == 1
    assert ebbing.json("import")["added"] == 0
    assert [path.name for path in repository.iterdir()] == [".git"]
    assert ebbing.json("status")["problems"] == []


def test_a_new_conversation_is_told_where_the_last_one_stopped(drive):
    drive(
        "claude", "Rename the invoice exporter module.", "--reply", "Renamed; two tests still fail."
    )
    drive("codex", "Go on.", "--expect", "two tests still fail")


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_client_can_call_the_tools_but_not_forget(drive, ebbing, host):
    def tool(name, **arguments):
        return "--tool", f"mcp__ebbing__{name}" if host == "claude" else name, json.dumps(arguments)

    record = ebbing.json("remember", "The cat is called Miso")
    calls = (
        *tool("remember", text="Releases are cut on Thursdays"),
        *tool("recall", query="pet name"),
        *tool("forget", ids=[record["id"]]),
    )

    drive(host, "Go ahead.", *calls, "--expect", "called Miso", "--reject", "Forgot 1 record")

    assert {"The cat is called Miso", "Releases are cut on Thursdays"} <= set(ebbing.texts())
    tools = eventually(lambda: ebbing.export()[-1]["tools"])
    assert [name.removeprefix("mcp__ebbing__") for name in tools if "ebbing" in name] == [
        "remember",
        "recall",
        "forget",
    ]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_client_serves_as_the_llm_with_no_tools_and_no_capture(
    ebbing, user_folder, monkeypatch, host
):
    monkeypatch.syspath_prepend(RIG)
    rig = importlib.import_module("run")
    ebbing("setup", "claude", "codex", "--yes")
    ebbing("remember", "Staging uses port 8100")
    ebbing("daemon", "stop")
    (user_folder / "tmp").mkdir()
    given = SimpleNamespace(home=user_folder, clients=Path(CLIENTS), prompt="", resume=False)
    with rig.MockModel(side_reply='{"answer": "On 8100.", "sources": [1]}') as model:
        launch = rig.CLIENTS[host](given, model.url)
        config = user_folder / ".codex/config.toml"
        own = [
            value
            for flag, value in pairwise(launch.argv)
            if flag == "-c" and "features" not in value
        ]
        config.write_text("\n".join([*own, config.read_text()]))
        env = rig.environment(given, model.url) | launch.env | {"EBBING_LLM": host}
        env |= {"EBBING_LLM_MODEL": "gemini-2.5-flash"} if host == "gemini" else {}
        answer = ebbing.json("ask", "Which port is staging on?", env=env)
        ebbing("daemon", "stop")
    offered = [request.body.get("tools") for request in model.requests if request.main]
    assert (offered, answer["note"], answer["text"]) == ([], None, "On 8100. [1]")
    ebbing("import")
    assert ebbing.texts() == ["Staging uses port 8100"]
