"""The key can be rotated, kept behind a passphrase or in the keychain, and recovered."""

import shutil
import subprocess
import threading

import pytest
from support import Claude, daemons, eventually, files_showing, texts

from ebbing import Memory, StoreError
from ebbing.admin import wiring
from ebbing.core.home import Home
from ebbing.core.sealing import Key
from ebbing.sources.hosts import HOSTS

PASSPHRASE = "correct horse battery"


@pytest.mark.usefixtures("without_daemon")
def test_a_rotation_locks_the_old_key_out_and_no_open_program(memory, home, ebbing, tmp_path):
    note = memory.remember("Staging uses port 8100")
    recovery_key = ebbing.json("key", "recovery")["recovery_key"]
    ebbing("backup", before := tmp_path / "before")
    old_key = (home / "ebbing.key").read_text()

    ebbing("key", "rotate")

    assert memory.recall("staging").hits[0].id == note.id
    memory.remember("Written after the rotation")
    memory.close()
    (home / "ebbing.key").write_text(old_key)
    with pytest.raises(StoreError, match="key"):
        Memory()
    assert "typo" in ebbing.error("key", "recover", stdin=recovery_key[:-1])
    ebbing("key", "recover", stdin=recovery_key)
    assert [path.read_text() for path in home.glob("replaced/*/ebbing.key")] == [old_key]
    assert len(ebbing.texts()) == 2
    assert ebbing.json("restore", before, "--yes")["records"] == 1


@pytest.mark.usefixtures("no_model", "without_daemon")
def test_a_rotation_that_would_leave_a_database_under_the_old_key_is_refused(home, ebbing):
    with Memory() as memory:
        memory.remember("Staging uses port 8100")
    key, usage = (home / "ebbing.key").read_text(), home / "usage.db"
    usage.write_bytes(usage.read_bytes()[:-100] + bytes(100))

    assert "ebbing doctor" in ebbing.error("key", "rotate")

    assert (home / "ebbing.key").read_text() == key
    ebbing.run("doctor", "--auto")
    ebbing("key", "rotate")
    assert ebbing.texts() == ["Staging uses port 8100"]


@pytest.mark.usefixtures("without_daemon")
def test_after_a_rotation_the_old_key_opens_no_copy_of_a_hosts_settings(home, ebbing):
    wiring.wire(Home(home), HOSTS["claude"], ())
    old, since = Key.of(Home(home)), wiring.wired_since(Home(home), HOSTS["claude"])

    ebbing("key", "rotate")

    receipts, new = [path.read_bytes() for path in home.glob("receipts/*")], Key.of(Home(home))
    assert {(old.unseal("receipt", r), bool(new.unseal("receipt", r))) for r in receipts} == {
        (None, True)
    }
    assert wiring.wired_since(Home(home), HOSTS["claude"]) == since


@pytest.mark.usefixtures("no_model")
def test_behind_a_passphrase_hooks_keep_what_is_said_until_it_is_unlocked(home, ebbing, tmp_path):
    ebbing("remember", "Staging uses port 8100")
    assert "8 characters" in ebbing.error("key", "keep", "passphrase", stdin="short\n")
    ebbing("key", "keep", "passphrase", stdin=f"{PASSPHRASE}\n")
    ebbing("daemon", "restart")
    secret = Key.of(Home(home)).secret.hex()
    with Memory() as opened:
        assert texts(opened.recent()) == ["Staging uses port 8100"]

        assert ebbing.json("key", "lock")["locked"]

        with pytest.raises(StoreError, match="key unlock"):
            opened.recent()
    assert not files_showing(home, secret)
    assert "key unlock" in ebbing.error("recall", "staging")
    with pytest.raises(StoreError, match="key unlock"):
        Memory()
    assert Claude(tmp_path).ask("The ocelot is on port 8100 of staging") == ""
    eventually(lambda: len(list(home.glob("spool/*.sealed"))) == 2 and not daemons(home))
    assert not files_showing(home, "ocelot")
    assert "not the passphrase" in ebbing.error("key", "unlock", stdin="wrong\n")

    ebbing("key", "rotate", env={"EBBING_PASSPHRASE": PASSPHRASE})
    ebbing("key", "lock")
    ebbing("key", "unlock", stdin=f"{PASSPHRASE}\r\n")

    eventually(lambda: "The ocelot is on port 8100 of staging" in ebbing.texts())
    ebbing("backup", file := tmp_path / "mine")
    ebbing("restore", file, "--home", tmp_path / "new", stdin=PASSPHRASE)
    assert ebbing.texts("--home", tmp_path / "new") == ebbing.texts()
    ebbing("key", "keep", "file")
    ebbing("daemon", "stop")
    with Memory() as memory:
        assert "Staging uses port 8100" in texts(memory.search("staging"))


@pytest.mark.usefixtures("no_model")
def test_a_replaced_passphrase_or_recovery_key_opens_nothing_later(home, ebbing, tmp_path):
    ebbing("remember", "Staging uses port 8100")
    talking, is_done = Claude(tmp_path), threading.Event()
    hooks = threading.Thread(target=lambda: [talking.start() for _ in iter(is_done.is_set, True)])
    hooks.start()
    try:
        ebbing("key", "keep", "passphrase", stdin=PASSPHRASE)
    finally:
        is_done.set()
        hooks.join()
    old_recovery_key = ebbing.json("key", "recovery")["recovery_key"]
    ebbing("backup", tmp_path / "earlier")
    ebbing("key", "recovery", "--yes")
    ebbing("backup", tmp_path / "with a new recovery key")
    ebbing("key", "keep", "passphrase", stdin="another passphrase")
    ebbing("backup", tmp_path / "with a new passphrase")

    for old, later in ((old_recovery_key, "recovery key"), (PASSPHRASE, "passphrase")):
        thief = ("--home", tmp_path / later, "--yes")
        ebbing("restore", tmp_path / "earlier", *thief, stdin=old)
        error = ebbing.error("restore", tmp_path / f"with a new {later}", *thief, stdin=old)
        assert "That does not open" in error


@pytest.fixture
def secret_service(tmp_path, monkeypatch):
    """GNOME Keyring, on a message bus of its own."""
    if not (shutil.which("dbus-daemon") and shutil.which("gnome-keyring-daemon")):
        pytest.skip("needs dbus and gnome-keyring")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    command = ["dbus-daemon", "--session", "--nofork", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bus:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().strip())
        command = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
        keyring = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        keyring.stdin.write(b"login")
        keyring.stdin.close()
        ask = ["dbus-send", "--print-reply", "--dest=org.freedesktop.DBus", "/"]
        ask += ["org.freedesktop.DBus.ListNames"]
        try:
            eventually(lambda: b"org.freedesktop.secrets" in subprocess.check_output(ask))
            yield
        finally:
            keyring.terminate()
            keyring.wait()
            bus.terminate()


@pytest.mark.usefixtures("no_model", "without_daemon", "secret_service")
def test_the_keychain_holds_only_the_present_key(home, ebbing, tmp_path):
    def held():
        import secretstorage

        with secretstorage.dbus_init() as bus:
            return [item.get_secret() for item in secretstorage.search_items(bus, {})]

    ebbing("remember", "Staging uses port 8100")
    away = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={tmp_path}/none"}
    assert "out of reach" in ebbing.error("key", "keep", "keychain", env=away)

    ebbing("key", "keep", "keychain")

    (secret,) = held()
    assert not files_showing(home, secret.decode())
    assert "keychain" in ebbing.error("export", env=away)
    assert "only with this machine's keychain" in ebbing("backup")
    ebbing("key", "keep", "file", "--home", shutil.copytree(home, tmp_path / "copy"))
    assert held() == [secret]
    ebbing("key", "rotate")
    assert len(held()) == 1
    assert held() != [secret]
    assert ebbing.texts() == ["Staging uses port 8100"]
    ebbing("uninstall", "--purge", "--yes")
    assert held() == []
    assert not home.exists()
