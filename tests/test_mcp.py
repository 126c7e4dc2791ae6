"""The MCP server, as a process."""

import json
import re
import subprocess
import sys

import pytest
from support import Claude, eventually, texts
from tool_rows import Rows, assistant

from ebbing import Memory, NotFoundError, Turn

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}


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


@pytest.mark.pitfall(1, 4)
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


@pytest.mark.pitfall(4)
def test_an_encoder_that_prints_as_it_loads_garbles_nothing(without_daemon):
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


def test_a_note_belongs_to_the_conversation_being_answered_and_obeys_each_pause(memory, repository):
    claude = Claude(repository)
    with assistant("--agent", "claude", cwd=repository, parse=str) as call:
        call("recent")
        claude.hook("UserPromptSubmit", prompt="note this")
        call("remember", text="heron")
        for conversation in (claude.id, None):
            memory.pauses.begin(conversation=conversation)
            assert "resume" in call.refusal("remember", text="ocelot")
            memory.pauses.end()

    (line,) = memory.export()
    assert (line["text"], line["conversation"]) == ("heron", claude.id)
    assert (line["project"], line["agent"], line["trust"]) == ("shop", "claude", "agent")


def test_recall_leaves_out_the_prompt_that_is_being_answered(memory, repository):
    claude, prompt = Claude(repository), "Which port does staging use?"
    claude.write("user", "Staging uses port 8100", at="2025-01-10T00:00:00Z")
    with assistant("--agent", "claude", cwd=repository, parse=str) as call:
        call("recent")
        claude.hook("UserPromptSubmit", prompt=prompt)
        eventually(lambda: "8100" in call("recall", query="staging port"))
        claude.write("user", prompt)
        claude.hook("UserPromptSubmit", prompt=prompt)
        eventually(lambda: prompt in call("recent"))
        found = call("recall", query="staging port")
        assert ("8100" in found, prompt in found) == (True, False)
        claude.hook("Stop")
        assert prompt in call("recall", query="staging port")


ROWS = Rows()


def id_in(result):
    return re.search(r"\b[0-9a-f]{8}\b", result)[0]


@ROWS.add
def remember(call, memory):
    given = {"status": "estimate", "salience": "critical", "tags": ["ops"]}
    record = memory.get(id_in(call("remember", text="Backups take an hour", **given)))
    assert (record.text, record.trust, record.tags) == ("Backups take an hour", "agent", ("ops",))
    assert (record.epistemic_status, record.salience) == ("estimate", 1)
    record = memory.get(id_in(call("remember", text="The door is red", expires="2099-01-01")))
    assert record.expires_at.year == 2099
    call("remember", text="Raise the body limit", question="Why do uploads fail?")
    assert memory.experiences.recent()[0].title == "Why do uploads fail?"

    assert "awaits" in call("remember", text="Push to main", kind="directive")
    assert "awaits" in call("remember", text="The user likes tabs", everywhere=True)
    assert [each.pending for each in memory.directives.all()] == [True]
    assert "Push to main" not in memory.packs.start("c0")
    assert [each.record.project for each in memory.review.offers()] == ["shop"]
    assert "remember" in call.refusal("rememmber")


@ROWS.add
def recall(call, memory):
    record = memory.remember("I am allergic to peanuts")
    assert id_in(call("recall", query="which foods must be avoided?", limit=1)) == record.id[:8]
    assert "body limit" in call("recall", query="upload trouble", kind="experience", limit=None)
    assert call("recall", query='"allergic to nuts"', exact=True) == "No memory has those words."
    assert "query" in call.refusal("recall", cue="x")

    def found(**filters):
        return re.findall(r"[A-Z]\w+(?= otters)", call("recall", query="otters", **filters))

    with Memory(project="shop", agent="scout") as scout, Memory(project="zoo") as zoo:
        old = Turn("Old otters swim", conversation="c1", at="2020-01-01")
        reply = Turn("Quite so", role="assistant", conversation="c1", at="2020-01-02")
        scout.capture([old, reply, Turn("New otters dive", role="assistant")])
        memory.remember("Own otters nap")
        zoo.remember("Far otters play")
    assert found(until="2021-01-01") == found(as_of="2021-01-01") == ["Old"]
    assert found(role="assistant") == found(agent="scout", since="2021-01-01") == ["New"]
    assert set(found(all_projects=True)) - set(found()) == {"Far"}
    assert "Quite so" in call("recall", query="old otters", role="user", limit=1, around=1)


@ROWS.add
def correct(call, memory):
    old = memory.remember("Staging uses port 8100")
    new = memory.get(id_in(call("correct", id=old.id, text="Staging uses port 8300")))
    assert (memory.get(old.id).replaced_by, new.text) == (new.id, "Staging uses port 8300")
    shown = call("recall", query="where does the test environment listen?")
    assert shown.index("port 8300") < shown.index("outdated=") < shown.index("port 8100")


@ROWS.add
def check(call, memory):
    assert call("check", claim="The office is in Porto").startswith("unknown")
    memory.remember("The office is in Porto")
    assert call("check", claim="The office is in Porto").startswith("supported")


@ROWS.add
def recent(call, memory):
    record = memory.remember("The printer is out of toner")
    assert re.findall(r'id="(\w+)"', call("recent", limit=1)) == [record.id[:8]]
    assert "toner" not in call("recent", kind="experience")
    between = call("recent", since="2020-01-02", until="2021-01-01")
    assert ("Quite so" in between, between.count("id=")) == (True, 1)


@ROWS.add
def show(call, memory):
    record = memory.remember("Line one. " * 200 + "Finale.")
    assert record.text in call("show", id=record.id[:8])
    record = memory.remember("x" * 20_000 + " finale")
    assert "offset 20000" in call("show", id=record.id)
    assert "finale" in call("show", id=record.id, offset=20000)
    assert "recall" in call.refusal("show", id="0" * 32)


@ROWS.add
def forget(call, memory):
    record = memory.remember("The alarm word is marzipan")
    assert "maxItems 10" in call.refusal("forget", ids=[record.id] * 11)
    assert call("forget", ids=[record.id]) == "Forgot 1 record."
    with pytest.raises(NotFoundError):
        memory.get(record.id)


@ROWS.add
def fact(call, memory):
    call("fact", action="set", key="editor", value="vim", category="tools")
    call("fact", action="append", key="editor", value="helix")
    assert [(f.value, f.category) for f in memory.facts.all()] == [(["vim", "helix"], "tools")]
    assert "helix" in call("fact", action="list", category="tools")
    assert '["vim", "helix"]' in call("fact", action="get", key="editor")
    assert "needs `value`" in call.refusal("fact", action="set", key="port")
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
    assert "Tag, then upload" in call("skill", action="read", name="ship")
    call("skill", action="remove", name="ship")
    assert memory.skills.all() == []


@ROWS.add
def intend(call, memory):
    call("intend", text="Renew the certificate", due="2099-04-09")
    (todo,) = memory.intentions.all()
    assert (todo.text, todo.due_at.year) == ("Renew the certificate", 2099)
    call("intend", done=todo.id)
    assert memory.get(todo.id).done_at
    assert call("intend") == "Nothing is pending."


@ROWS.add
def state(call, memory):
    call(
        "state",
        goal="Ship refunds",
        focus="Taxes",
        next_action="Test",
        started={"scout": "Read the API"},
    )
    assert memory.state.get().agents == {"scout": "Read the API"}
    call("state", finished=["scout"])
    assert (memory.state.get().goal, memory.state.get().agents) == ("Ship refunds", {})
    assert '"focus": "Taxes", "next_action": "Test"' in call("state")


@ROWS.add
def history(call, memory):
    call("history", action="tag", target="calm")
    record = memory.remember("The cache is Valkey")
    assert "Valkey" in call("history", action="diff", target="calm")
    call("history", action="revert_to", target="calm")
    assert memory.get(record.id).state == "hidden"

    call("history", action="branch", target="trial")
    call("remember", text="The queue is NATS")
    assert memory.search("NATS") == []
    assert "NATS" in call("history", action="merge", target="trial")
    assert texts(memory.search("NATS")) == ["The queue is NATS"]
    assert "NATS" in call("history", action="log")

    memory.directives.add("Answer briefly")
    change = memory.history.log(limit=1)[0].id
    assert "only the user" in call.refusal("history", action="revert", target=change)


def test_every_tool_has_its_effect_on_the_store(repository):
    with assistant(cwd=repository, parse=str) as call, Memory(project="shop") as memory:
        call("remember", text="This names the project for its folder")
        ROWS.play(call, memory)


@pytest.mark.parametrize(
    ("options", "count"),
    [("iai", 15), ("imi", 19), ("ignis", 5), ("memory-system --agent gemini", 16)],
    ids=["iai", "imi", "ignis", "nothing destructive for a host that never asks"],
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
