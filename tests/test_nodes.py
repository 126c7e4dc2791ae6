"""Several nodes on one real PostgreSQL."""

import gc
import os
import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2 as httpx
import pytest
from postgres import PASSWORD, Postgres, sql
from serving import Served
from support import BAKING, Claude, decrypted, eventually, texts

from ebbing import InputError, Memory, NotFoundError, StoreError, Turn
from ebbing.api.memory import Verbs
from ebbing.compat import IMISpace
from ebbing.core.caller import Caller
from ebbing.core.home import Home
from ebbing.sleep import __main__ as idle
from ebbing.store.index import Index


@pytest.fixture
def nodes(hosted, tmp_path):
    with Memory(tmp_path / "one") as one, Memory(tmp_path / "two") as two:
        yield one, two


@pytest.fixture
def own_postgres(hosted, monkeypatch):
    """One that a test may stop."""
    with Postgres() as running:
        monkeypatch.setenv("EBBING_STORE", running.create())
        yield running


def node(tmp_path, name):
    return Served(env={"EBBING_HOME": str(tmp_path / name)})


def test_a_write_is_seen_at_once_from_another_node_and_sealed_in_postgres(nodes, hosted):
    one, two = nodes
    old = one.remember("Staging uses port 8100")
    assert two.recall("where does the test site listen?").hits[0].id == old.id
    new = two.correct(old.id, "Staging uses port 8300")
    assert texts(one.recall("staging").hits) == [new.text]
    one.history.revert(one.history.log()[0].id)
    one.history.branch("staging")
    one.tokens.create("staging")
    assert texts(two.recall("staging").hits) == [old.text]
    assert list(one.export()) == list(two.export())
    stored = sql(
        hosted, "SELECT key, body FROM ebbing_entries UNION SELECT '', name FROM ebbing_streams"
    )
    assert not [word for word in ("taging", "default") if word in str(stored)]


def test_a_nodes_home_is_known_for_ebbings_own(hosted, user_folder, home):
    with Memory() as memory:
        memory.remember("The kettle is copper")
        home.joinpath("config.toml").write_text("recall_slots = 3\n")
        copy = next(Home.locate().cache.glob("*.db"))
        for path in (user_folder, copy):
            report = memory.ingest(path)
            assert (report.added, ["own home" in e.reason for e in report.skipped]) == (0, [True])
        with pytest.raises(InputError, match="this very store"):
            memory.import_(copy)
    with IMISpace.from_sqlite(home) as space:
        assert space.home == home


def test_users_are_walled_off(hosted, tmp_path):
    with Memory(user="ana") as ana, Memory(tmp_path / "two", user="ben") as ben:
        secret = ana.remember("The quokka lives under the porch")
        ben.remember("The kettle is copper")
        assert texts(ben.recall("quokka").hits) == ["The kettle is copper"]
        with pytest.raises(NotFoundError):
            ben.get(secret.id)
        assert len(list((tmp_path / "two/cache").glob("*.used"))) == 2  # his, and that of tokens
    # Not even who may write the tables can hand one user's rows to another.
    sql(
        hosted,
        """UPDATE ebbing_entries e SET body = o.body FROM ebbing_entries o
                   WHERE o.key = e.key AND o.stream != e.stream""",
    )
    with Memory(tmp_path / "three", user="ben") as ben, pytest.raises(StoreError, match="damaged"):
        ben.recent()


def test_forget_reaches_postgres_and_the_cache_of_a_node_that_is_not_asked(nodes, hosted):
    one, two = nodes
    secret = one.remember("The quokka lives under the porch")
    two.recall("quokka")
    assert b"quokka" in decrypted(two)

    one.forget(secret.id)
    two._engine.store.sweep()  # as its daemon does each minute

    assert b"quokka" not in decrypted(one) + decrypted(two)
    kept = sql(hosted, "SELECT key FROM ebbing_entries WHERE body IS NOT NULL")
    assert not [key for (key,) in kept if key.startswith(("records", "parts", "vectors"))]
    assert two.recall("quokka").hits == []


def test_a_node_that_lost_its_disk_has_all_that_sleep_learned(hosted, tmp_path):
    with Memory(tmp_path / "one") as one:
        for text in (*BAKING, "The deploy failed because the cache was cold"):
            one.remember(text)
        one.sleep()
        before = list(one.export()), one.topics.all(), one.history.log()
    shutil.rmtree(tmp_path / "one")
    with Memory(tmp_path / "one") as one:
        assert (list(one.export()), one.topics.all(), one.history.log()) == before
        assert one.recall("bread").degraded is None
        assert one.sleep().beliefs == 0


def test_one_node_at_a_time_puts_a_user_to_sleep(nodes, tmp_path, monkeypatch):
    one, two = nodes
    monkeypatch.setattr("os.nice", lambda _: 0)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    one.remember("The deploy failed because the cache was cold")
    with one._engine.store.exclusive("sleep", "default"):
        idle.main(str(tmp_path / "two"), "sleep")
        assert two.beliefs() == []
    for _ in range(2):  # the second finds that the first one's own writes need none
        idle.main(str(tmp_path / "two"), "sleep")
    assert (len(one.beliefs()), one._engine.store.sleepers()) == (1, [])


def test_a_slow_commit_is_not_passed_over(nodes, tmp_path):
    """One transaction begins first and commits last, while another node writes and reads."""
    one, two = nodes
    note = one.remember("The kettle is copper")
    with ThreadPoolExecutor() as pool, Memory(tmp_path / "two", user="ben") as ben:
        with one._context().change("pin") as slow:
            slow.mark(note.id, "pin", True)
            ben.remember("Another user does not wait")
            assert not two.get(note.id).pinned
            later = pool.submit(two.remember, "The same user waits")
            with pytest.raises(TimeoutError):
                later.result(timeout=1)
        assert one.get(later.result().id).text == "The same user waits"
    assert two.get(note.id).pinned
    assert list(one.export()) == list(two.export())


def test_tokens_hold_and_end_on_every_node(hosted, tmp_path):
    with node(tmp_path, "one") as one, node(tmp_path, "two") as two, Memory() as owner:
        secret = owner.tokens.create("ana", user="ana").token
        assert one.post("remember", {"text": "Mine"}, secret=secret).is_success
        assert two.post("recent", secret=secret).json()[0]["text"] == "Mine"
        assert two.call("recent") == []
        assert "ebbing_store_bytes" in two.http.get("/metrics", headers=two.headers()).text
        owner.tokens.revoke("ana")
        assert [each.post("recent", secret=secret).status_code for each in (one, two)] == [401] * 2


def test_nothing_is_lost_or_doubled_when_a_node_is_killed_and_postgres_restarts(
    own_postgres, tmp_path
):
    servers = [node(tmp_path, "one"), node(tmp_path, "two")]
    acknowledged, refusals, stop = [], Counter(), threading.Event()
    token = servers[1].secret  # a key counts for one token

    def write(client):
        number = 0
        while not stop.is_set():  # what fails is sent again to the other node, with the same key
            server, text = servers[(client := client + 1) % 2], f"{threading.get_ident()} {number}"
            with suppress(httpx.HTTPError):
                headers = server.headers(token) | {"Idempotency-Key": text}
                reply = server.http.post("/v1/remember", json={"text": text}, headers=headers)
                if reply.is_success:
                    acknowledged.append(text)
                    number += 1
                else:
                    refusals[reply.status_code, reply.json()["message"]] += 1
                    stop.wait(0.05)

    def go_on():
        count = len(acknowledged) + 30
        eventually(lambda: len(acknowledged) > count, 60)

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, client) for client in range(4)]
        try:
            go_on()
            servers[0].process.kill()
            go_on()
            killed, servers[0] = servers[0], node(tmp_path, "one")
            go_on()
            own_postgres.stop()
            eventually(lambda: refusals.total() > 12)
            while_down = len(acknowledged)
            eventually(lambda: refusals.total() > 40)
            assert len(acknowledged) == while_down
            own_postgres.start()
            go_on()
        finally:
            stop.set()
    exports = [each.post("export").text for each in servers]
    for each in (*servers, killed):
        each.stop()
    with Memory(tmp_path / "new") as new:
        stored = [line["text"] for line in new.export()]
    assert [each.exception() for each in writers] == [None] * 4
    assert (sorted(stored), exports[0]) == (sorted(acknowledged), exports[1])
    ((status, message),) = refusals
    assert (status, "can't be reached. Start it" in message, PASSWORD in message) == (
        503,
        True,
        False,
    )


def test_a_frozen_postgres_is_an_error_but_a_long_wait_for_a_lock_is_not(own_postgres):
    with Memory() as memory, ThreadPoolExecutor() as pool:
        memory.remember("Before")
        with own_postgres.frozen(), pytest.raises(StoreError, match="can't be reached"):
            memory.remember("Never acknowledged")
        with memory._engine.store.journal("default").held():
            waiting = pool.submit(memory.remember, "After")
            with pytest.raises(TimeoutError):
                waiting.result(timeout=4.5)
        assert texts([waiting.result(), *memory.recent()]) == ["After", "After", "Before"]


def test_copies_are_emptied_when_long_unused_or_when_the_store_has_left(nodes, tmp_path, ebbing):
    one, two = nodes
    one.remember("The quokka lives under the porch")
    two.recent()
    for note in (tmp_path / "two/cache").glob("*.used"):
        os.utime(note, (0, 0))
    two._engine.store.sweep()
    assert b"quokka" not in decrypted(two)
    assert two.recall("quokka").hits

    ebbing("store", "move", "embedded", "--yes")
    one._engine.store.sweep()

    assert b"quokka" not in decrypted(one)


def test_a_purge_never_takes_the_only_key_and_leaves_postgres_alone(
    hosted, postgres, ebbing, tmp_path
):
    keyless = {"EBBING_STORE": postgres.create(), "EBBING_STORE_KEY_FILE": ""}
    assert "store move embedded" in ebbing.error("uninstall", "--purge", "--yes", env=keyless)
    ebbing("remember", "The kettle is copper")
    assert "PostgreSQL is as it was" in ebbing.run("uninstall", "--purge", "--yes").stderr
    assert (Home.locate().cache.exists(), ebbing.texts()) == (False, ["The kettle is copper"])


def test_a_hooks_turns_wait_in_the_spool_while_postgres_is_down(own_postgres, ebbing, repository):
    ebbing("daemon", "start")
    own_postgres.stop()
    assert "can't be reached" in ebbing.error("remember", "Never acknowledged")
    talk = Claude(repository)
    assert talk.ask("Staging uses port 8100", "Noted.") == ""
    eventually(lambda: list(Home.locate().spool.glob("*.sealed")))
    ebbing("daemon", "stop")
    talk.ask("And a daemon can start without it", "Good.")

    own_postgres.start()

    said = ["Staging uses port 8100", "Noted.", "And a daemon can start without it", "Good."]
    eventually(lambda: ebbing.texts() == said)
    eventually(lambda: not ebbing.json("status")["problems"])


def test_a_node_follows_postgres_back_to_a_backup(nodes, hosted):
    one, two = nodes
    one.remember("Before the backup")
    tables = ("ebbing_streams", "ebbing_commits", "ebbing_entries")
    sql(hosted, "".join(f"CREATE TABLE old_{each} AS TABLE {each};" for each in tables))
    one.remember("After the backup")
    one.recall("backup")
    sql(
        hosted, "".join(f"TRUNCATE {each}; INSERT INTO {each} TABLE old_{each};" for each in tables)
    )
    two.remember("After the restore")
    assert sorted(texts(one.recall("backup").hits)) == ["After the restore", "Before the backup"]


def test_a_node_holds_only_as_many_users_as_its_budget_allows(hosted, monkeypatch):
    monkeypatch.setenv("EBBING_USERS_MEMORY_MB", "1")
    gc.collect()
    others = [each for each in gc.get_objects() if type(each) is Index]
    with Memory() as memory:
        users = [Verbs(memory._engine, Caller(user=str(number))) for number in range(40)]
        for _ in range(2):
            for number, user in enumerate(users):
                user.capture([Turn(f"I am user {number}", key="k")])
                assert texts(user.recall("who am I?").hits) == [f"I am user {number}"]
        assert sum(type(each) is Index for each in gc.get_objects()) - len(others) <= 10


def test_a_change_of_model_reaches_every_user(hosted, tmp_path):
    with Memory(user="ana") as ana, Memory(tmp_path / "two") as owner:
        ana.remember("The dog sleeps in the garden")
        ana.remember("Releases are cut on Thursdays")
        model = owner.models.add_languages("de").model
        assert ana.recall("Wo schläft der Hund?").hits[0].text.startswith("The dog")
        with Memory(user="new") as new:
            new.remember("Hallo Welt")
            assert [each.models.status().model for each in (ana, new)] == [model] * 2


def test_each_mistake_is_one_line_with_its_cure_and_no_password(
    hosted, ebbing, closed_port, tmp_path, without_daemon
):
    ebbing("remember", "The kettle is copper")
    for variables, cure in (
        ({"STORE": f"postgresql://me:{PASSWORD}@127.0.0.1:{closed_port}/x"}, "Start it"),
        ({"STORE": hosted.replace(PASSWORD, f"{PASSWORD}x")}, "Check the user and the password"),
        ({"STORE": f"{hosted}x"}, "Create it"),
        ({"STORE": hosted.replace(PASSWORD, f"a@{PASSWORD}")}, "%40"),
        ({"STORE": hosted.replace(PASSWORD, f"{PASSWORD}%zz")}, "percent-encoded"),
        ({"STORE": hosted.replace("postgresql", "mysql")}, "must be like postgresql://"),
        ({"STORE_KEY_FILE": ""}, "another key. Copy `ebbing.key`"),
        ({"STORE_KEY_FILE": str(tmp_path / "none")}, "Check the path"),
    ):
        env = {f"EBBING_{name}": text for name, text in variables.items()}
        said = ebbing.error("recent", env=env)
        assert (cure in said, PASSWORD in said) == (True, False), said
    for command in (["status"], ["store"], ["config"], ["config", "set", "store", hosted]):
        assert PASSWORD not in ebbing(*command) + ebbing(*command, "--json")


def test_a_daemon_on_another_store_takes_no_write(postgres, ebbing):
    ebbing("daemon", "start")
    env = {"EBBING_STORE": postgres.create()}
    assert "daemon restart" in ebbing.error("remember", "For PostgreSQL", env=env)
    ebbing("daemon", "restart", env=env)
    ebbing("remember", "For PostgreSQL", env=env)
    assert (ebbing.texts(env=env), ebbing.texts()) == (["For PostgreSQL"], [])
