"""The daemon and the hook, when things go wrong."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import Claude, daemons, eventually, files_showing, run_hook

from ebbing import Turn
from ebbing.admin.wiring import hook_command
from ebbing.ambient import spool
from ebbing.client import Daemon
from ebbing.core.home import Home
from ebbing.core.sealing import Key
from ebbing.sources.hosts import HOSTS


@pytest.mark.pitfall(1)
def test_twenty_hooks_at_once_leave_one_daemon_and_lose_nothing(ebbing, repository, home):
    conversations = [Claude(repository) for _ in range(20)]
    for number, conversation in enumerate(conversations):
        conversation.write("user", f"turn {number}")
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda conversation: conversation.hook("Stop"), conversations))

    eventually(lambda: len(daemons(home)) == 1 and len(ebbing.texts()) == 20, 60)
    ebbing("daemon", "stop")
    eventually(lambda: daemons(home) == [])


@pytest.mark.pitfall(1)
def test_a_killed_daemon_is_replaced_and_no_stranger_is_signalled(ebbing, repository, home):
    first = ebbing.json("daemon", "start")["pid"]
    os.kill(first, signal.SIGKILL)
    eventually(lambda: not daemons(home))
    (home / "run/daemon.lock").write_text(str(os.getpid()))
    assert ebbing.json("daemon", "stop")["stopped"] is False

    Claude(repository).start()

    assert eventually(lambda: ebbing.json("daemon", "status").get("pid")) != first
    assert len(daemons(home)) == 1


def test_the_daemon_can_be_started_restarted_read_and_stopped(ebbing, home):
    assert ebbing.json("daemon", "status") == {"running": False}
    pid = ebbing.json("daemon", "start")["pid"]
    assert ebbing.json("daemon", "start")["pid"] == pid != ebbing.json("daemon", "restart")["pid"]
    assert f"pid {pid}" in ebbing("daemon", "logs")
    modes = {path.stat().st_mode & 0o077 for path in (home, *home.rglob("*"))}
    assert modes == {0}
    assert ebbing.json("daemon", "stop")["stopped"]


def test_a_command_starts_the_daemon_unless_autostart_is_off(ebbing, home):
    ebbing("remember", "one", env={"EBBING_AUTOSTART": "false"})
    assert not daemons(home)
    ebbing("remember", "two")
    assert daemons(home)


@pytest.mark.pitfall(23)
@pytest.mark.parametrize(("version", "is_replaced"), [("0.0.1", True), ("99.0", False)])
def test_only_a_newer_client_replaces_the_daemon(ebbing, home, version, is_replaced):
    pid = ebbing.json("daemon", "start")["pid"]
    path, _, owner = (home / "run/address").read_text().split("\n")
    (home / "run/address").write_text(f"{path}\n{version}\n{owner}")
    ebbing("recall", "anything")
    assert (ebbing.json("daemon", "status")["pid"] != pid) == is_replaced


def test_the_daemon_leaves_when_its_home_is_deleted(ebbing, home):
    ebbing("daemon", "start")
    subprocess.run(["rm", "-rf", home], check=True)
    eventually(lambda: not daemons(home))
    assert not home.exists()


def test_a_copy_of_a_home_does_not_talk_to_the_originals_daemon(ebbing, home, tmp_path):
    ebbing("remember", "original")
    subprocess.run(["cp", "-a", home, tmp_path / "copy"], check=True)
    ebbing("remember", "copy", "--home", tmp_path / "copy")
    assert ebbing.texts() == ["original"]


@pytest.mark.pitfall(3)
def test_a_daemon_that_never_replies_holds_up_no_prompt_and_loses_no_turn(ebbing, repository):
    pid = ebbing.json("daemon", "start")["pid"]
    ebbing("remember", "Staging listens on port 8100")
    claude = Claude(repository)
    os.kill(pid, signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(5) as pool:
            packs = pool.map(
                lambda _: claude.hook("UserPromptSubmit", prompt="staging?"), range(50)
            )
        assert set(packs) == {""}
        claude.ask("said into the void")
        assert "restart" in ebbing("status")
    finally:
        os.kill(pid, signal.SIGCONT)
    eventually(lambda: "said into the void" in ebbing.texts())


@pytest.mark.pitfall(3)
def test_garbled_stdin_is_harmless_and_status_tells(ebbing):
    ebbing("daemon", "start")
    assert {run_hook(b'{"pro') for _ in range(50)} == {""}
    assert "not JSON" in ebbing("status")


@pytest.mark.pitfall(3)
def test_a_home_that_can_not_be_written_is_harmless(repository, tmp_path):
    (tmp_path / "file").touch()  # no folder can be made below it, not even by root
    command = hook_command(Home(tmp_path / "file/home"), HOSTS["claude"])
    claude = Claude(repository)
    assert {claude.hook("UserPromptSubmit", prompt="hi", command=command) for _ in range(50)} == {
        ""
    }


def test_a_hook_ends_even_if_its_stdin_never_closes(home):
    command = hook_command(Home(home), HOSTS["claude"])
    with subprocess.Popen(command, shell=True, stdin=subprocess.PIPE) as process:
        assert process.wait(20) == 0


@pytest.mark.pitfall(3)
@pytest.mark.parametrize("part", [sys.executable, "ebbing/hook.py"])
def test_a_hook_whose_install_is_gone_still_exits_zero(repository, home, part):
    command = hook_command(Home(home), HOSTS["claude"]).replace(part, part + "-gone")
    assert Claude(repository).hook("UserPromptSubmit", prompt="hi", command=command) == ""


@pytest.mark.pitfall(10)
def test_a_garbled_spool_file_is_set_aside_and_the_others_arrive(ebbing, repository, home):
    for number in range(5):
        claude = Claude(repository)
        claude.write("user", f"wombat {number}")
        payload = json.dumps(claude.payload("Stop", last_assistant_message="wombat")).encode()
        spool.put(Home(home), Key.of(Home(home)), spool.Spooled("claude", payload, {}, number))
    assert files_showing(home, "wombat") == []
    spool.waiting(Home(home))[1].write_bytes(b"garbled")

    status = ebbing.json("status")

    assert ebbing.texts() == [f"wombat {number}" for number in (0, 2, 3, 4)]
    assert (status["spooled"], status["set_aside"]) == (0, 1)
    assert status["last_capture"]
    assert "ebbing import" in status["problems"][0]


def test_a_hook_with_no_key_is_silent_and_status_tells(ebbing, repository, home, memory):
    (home / "ebbing.key").unlink()
    assert Claude(repository).ask("hello") == ""
    assert "key" in ebbing.error("status")
    assert not (home / "ebbing.key").exists()


@pytest.mark.pitfall(14)
def test_no_file_of_a_busy_home_shows_a_word_or_a_cue(ebbing, repository, home):
    claude = Claude(repository)
    claude.ask("the pangolin sleeps", "<private>damsonplum")
    ebbing("remember", "a pangolin note", "--tag", "pangolin")
    ebbing("recall", "axolotl")
    ebbing.error("correct", "ffff", "axolotl")
    assert len(ebbing.texts()) == 3
    assert files_showing(home, "pangolin", "damsonplum", "axolotl") == []


@pytest.mark.pitfall(1)
def test_stopping_the_daemon_ends_its_sleep_too(memory, home, monkeypatch):
    def sleepers():
        listed = subprocess.check_output(["ps", "-Aww", "-o", "args="], text=True)
        return listed.count(f"ebbing.sleep {home}")

    memory.capture([Turn(f"Job {n} failed because disk {n} was full") for n in range(150)])
    monkeypatch.setenv("EBBING_SLEEP_AFTER", "0.1")
    (daemon := Daemon(Home(home))).start()
    eventually(sleepers)
    daemon.stop()
    assert sleepers() == 0
