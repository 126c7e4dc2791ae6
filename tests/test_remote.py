"""`Memory` against a server, and `AsyncMemory` on either."""

import socket
from dataclasses import replace
from datetime import datetime

import anyio
import pytest

from ebbing import AccessError, AsyncMemory, InputError, Memory, NotFoundError, ServerError, Turn
from ebbing.api.table import OPERATIONS


@pytest.fixture
def remote(server):
    with Memory(url=server.url, token=server.secret, project="café", agent="builder") as opened:
        yield opened


def test_it_has_the_same_methods_and_returns_the_same_objects(remote):
    old = remote.remember("Staging uses port 8100", at=datetime(2025, 1, 1), tags={"ops"})
    new = remote.correct(old.id, "Staging uses port 8300")
    remote.capture(Turn(text, conversation="c1") for text in ("It failed because DNS was down",))
    remote.facts.set("editor", "zed")
    remote.skills.write("deploy", "Run make", description="How to ship")
    remote.intentions.add("Renew the certificate", due="2031-01-01")
    assert remote.sleep().beliefs == 1

    assert (old.project, old.agent, old.tags) == ("café", "builder", ("ops",))
    assert remote.recall("staging port").hits[0].id == new.id
    assert remote.check("Staging uses port 8100").verdict == "outdated"
    assert remote.patterns.all() == []
    with Memory(project="café", agent="builder") as local:
        assert replace(remote.get(old.id), confidence=0) == replace(local.get(old.id), confidence=0)
        assert list(remote.export()) == list(local.export())
        compared = 0
        for name, each in OPERATIONS.items():
            needs_nothing = not any(f.is_required() for f in each.arguments.model_fields.values())
            if each.needs.access == "read" and needs_nothing:
                here, there = (method(memory, name)() for memory in (local, remote))
                assert here == there, name
                compared += 1
        assert compared > 20
    assert remote.forget(new.id).count == 1


def method(memory, name):
    group, _, last = name.rpartition(".")
    return getattr(getattr(memory, group) if group else memory, last)


def test_its_errors_are_the_library_s(remote, server, tmp_path):
    with pytest.raises(NotFoundError, match="No record"):
        remote.get("abcd")
    with pytest.raises(InputError, match="`limit`"):
        remote.recall("x", limit=0)
    with pytest.raises(InputError, match="object"):
        remote.remember(object())
    with pytest.raises(AccessError, match="Only the user"):
        remote.tokens.create("another")
    with pytest.raises(InputError, match="own machine"):
        remote.ingest(tmp_path)
    with pytest.raises(AccessError, match="unknown"), Memory(url=server.url, token="x") as wrong:
        wrong.stats()
    for given in ({"url": server.url}, {"url": "localhost:1", "token": "x"}, {"token": "x"}):
        with pytest.raises(InputError):
            Memory(**given)
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        nowhere = Memory(url=f"http://127.0.0.1:{bound.getsockname()[1]}", token="x")
        with nowhere, pytest.raises(ServerError, match="ebbing serve"):
            nowhere.stats()


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_async_form(server, is_remote):
    where = {"url": server.url, "token": server.secret} if is_remote else {}

    async def use():
        async with AsyncMemory(**where) as memory:
            async with anyio.create_task_group() as tasks:
                for text in ("Herons nest in March", "Staging uses port 8100"):
                    tasks.start_soon(memory.remember, text)
            await memory.facts.set("editor", "zed")
            with pytest.raises(NotFoundError):
                await memory.facts.get("nothing")
            best = (await memory.recall("birds", limit=1)).hits[0]
            return best.text, (await memory.stats()).records, [e async for e in memory.export()]

    text, count, lines = anyio.run(use)
    assert (text, count, len(lines)) == ("Herons nest in March", 3, 3)
