"""One contract for every VectorIndex, and the same recall from each as from the scan in RAM.

Qdrant runs in its client's local mode, unless QDRANT_URL names a server that may be written to.
"""

import os
import random
from itertools import product

import numpy as np
import pytest
from postgres import PASSWORD, sql
from support import texts

from ebbing import Memory, Turn
from ebbing.core.settings import Settings
from ebbing.engine.opening import open_vector_index
from ebbing.store.nearest.protocol import Filter, Point, Space

QDRANT_URL = os.environ.get("QDRANT_URL")
VECTORS = np.random.default_rng(0).normal(size=(300, 16)).astype(np.float32)
THINGS = ["parcel", "invoice", "backup", "ticket", "report", "badge", "locker", "printer"]
FILLER = [
    f"The {thing} number {number} was {done}"
    for thing, done, number in product(THINGS, ("checked", "sent", "lost", "filed"), range(25))
]
OTTER = "Sea otters hold hands while they sleep"


def setting(kind, request, tmp_path):
    if kind == "pgvector":
        return request.getfixturevalue("postgres").create()
    return "" if kind == "ram" else f"qdrant:{QDRANT_URL or tmp_path / 'qdrant'}"


@pytest.fixture(params=["pgvector", "qdrant"])
def index(request, tmp_path):
    opened = open_vector_index(Settings(vector_index=setting(request.param, request, tmp_path)))
    yield opened
    opened.close()


def filled(index):
    space = Space(random.getrandbits(50), 16)
    points = (Point(n + 1, vector, n, [n % 3, 10 + n % 5]) for n, vector in enumerate(VECTORS))
    index.upsert(space, points)
    index.note(space, {"vector": 300})
    return space


def nearest(passing):
    cosines = VECTORS @ VECTORS[0] / np.linalg.norm(VECTORS, axis=1)
    return [int(n) + 1 for n in np.argsort(-cosines) if passing(n)][:5]


def test_the_nearest_come_first_and_filters_apply_before_the_cut(index):
    space = filled(index)
    for among, passing in (
        (Filter(), lambda n: True),
        (Filter([[1]]), lambda n: n % 3 == 1),
        (Filter([[1, 2], [14]]), lambda n: n % 3 and n % 5 == 4),
        (Filter([[2]], 200, 209), lambda n: n % 3 == 2 and 200 <= n <= 209),
        (Filter([[7]]), lambda n: False),
    ):
        assert index.search(space, VECTORS[0], among, 5) == nearest(passing)


def test_points_are_replaced_removed_and_cleared_within_their_own_space(index):
    space, other = filled(index), filled(index)
    index.upsert(space, [Point(1, -VECTORS[0], 0, [0])])
    index.remove(space, [gone := nearest(lambda n: n)[0], 9_999])
    assert index.search(space, VECTORS[0], Filter(), 5) == nearest(lambda n: n not in (0, gone - 1))
    assert index.state(space) == {"vector": 300}

    index.clear(space.owner)

    assert (index.state(space), index.search(space, VECTORS[0], Filter(), 5)) == ({}, [])
    assert index.state(other._replace(width=8)) == {}
    assert index.search(other, VECTORS[0], Filter(), 5) == nearest(lambda n: True)


def stock(memory):
    memory.capture([Turn(text, role="assistant", at="2025-03-01") for text in FILLER])
    return memory.remember(OTTER, at="2025-02-01", tags=["animals"])


def parts_in(memory):
    """All that the index itself has of this user."""
    keeper = memory._context().keeper
    space, vector = Space(keeper._owner, 384), np.ones(384, np.float32)
    return keeper._index.search(space, vector, Filter(), 1_000)


@pytest.mark.parametrize("kind", ["ram", "pgvector", "qdrant"])
def test_recall_by_meaning_with_filters_moves_and_forgetting(kind, request, tmp_path, monkeypatch):
    monkeypatch.setenv("EBBING_VECTOR_INDEX", setting(kind, request, tmp_path))
    cue = "which marine mammal naps in pairs?"
    with Memory(project="office") as memory:
        otter = stock(memory)
        assert memory.recall(cue).hits[0].id == otter.id  # before the index has it
        for _ in range(5):
            result = memory.recall(cue)
        assert (result.hits[0].id, result.degraded) == (otter.id, None)
        assert memory.recall(cue, tags=["animals"]).hits[0].id == otter.id
        for filters in ({"role": "assistant"}, {"since": "2025-02-15"}):
            hits = memory.recall(cue, **filters).hits
            assert (len(hits), OTTER in texts(hits)) == (10, False)
        assert OTTER in memory.pack("Write a poem on how sea otters sleep")
        memory.move(otter.id, to=None)
        assert memory.recall(cue).hits[0].id == otter.id

        if kind != "ram":
            assert len(parts_in(memory)) == len(FILLER) + 1
            keeper = memory._context().keeper  # it is the index that is asked:
            keeper._index.remove(Space(keeper._owner, 384), [len(FILLER) + 1])
            assert OTTER not in texts(memory.recall(cue).hits)
            keeper.clear()  # one that is lost is noticed
            assert memory.recall(cue).hits[0].id == otter.id
            assert memory.sleep().failed == ()
        memory.forget(otter.id)
        assert OTTER not in texts(memory.recall(cue).hits)
        assert kind == "ram" or len(parts_in(memory)) == len(FILLER)


def test_pgvector_beside_the_store_holds_no_text_and_is_rebuilt_on_demand(
    hosted, ebbing, monkeypatch, without_daemon
):
    assert "Set `vector_index`" in ebbing.error("store", "reindex")
    monkeypatch.setenv("EBBING_VECTOR_INDEX", "pgvector")
    for user in ("ana", "ben"):
        with Memory(user=user, project="otters") as memory:
            memory.capture([Turn(OTTER, speaker="otter", conversation="otter")])
            memory.recall("otters")
    assert "otter" not in str(sql(hosted, "SELECT v::text FROM ebbing_vectors_384 v"))
    sql(hosted, "DELETE FROM ebbing_vectors_384")

    assert ebbing.json("store", "reindex") == {"vectors": 2}

    assert sql(hosted, "SELECT count(DISTINCT owner) FROM ebbing_vectors_384") == [(2,)]
    assert sql(hosted, "SELECT 1 FROM pg_indexes WHERE indexdef LIKE '%hnsw%'")


@pytest.mark.parametrize(
    "place", [f"postgresql://me:{PASSWORD}@127.0.0.1:", "qdrant:http://127.0.0.1:"]
)
def test_an_index_that_is_down_fails_no_request(
    place, closed_port, ebbing, monkeypatch, without_daemon
):
    monkeypatch.setenv("EBBING_VECTOR_INDEX", f"{place}{closed_port}")
    with Memory() as memory:
        otter = stock(memory)
        assert memory.recall("which marine mammal naps in pairs?").hits[0].id == otter.id
        assert memory.forget(otter.id).count == 1
    (problem,) = ebbing.json("status")["problems"]
    assert ("can't be reached" in problem, PASSWORD in problem) == (True, False)
