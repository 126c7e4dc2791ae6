"""`ebbing store move`, to a real PostgreSQL and back."""

import pytest
from postgres import PASSWORD, sql
from support import BAKING, CYCLING, decrypted

from ebbing import Memory, StoreError, Turn

USERS = {"default": BAKING, "ana": CYCLING}


def stock(user, notes):
    with Memory(user=user, project="shop") as memory:
        old = memory.remember("Staging uses port 8100", pin=True)
        memory.correct(old.id, "Staging uses port 8300")
        for text in (*notes, "The deploy failed because the cache was cold"):
            memory.remember(text)
        memory.forget(memory.capture([Turn("A slip", key="slip")])[0].id)
        memory.remember("Reverted")
        memory.history.revert(memory.history.log()[0].id)
        memory.history.branch("trial")
        memory.pauses.begin(conversation="private")
        memory.tokens.create(user)
        memory.sleep()


def everything(user):
    with Memory(user=user, project="shop") as memory:
        found = memory.recall("why did the deploy fail?", now="2040-01-01")
        return (
            *(list(memory.export()), memory.history.log(), memory.history.branches()),
            *(memory.topics.all(), memory.graph.topology(), memory.pauses.current()),
            *(memory.tokens.all(), memory.sync.folders()),
            *([(hit.id, hit.score) for hit in found.hits], found.degraded),
            memory.capture([Turn("A slip", key="slip")])[0].state,
        )


def test_a_store_moves_there_and_back_with_nothing_lost(postgres, ebbing, tmp_path, home):
    for user, notes in USERS.items():
        stock(user, notes)
    ebbing("sync", tmp_path / "carried")
    before, url = [everything(user) for user in USERS], postgres.create()
    assert "Nothing was changed" in ebbing.error("store", "move", url)

    with Memory() as left_open:
        said = ebbing("store", "move", url, "--yes")
        with pytest.raises(StoreError, match="moved to PostgreSQL"):
            left_open.remember("Too late")
        assert b"sourdough" not in decrypted(left_open)

    assert ("of 2 users" in said, PASSWORD in said) == (True, False)
    assert [everything(user) for user in USERS] == before
    for user in USERS:  # both now count their rows from the same place
        with Memory(user=user, project="shop") as memory:
            memory.remember(f"The build of {user} broke because the disk was full")
            assert memory.sleep().beliefs == 1
    before = [everything(user) for user in USERS]

    with Memory() as left_open:
        ebbing("store", "move", "embedded", "--yes")
        assert not (home / "cache").exists()
        with pytest.raises(StoreError, match="moved out"):
            left_open.remember("Too late")

    assert [everything(user) for user in USERS] == before
    assert sql(url, "SELECT * FROM ebbing_entries") == []
    for user in USERS:
        with Memory(user=user, project="shop") as memory:
            memory.remember("The fridge is warm because its door was open")
            assert memory.sleep().beliefs == 1
    assert (
        ebbing.json("store", "move", "postgres", "--yes", env={"EBBING_STORE": url})["users"] == 2
    )


def test_a_move_that_can_not_be_made_changes_nothing(postgres, ebbing, closed_port, tmp_path, home):
    ebbing("remember", "The kettle is copper")
    taken = {"EBBING_STORE": postgres.create(), "EBBING_STORE_KEY_FILE": str(home / "ebbing.key")}
    ebbing("remember", "Another store", "--home", tmp_path / "other", env=taken)
    for to, env, cure in (
        (f"postgresql://127.0.0.1:{closed_port}/x", {}, "Start it"),
        (taken["EBBING_STORE"], {}, "holds a store already"),
        ("embedded", taken, "holds a store already"),
        ("embedded", {}, "embedded already"),
        ("postgres", {}, "Give its URL"),
        ("elsewhere", {}, "postgresql:// URL"),
    ):
        assert cure in ebbing.error("store", "move", to, "--yes", env=env)
    assert ebbing.texts() == ["The kettle is copper"]
    assert ebbing.texts("--home", tmp_path / "other", env=taken) == ["Another store"]
