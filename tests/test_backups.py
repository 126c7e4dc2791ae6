"""Backups are sealed and checked, restore anywhere, and undo nothing that was withheld."""

import threading
from contextlib import closing
from datetime import datetime

import pytest
from support import Claude, decrypted, eventually, files_showing, texts

from ebbing import EbbingError, Memory, NotFoundError, Turn
from ebbing.client import Daemon
from ebbing.core.home import Home
from ebbing.core.sealing import Key
from ebbing.core.settings import Settings
from ebbing.engine.context import Engine
from ebbing.history import backups
from ebbing.history.backups import rotation

pytestmark = pytest.mark.usefixtures("without_daemon")
PASSPHRASE = "zażółć gęślą jaźń"


def stored(home=None):
    with Memory(home) as memory:
        return sorted(line["text"] for line in memory.export() if "text" in line)


def test_a_restore_under_an_open_program_keeps_what_it_replaces(memory, ebbing, tmp_path):
    memory.remember("The quartzlatch key is in the drawer")
    made = ebbing.json("backup", file := tmp_path / "out" / ".." / "mine.backup")
    later = memory.remember("The heron nests by the weir")
    assert (made["records"], made["opens_with"]) == (1, ["key"])
    assert not files_showing(tmp_path, "quartzlatch")
    assert [path.name for path in tmp_path.glob("*mine*")] == ["mine.backup"]

    assert "Nothing was changed" in ebbing.error("restore", file, stdin="n\n")
    restored = ebbing.json("restore", file, "--yes")

    assert texts(memory.recall("heron").hits) == ["The quartzlatch key is in the drawer"]
    with pytest.raises(NotFoundError):
        memory.get(later.id)
    memory.remember("Written after the restore")
    assert stored() == ["The quartzlatch key is in the drawer", "Written after the restore"]
    ebbing("restore", restored["kept_in"], "--yes")
    assert memory.recall("heron").hits[0].id == later.id


@pytest.mark.usefixtures("no_model")
def test_a_backup_among_writers_holds_all_that_was_acknowledged_before_it(memory, ebbing, tmp_path):
    acknowledged, is_done = [memory.remember("Note 0").text], threading.Event()

    def write():
        while not is_done.wait(0.01):
            acknowledged.append(memory.remember(f"Note {len(acknowledged)}").text)

    (writer := threading.Thread(target=write)).start()
    eventually(lambda: len(acknowledged) > 5)
    before = set(acknowledged)
    ebbing("backup", tmp_path / "busy", "--passphrase", stdin=f"{PASSPHRASE}\n")
    is_done.set()
    writer.join()

    assert set(stored()) == set(acknowledged)
    new = tmp_path / "new-machine"
    assert "Give its passphrase" in ebbing.error(
        "restore", tmp_path / "busy", "--home", new, stdin="x"
    )
    assert not new.exists()
    ebbing("restore", tmp_path / "busy", "--home", new, env={"EBBING_PASSPHRASE": PASSPHRASE})
    assert before <= set(stored(new)) <= set(acknowledged)


def test_a_recovery_key_restores_on_a_new_machine_with_the_settings(memory, home, ebbing, tmp_path):
    memory.remember("Staging uses port 8100")
    (home / "config.toml").write_text(f"opt_in = true\nmodel_cache = '{tmp_path}'\n")
    recovery_key = ebbing.json("key", "recovery")["recovery_key"]
    ebbing("backup", file := tmp_path / "mine")
    new = tmp_path / "new-machine"

    assert "Give its recovery key" in ebbing.error("restore", file, "--home", new)
    ebbing("restore", file, "--home", new, stdin=recovery_key.lower().replace("-", " "))

    with Memory(new) as restored:
        assert restored.stats().awaiting_vectors == 0
        assert texts(restored.recall("where does the test server listen?").hits) == stored(new)
    assert (new / "config.toml").read_text() == "opt_in = true\n"
    assert (new / "ebbing.key").read_text() != (home / "ebbing.key").read_text()
    (new / "ebbing.key").unlink()
    ebbing("key", "recover", "--home", new, stdin=recovery_key)
    assert stored(new) == ["Staging uses port 8100"]


@pytest.mark.usefixtures("no_model")
@pytest.mark.parametrize("ruin", ["garbage", "no store", "no key"])
def test_a_restore_works_over_a_ruined_home(ruin, home, ebbing, tmp_path):
    with Memory() as memory:
        memory.remember("Staging uses port 8100")
    ebbing("backup", file := tmp_path / "mine")
    key, store = (home / "ebbing.key").read_text(), home / "ebbing.db"
    if ruin == "garbage":
        store.write_bytes(b"garbage" * 9_000)
    else:
        (store if ruin == "no store" else home / "ebbing.key").unlink()
    ruined = store.exists() and store.read_bytes()
    for command in (("recall", "staging"), ("status",)):
        assert {"no store": "ebbing restore"}.get(ruin, "key") in ebbing.error(*command)

    kept_in = ebbing.json("restore", file, "--yes", stdin=key)["kept_in"]

    assert stored() == ["Staging uses port 8100"]
    assert (bool(kept_in) and (home / kept_in / "ebbing.db").read_bytes()) == ruined


@pytest.mark.usefixtures("no_model")
def test_a_recovery_key_also_opens_the_store_that_a_restore_replaces(home, ebbing):
    with Memory() as memory:
        secret = memory.remember("The alarm word is marzipan")
        recovery_key = ebbing.json("key", "recovery")["recovery_key"]
        ebbing("backup")
        ebbing("key", "rotate")
        memory.forget(secret.id)
        memory.remember("Said later")
    (home / "ebbing.key").unlink()

    restored = ebbing.json("restore", "--yes", stdin=recovery_key)

    assert (stored(), restored["still_forgotten"], restored["has_new_key"]) == ([], 1, True)
    ebbing("restore", restored["kept_in"], "--yes")
    assert stored() == ["Said later"]


@pytest.mark.usefixtures("no_model")
def test_a_store_set_aside_unread_opens_with_the_recovery_key(home, ebbing, tmp_path):
    Memory().remember("Before")
    ebbing("backup", file := tmp_path / "mine", "--passphrase", stdin=PASSPHRASE)
    recovery_key = ebbing.json("key", "recovery")["recovery_key"]
    ebbing("key", "rotate")
    Memory().remember("Said later")
    (home / "ebbing.key").unlink()
    kept_in = ebbing.json("restore", file, "--yes", stdin=PASSPHRASE)["kept_in"]

    assert "Give its recovery key" in ebbing.error("restore", kept_in, "--yes")
    ebbing("restore", kept_in, "--yes", stdin=recovery_key)

    assert stored() == ["Before", "Said later"]


@pytest.mark.usefixtures("no_model")
def test_a_backup_or_a_folder_in_the_wrong_place_is_called_what_it_is(home, ebbing, tmp_path):
    Memory().remember("Staging uses port 8100")
    assert "ebbing restore" in ebbing.error("import", ebbing.json("backup")["file"])
    assert "is a folder" in ebbing.error("backup", tmp_path)
    (home / "config.toml").write_text("[broken")
    assert "Pass --yes" in ebbing.run("doctor", "--fix").stdout
    ebbing.run("doctor", "--fix", "--yes")

    assert "only config.toml" in " ".join(ebbing("backup", "--list").split())
    assert "holds no store" in ebbing.error("restore", *(home / "replaced").iterdir())


@pytest.mark.usefixtures("no_model")
def test_a_restore_undoes_no_forgetting_pause_exclusion_or_revocation(memory, ebbing, tmp_path):
    secret = memory.remember("The alarm word is marzipan")
    memory.tokens.create("leaked")
    memory.sync.add(tmp_path / "left")
    file = ebbing.json("backup")["file"]
    memory.tokens.revoke("leaked")
    memory.sync.leave(tmp_path / "left")
    memory.pauses.begin()
    said = Turn(text="ocelot", role="user", conversation="c", key="1", at=datetime.now())
    assert "backup --drop-older" in ebbing("forget", secret.id)
    memory.pauses.end()
    with Memory(project="private") as private:
        private.projects.exclude()

        assert ebbing.json("restore", "--yes")["still_forgotten"] == 1

        assert private.capture([Turn(text="lynx", role="user")])[0].state == "excluded"
    assert memory.capture([said])[0].state == "paused"
    assert memory.tokens.all() == memory.sync.folders() == []
    assert b"marzipan" not in decrypted(memory)

    ebbing("restore", file, "--yes", "--with-forgotten")
    assert memory.get(secret.id).text == "The alarm word is marzipan"
    fresh = ebbing.json("backup", "--drop-older")["file"]
    assert ebbing.json("backup", "--list")["files"] == [fresh]


@pytest.mark.usefixtures("no_model")
def test_a_damaged_or_foreign_file_is_refused_and_changes_nothing(memory, home, ebbing, tmp_path):
    memory.remember("Staging uses port 8100")
    ebbing("backup", file := tmp_path / "mine")
    whole = file.read_bytes()
    for place in (*range(0, 400, 7), *range(400, len(whole), 9_973), len(whole) - 1):
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for content in (flipped, whole[:place], whole + whole[: place + 1]):
            file.write_bytes(content)
            with pytest.raises(EbbingError, match=r"damaged|not a backup"):
                backups.verify(Home(home), file)

    assert "damaged" in ebbing.error("restore", file, "--yes")
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "ebbing import" in ebbing.error("restore", notes, "--yes")
    for target in (notes, home / "ebbing.db", home / "ebbing.key"):
        assert "overwritten" in ebbing.error("backup", target)
    assert notes.read_text() == "mine"
    assert stored() == ["Staging uses port 8100"]
    assert not (home / "replaced").exists()


@pytest.mark.usefixtures("no_model")
def test_a_damaged_store_pushes_no_sound_backup_out(home, ebbing):
    with Memory() as memory:
        memory.capture([Turn(text=f"Note {number}", role="user") for number in range(200)])
    sound = ebbing.json("backup")["file"]
    content = bytearray((home / "ebbing.db").read_bytes())
    content[-2_000] ^= 1
    (home / "ebbing.db").write_bytes(content)

    assert "ebbing doctor" in ebbing.error("backup", env={"EBBING_BACKUPS_KEPT": "1"})

    assert [str(path) for path in (home / "backups").iterdir()] == [sound]


@pytest.mark.usefixtures("no_model")
@pytest.mark.parametrize("lost", [1, 2_000])
def test_a_store_that_ends_within_a_page_is_neither_restored_nor_backed_up(
    home, ebbing, tmp_path, lost
):
    with Memory() as memory:
        memory.remember(text := "The heron nests by the weir. " * 1_000)
    cut = (home / "ebbing.db").read_bytes()[:-lost]

    (copy := tmp_path / "cut.db").write_bytes(cut)
    assert "damaged" in ebbing.error("restore", copy, "--yes")
    assert [each.strip() for each in stored()] == [text.strip()]

    (home / "ebbing.db").write_bytes(cut)
    assert "damaged" in ebbing.error("backup")


@pytest.mark.usefixtures("no_model")
def test_the_daemon_backs_up_when_something_is_new_and_keeps_the_latest(
    home, tmp_path, monkeypatch
):
    (disk := tmp_path / "disk").mkdir()
    in_force = Settings(backup_folder=str(disk), backup_every=0.0001)
    for name, value in {"EVERY": "0.0001", "FOLDER": str(disk)}.items():
        monkeypatch.setenv(f"EBBING_BACKUP_{name}", value)
    monkeypatch.setenv("EBBING_BACKUPS_KEPT", "2")

    def numbers():
        return [int(path.name.split("-")[1]) for path in backups.automatic(Home(home), in_force)]

    Claude(tmp_path).start()
    with Memory() as memory:
        for expected in ([1], [1, 2], [2, 3]):
            memory.remember(f"Note {expected}")
            eventually(lambda expected=expected: numbers() == expected)
    with closing(Engine(Home(home))) as engine:
        assert not rotation.is_due(engine, Settings(backup_folder=str(disk), backup_every=1e-9))
        Memory().remember("One more")
        assert not rotation.is_due(engine, Settings(backup_folder=str(disk), backup_every=0))
    assert not (home / "backups").exists()
    Daemon(Home(home)).stop()
    assert len(backups.automatic(Home(home.rename(tmp_path / "moved")), in_force)) == 2


@pytest.mark.usefixtures("no_model")
def test_after_a_restore_the_recovery_key_leads_to_the_key_in_use(home, ebbing, tmp_path):
    Memory().remember("Staging uses port 8100")
    recovery_key = ebbing.json("key", "recovery")["recovery_key"]
    ebbing("backup", file := tmp_path / "mine")
    earlier_key = (home / "ebbing.key").read_text()
    ebbing("key", "rotate")
    (home / "ebbing.key").write_text(earlier_key)

    assert "forget it again" in ebbing("restore", file, "--yes")

    (home / "ebbing.key").unlink()
    ebbing("key", "recover", stdin=recovery_key)
    assert stored() == ["Staging uses port 8100"]


@pytest.mark.usefixtures("no_model")
def test_a_sync_that_began_after_the_backup_goes_on_and_fills_the_gap(memory, ebbing, tmp_path):
    memory.remember("Before")
    ebbing("backup")
    memory.sync.add(tmp_path / "carried")
    memory.remember("After")
    memory.sync.run()

    assert ebbing.json("restore", "--yes")["sync_folders"] == [str(tmp_path / "carried")]

    assert stored() == ["Before"]
    memory.sync.run()
    assert stored() == ["After", "Before"]


def test_a_store_in_postgresql_is_left_to_its_own_tools(ebbing, tmp_path, closed_port):
    node = {"EBBING_STORE": f"postgresql://127.0.0.1:{closed_port}/ebbing"}
    assert "pg_dump" in ebbing.error("backup", tmp_path / "mine", env=node)
    assert "pg_restore" in ebbing.error("restore", tmp_path / "mine", env=node)
    Key.of(Home.locate())
    assert "PostgreSQL" in ebbing.error("key", "rotate", env=node)
