"""The MCP server, as a process."""

import asyncio
import json
import os
import re
import subprocess
import sys

import pytest
from mcp import StdioServerParameters
from mcp.client.client import Client
from support import Claude, texts
from tool_rows import Rows, assistant

from ebbing import Memory, NotFoundError

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}


@pytest.fixture
def converse(repository):
    def run(script):
        async def main():
            server = StdioServerParameters(
                command=sys.executable,
                args=["-m", "ebbing", "mcp", "--agent", "claude"],
                env=dict(os.environ),
                cwd=repository,
            )
            async with Client(server) as client:

                async def call(name, /, fails=False, **arguments):
                    result = await client.call_tool(name, arguments)
                    assert result.is_error == fails, result
                    return result.content[0].text

                await script(call)

        asyncio.run(main())

    return run


def test_the_tools_remember_recall_correct_show_and_forget(converse, ebbing):
    async def script(call):
        old = re.search(r"\b[0-9a-f]{8}\b", await call("remember", text="Staging uses port 8100"))[
            0
        ]
        await call("correct", id=old, text="Staging uses port 8300")
        recalled = await call("recall", query="where does the test environment listen?", limit=None)
        assert (
            recalled.index("port 8300") < recalled.index("outdated=") < recalled.index("port 8100")
        )
        assert "port 8300" not in await call("recall", query='"port 8100"', exact=True)
        assert "port 8300" in await call("recent", limit=1)
        assert "port 8100" in await call("show", id=old)
        assert await call("forget", ids=[old]) == "Forgot 1 record."

    converse(script)
    (line,) = ebbing.export()
    assert (line["project"], line["agent"], line["trust"]) == ("shop", "claude", "agent")


def test_a_long_memory_is_shown_in_pages(converse, memory):
    record = memory.remember("word " * 5000 + "finale")

    async def script(call):
        assert "offset 20000" in await call("show", id=record.id)
        assert "finale" in await call("show", id=record.id, offset=20000)

    converse(script)


def test_mistakes_and_a_pause_come_back_as_errors_that_name_the_cure(converse, ebbing):
    async def script(call):
        assert "query" in await call("recall", fails=True, cue="x")
        assert "maxItems 10" in await call("forget", fails=True, ids=["abcd"] * 11)
        assert "recall" in await call("show", fails=True, id="abcd")
        assert "remember" in await call("rememmber", fails=True)
        ebbing("pause")
        assert "resume" in await call("remember", fails=True, text="ocelot")

    converse(script)
    assert ebbing.texts() == []


def exchange(program, *requests):
    """Send each request, wait for its reply, then close stdin. Returns every line printed."""
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, *program], text=True, **pipes) as process:
        lines = []
        for number, (method, params) in enumerate(requests):
            message = {"jsonrpc": "2.0", "method": method, "params": params}
            is_request = not method.startswith("notifications/")
            print(
                json.dumps(message | {"id": number} if is_request else message),
                file=process.stdin,
                flush=True,
            )
            lines += [process.stdout.readline()] if is_request else []
        lines += process.communicate(timeout=30)[0].splitlines()
        assert process.returncode == 0
    return [json.loads(line) for line in lines]


def test_the_greeting_needs_no_model_no_home_and_nothing_heavy(no_model, home):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['numpy', 'apsw', 'mcp']))\n"
        "from ebbing.cli import main; main()"
    )
    hello, listed = exchange(
        ["-c", program, "mcp"],
        ("initialize", HELLO),
        ("notifications/initialized", {}),
        ("tools/list", {}),
    )
    tools = listed["result"]["tools"]
    assert hello["result"]["serverInfo"]["name"] == "ebbing"
    assert [tool["name"] for tool in tools[:2]] == ["recall", "remember"]
    assert len(tools) <= 12
    assert len(json.dumps(listed)) < 6000
    assert [t["name"] for t in tools if t["annotations"].get("destructiveHint")] == ["forget"]
    assert not home.exists()


def test_the_quick_greeting_says_what_the_sdk_would():
    def greeting(*first):
        rest = ("initialize", HELLO), ("notifications/initialized", {}), ("tools/list", {})
        return [reply["result"] for reply in exchange(["-m", "ebbing", "mcp"], *first, *rest)[-2:]]

    quick, by_the_sdk = greeting(), greeting(("ping", {}))
    by_the_sdk[0]["capabilities"].pop("experimental", None)
    assert quick == by_the_sdk


def test_an_encoder_that_prints_as_it_loads_garbles_nothing(monkeypatch):
    monkeypatch.setenv("EBBING_AUTOSTART", "false")
    program = (
        "import os; from ebbing.encoders import runtime; load = runtime.open_session\n"
        "runtime.open_session = lambda *a: (os.write(1, b'noise\\n'), print('more'), load(*a))[2]\n"
        "from ebbing.cli import main; main()"
    )
    replies = exchange(
        ["-c", program, "mcp"],
        ("initialize", HELLO),
        ("notifications/initialized", {}),
        ("tools/call", {"name": "remember", "arguments": {"text": "hello"}}),
    )
    assert [reply["id"] for reply in replies] == [0, 2]
    assert not replies[1]["result"]["isError"]


def test_a_note_belongs_to_the_conversation_being_answered_and_obeys_its_pause(
    converse, ebbing, repository
):
    claude = Claude(repository)

    async def script(call):
        claude.hook("UserPromptSubmit", prompt="note this")
        await call("remember", text="heron")
        ebbing("pause", "--conversation", "last")
        await call("remember", fails=True, text="ocelot")

    converse(script)
    assert [(line["text"], line["conversation"]) for line in ebbing.export()] == [
        ("heron", claude.id)
    ]


def test_the_tools_reach_every_kind_and_the_history(converse, ebbing, repository):
    async def script(call):
        await call("remember", text="Raise the body limit", question="Why do uploads fail?")
        assert "body limit" in await call("recall", query="upload trouble", kind="experience")
        await call("fact", action="append", key="reviewers", value="Ana")
        assert '["Ana"]' in await call("fact", action="get", key="reviewers")
        assert "needs `value`" in await call("fact", fails=True, action="set", key="port")
        await call("skill", action="write", name="ship", content="Tag, then upload")
        assert "Tag, then upload" in await call("skill", action="read", name="ship")
        added = await call("intend", text="Renew the certificate", due="friday")
        await call("intend", done=re.search(r'id="(\w+)"', added)[1])
        assert await call("intend") == "Nothing is pending."
        await call("state", goal="Ship refunds")
        assert "Ship refunds" in await call("state")
        await call("history", action="branch", target="trial")
        await call("remember", text="Staging uses port 8100")
        assert ebbing.json("search", "8100", cwd=repository)["hits"] == []
        assert "port 8100" in await call("history", action="merge", target="trial")
        assert (await call("check", claim="Staging is on port 8100")).startswith("supported")
        assert "port 8100" in await call("history", action="log")

    converse(script)


def test_an_assistant_can_neither_give_a_directive_nor_reach_every_project(
    converse, ebbing, repository
):
    ebbing("directive", "add", "Answer briefly", cwd=repository)
    change = ebbing.json("log", cwd=repository)["changes"][0]["id"]

    async def script(call):
        assert "awaits" in await call("remember", text="Push to main", kind="directive")
        assert "awaits" in await call("remember", text="The user likes tabs", everywhere=True)
        assert "only the user" in await call("history", fails=True, action="revert", target=change)

    converse(script)
    waiting = ebbing.json("review", cwd=repository)
    assert (len(waiting["directives"]), len(waiting["offers"])) == (1, 1)
    assert "Push to main" not in Claude(repository).start()
    assert ebbing.json("recent")["records"] == []


ROWS = Rows()


def id_in(result):
    return re.search(r"\b[0-9a-f]{8}\b", result)[0]


@ROWS.add
def remember(call, memory):
    given = {"status": "estimate", "salience": "critical", "tags": ["ops"]}
    record = memory.get(id_in(call("remember", text="Backups take an hour", **given)))
    assert (record.text, record.trust, record.tags) == ("Backups take an hour", "agent", ("ops",))
    assert (record.epistemic_status, record.salience) == ("estimate", 1)


@ROWS.add
def recall(call, memory):
    record = memory.remember("I am allergic to peanuts")
    assert id_in(call("recall", query="which foods must be avoided?", limit=1)) == record.id[:8]


@ROWS.add
def correct(call, memory):
    old = memory.remember("Staging uses port 8100")
    new = memory.get(id_in(call("correct", id=old.id, text="Staging uses port 8300")))
    assert (memory.get(old.id).replaced_by, new.text) == (new.id, "Staging uses port 8300")


@ROWS.add
def check(call, memory):
    assert call("check", claim="The office is in Porto").startswith("unknown")
    memory.remember("The office is in Porto")
    assert call("check", claim="The office is in Porto").startswith("supported")


@ROWS.add
def recent(call, memory):
    record = memory.remember("The printer is out of toner")
    assert re.findall(r'id="(\w+)"', call("recent", limit=1)) == [record.id[:8]]


@ROWS.add
def show(call, memory):
    record = memory.remember("Line one. " * 200 + "Finale.")
    assert record.text in call("show", id=record.id[:8])


@ROWS.add
def forget(call, memory):
    record = memory.remember("The alarm word is marzipan")
    call("forget", ids=[record.id])
    with pytest.raises(NotFoundError):
        memory.get(record.id)


@ROWS.add
def fact(call, memory):
    call("fact", action="set", key="editor", value="vim", category="tools")
    call("fact", action="append", key="editor", value="helix")
    assert [(f.value, f.category) for f in memory.facts.all()] == [(["vim", "helix"], "tools")]
    assert "helix" in call("fact", action="list", category="tools")
    call("fact", action="remove", key="editor")
    assert memory.facts.all() == []
    assert "vim" in call("fact", action="history", key="editor")


@ROWS.add
def skill(call, memory):
    call("skill", action="write", name="ship", content="Tag, then upload", description="Releases")
    call("skill", action="write", name="tabs", content="Indent with tabs", pattern=True)
    assert texts(memory.skills.all()) == ["Tag, then upload"]
    assert texts(memory.patterns.all()) == ["Indent with tabs"]
    assert "Releases" in call("skill", action="list")
    call("skill", action="remove", name="ship")
    assert memory.skills.all() == []


@ROWS.add
def intend(call, memory):
    call("intend", text="Renew the certificate", due="2099-04-09")
    (todo,) = memory.intentions.all()
    assert (todo.text, todo.due_at.year) == ("Renew the certificate", 2099)
    call("intend", done=todo.id)
    assert memory.get(todo.id).done_at


@ROWS.add
def state(call, memory):
    call("state", goal="Ship refunds", started={"scout": "Read the API"})
    assert memory.state.get().agents == {"scout": "Read the API"}
    call("state", finished=["scout"])
    assert (memory.state.get().goal, memory.state.get().agents) == ("Ship refunds", {})


@ROWS.add
def history(call, memory):
    call("history", action="tag", target="calm")
    record = memory.remember("The cache is Valkey")
    assert "Valkey" in call("history", action="diff", target="calm")
    call("history", action="revert_to", target="calm")
    assert memory.get(record.id).state == "hidden"


def test_every_tool_has_its_effect_on_the_store(repository):
    with assistant(cwd=repository, parse=str) as call, Memory(project="shop") as memory:
        call("remember", text="This names the project for its folder")
        ROWS.play(call, memory)


@pytest.mark.parametrize(
    ("options", "count"),
    [("iai", 15), ("memory-system", 20), ("memory-system --agent gemini", 16)],
    ids=["iai", "memory-system", "nothing destructive for a host that never asks"],
)
def test_another_toolset_greets_without_anything_heavy(options, count, no_model, home):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['numpy', 'apsw', 'mcp']))\n"
        "from ebbing.cli import main; main()"
    )
    _, listed = exchange(
        ["-c", program, "mcp", "--toolset", *options.split()],
        ("initialize", HELLO),
        ("tools/list", {}),
    )
    assert len(listed["result"]["tools"]) == count
    assert not home.exists()
