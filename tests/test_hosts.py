"""One contract for every host. Each is acted with payloads and files in its formats."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from acted_hosts import ACTORS, FACT, REPLY
from support import Ebbing, awkward_install, eventually, snapshot

from ebbing import Memory
from ebbing.sources.hosts import HOSTS

OTHERS = {
    ".json": '{\n  // mine\n  "other": {"command": "other-tool"}\n}\n',
    ".toml": '# mine\n[other]\ncommand = "other-tool"\n',
    ".yaml": "# mine\nother:\n    command: 'other-tool'\n",
}


@pytest.fixture(params=HOSTS)
def host(request):
    return HOSTS[request.param]


def shared_files(host):
    return [edit.path for edit in host.edits(None) if not edit.is_ours]


def test_setup_keeps_the_users_settings_and_uninstall_restores_them(ebbing, host, user_folder):
    for path in shared_files(host):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(OTHERS[path.suffix])
    before = snapshot(user_folder)

    ebbing("setup", host.name, "--yes")

    assert ebbing.json("setup", host.name)["changed"] == {host.name: []}
    for path in shared_files(host):
        assert all(words in path.read_text() for words in ("mine", "other-tool", "ebbing"))
    status = ebbing.json("status")
    assert [each["name"] for each in status["hosts"] if each["wired"]] == [host.name]
    assert status["problems"] == []
    ebbing("uninstall")
    assert snapshot(user_folder) == before


def test_a_file_that_does_not_parse_is_left_and_nothing_is_written(ebbing, host, user_folder):
    path = shared_files(host)[-1]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text('{"a": [')
    before = snapshot(user_folder)
    assert path.name in ebbing.error("setup", host.name, "--yes")
    assert snapshot(user_folder) == before


def test_what_is_said_is_stored_once_and_packs_arrive_under_an_awkward_path(
    host, tmp_path, user_folder, repository
):
    folder = awkward_install(tmp_path)
    ebbing = Ebbing(folder / "python/bin/python", "-m", "ebbing", "--home", folder / "home")
    ebbing("config", "set", "sweep_every", "0.1")
    ebbing("setup", host.name, "--yes")
    with Memory(folder / "home") as memory:
        memory.remember("Deploys to staging need the VPN")
        memory.directives.add("Answer in British English")
        ebbing("daemon", "start")

        injected = ACTORS[host.name](host, repository)

        def said():
            found = memory.recent(kind="turn", all_projects=True)
            return sorted((each.role, each.text, each.agent, each.project) for each in found)

        project = None if host.name == "claude-desktop" else "shop"
        wanted = [("assistant", REPLY, host.name, project), ("user", FACT, host.name, project)]
        eventually(lambda: len(said()) >= 2)
        tally = ebbing.json("import")
        assert (tally["files"], tally["added"], said()) == (1, 0, wanted)
    is_injected = host.opens != "never"
    assert ("need the VPN" in injected, "British" in injected) == (is_injected, is_injected)
    (own,) = (each for each in ebbing.json("status")["hosts"] if each["wired"])
    assert own["last_capture"]
    (history,) = host.transcripts()
    assert Ebbing().json("import", history)["added"] == 2
    assert [path.name for path in repository.iterdir()] == [".git"]


def test_uninstall_leaves_no_folder_behind(ebbing, user_folder):
    ebbing("setup", *HOSTS, "--yes")
    ebbing("uninstall", "--purge", "--yes")
    assert list(user_folder.iterdir()) == []


@pytest.mark.parametrize(
    ("platform", "place"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_desktop_programs_are_found_on_each_system(monkeypatch, user_folder, platform, place):
    monkeypatch.setattr(sys, "platform", platform)
    assert HOSTS["code"].folder == user_folder / place / "Code/User"
    assert HOSTS["claude-desktop"].folder == user_folder / place / "Claude"


def test_hermes_keeps_another_tools_hook_when_its_file_has_changed_since(ebbing, user_folder):
    own = "model: x  # mine\nhooks:\n  pre_llm_call:\n    - command: other-tool  # theirs\n"
    (config := user_folder / ".hermes/config.yaml").parent.mkdir()
    config.write_text(own)
    ebbing("setup", "hermes", "--yes")
    config.write_text(f"theme: dark\n{config.read_text()}")
    ebbing("uninstall")
    assert config.read_text() == f"theme: dark\n{own}"


def test_openclaws_settings_may_be_json5(ebbing, user_folder):
    (config := user_folder / ".openclaw/openclaw.json").parent.mkdir()
    config.write_text("{\n  plugins: {allow: ['other'],},\n}")
    ebbing("setup", "openclaw", "--yes")
    assert "allow: ['other', \"ebbing\"]" in config.read_text()


def test_a_sweep_leaves_the_past_to_import_and_can_be_switched_off(ebbing, repository, memory):
    ACTORS["claude-desktop"](HOSTS["claude-desktop"], repository)
    ebbing("setup", "claude-desktop", "--yes")
    ebbing("daemon", "start", env={"EBBING_SWEEP_EVERY": "0"})
    ACTORS["claude-desktop"](HOSTS["claude-desktop"], repository)
    ebbing("daemon", "stop")
    assert memory.stats().records == 0
    ebbing("daemon", "start")
    assert eventually(lambda: memory.stats().records) == ebbing.json("import")["added"] == 2


def greeting(*command):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t"}}
    asked = ({"id": 1, "method": "initialize", "params": hello}, {"id": 2, "method": "tools/list"})
    lines = "".join(f"{json.dumps(each)}\n" for each in asked)
    done = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    first, second = (json.loads(line)["result"] for line in done.stdout.splitlines())
    return first["instructions"], [tool["name"] for tool in second["tools"]]


def test_any_client_gets_a_snippet_and_a_guide_but_forget_only_if_it_asks_first(ebbing):
    server = ebbing.json("setup", "--snippet")["mcpServers"]["ebbing"]
    instructions, tools = greeting(server["command"], *server["args"])
    assert (instructions, "forget" in tools) == (ebbing("setup", "--guide").strip(), True)
    instructions, tools = greeting(server["command"], *server["args"], "--agent", "hermes")
    assert ("arrive by themselves" in instructions, "forget" in tools) == (True, False)


def test_the_plugin_has_the_hooks_and_the_server(ebbing, tmp_path, user_folder):
    ebbing("setup", "--plugin", tmp_path / "plugin")
    files = {p.name: json.loads(content) for p, content in snapshot(tmp_path / "plugin").items()}
    assert files["marketplace.json"]["plugins"][0]["name"] == files["plugin.json"]["name"]
    command = files["hooks.json"]["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert all(Path(word).exists() for word in shlex.split(command) if os.path.isabs(word))
    assert "mcp" in files[".mcp.json"]["mcpServers"]["ebbing"]["args"]
    assert snapshot(user_folder) == {}
