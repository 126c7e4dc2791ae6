"""Hermes: its YAML settings, the messages that it writes itself, and those that it copies."""

import json
import sqlite3
import time
from uuid import uuid4

import pytest
from acted_hosts import fire
from ruamel.yaml import YAML

from ebbing.sources.hosts import HOSTS

CONFIGS = {
    "commented": "model: x\nmcp_servers:\n  # github:\n  #   command: npx\n\n# Memory\nmemory: 1\n",
    "four spaces": "# Hermes config\n---\nbase: null\nhooks:\n    other:\n        - command: a\n",
    "another hook": "hooks:\n  pre_llm_call:\n  - command: other  # theirs\n\n# B\nbell: 'off'\n",
    "empty": "hooks: {}  # none\nmcp_servers: null  # yet\nmodel: x\n",
    "empty list": "hooks:\n  pre_llm_call: []\n  post_llm_call: ~\n",
    "ended": "model: x\n...\n",
    "flow": "# c\n{model: x, hooks: null}\n",
    "only comments": "# nothing\n# yet\n",
    "windows": "\ufeffmcp_servers:\r\n  own:\r\n    note: |\r\n      é\r\n\r\nmodel: x\r\n",
    "merged": "base: &base\n  other: [{command: a}]\nhooks:\n  <<: *base\n",
}


@pytest.fixture
def config(user_folder):
    (user_folder / ".hermes").mkdir()
    return user_folder / ".hermes/config.yaml"


@pytest.mark.parametrize("name", CONFIGS)
def test_only_our_entries_come_and_go_even_if_the_file_changes_between(ebbing, config, name):
    config.write_bytes(own := CONFIGS[name].encode())

    ebbing("setup", "hermes", "--yes")

    wired = config.read_bytes()
    parsed = YAML(typ="safe").load(wired.decode())
    assert "hook.py" in parsed["hooks"]["pre_llm_call"][-1]["command"]
    assert "mcp" in parsed["mcp_servers"]["ebbing"]["args"]
    rest = iter(wired.replace(b"null", b""))
    assert all(byte in rest for byte in own.replace(b" null", b"").replace(b" ~", b""))
    config.write_bytes(wired + b"# later\n")
    ebbing("uninstall")
    assert config.read_bytes() == own + b"# later\n"


def test_our_entries_go_after_hermes_has_written_the_file_anew(ebbing, config):
    config.write_text("model: x\nmcp_servers: {}")
    ebbing("setup", "hermes", "--yes")
    yaml = YAML(typ="safe")
    yaml.default_flow_style = False
    yaml.dump(yaml.load(config), config)
    assert ebbing.json("setup", "hermes")["changed"] == {"hermes": []}
    ebbing("uninstall")
    assert config.read_text() == "mcp_servers: {}\nmodel: x\n"


def test_hooks_that_another_key_shares_are_left_alone(ebbing, config):
    config.write_text(own := "hooks: &both\n  other: []\nspare: *both\n")
    assert "alias" in ebbing.error("setup", "hermes", "--yes")
    assert config.read_text() == own


class Session:
    """A session that fires hooks and keeps its rows as Hermes does."""

    def __init__(self, database, folder, source="cli", parent=None):
        self.id, self.history = str(uuid4()), []
        self.database, self.folder, self.source = database, folder, source
        about = (None, parent, json.dumps({"_branched_from": parent}))
        about = about if parent else (str(folder), None, None)
        database.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?)", (self.id, source, *about))

    def write(self, role, content, at=None):
        self.history.append({"role": role, "content": content})
        self.database.execute(
            "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)",
            (self.id, role, content, at or time.time()),
        )

    def ask(self, prompt, reply):
        extra = {"user_message": prompt, "platform": self.source, "turn_id": str(uuid4())}
        for event, role, text in (("pre", "user", prompt), ("post", "assistant", reply)):
            self.write(role, text)
            extra |= {"conversation_history": self.history}
            extra |= {"assistant_response": reply} if event == "post" else {}
            payload = {"hook_event_name": f"{event}_llm_call", "session_id": self.id}
            payload |= {"cwd": str(self.folder), "extra": extra}
            fire(HOSTS["hermes"], self.folder, payload, shell=False)

    def compact(self, head, tail):
        summary = {"role": "user", "content": "[CONTEXT COMPACTION] A summary"}
        kept, self.history = [*self.history[:head], summary, *self.history[-tail:]], []
        self.database.execute("UPDATE messages SET compacted = 1 WHERE session_id = ?", (self.id,))
        now = time.time()
        for number, message in enumerate(kept):
            self.write(**message, at=now + number / 1e6)

    def branch(self):
        child = Session(self.database, self.folder, parent=self.id)
        for message in self.history:
            child.write(**message)
        return child


@pytest.fixture
def database(ebbing, config):
    ebbing("setup", "hermes", "--yes")
    ebbing("daemon", "start")
    opened = sqlite3.connect(config.with_name("state.db"), isolation_level=None)
    opened.executescript(
        """CREATE TABLE sessions (id, source, cwd, parent_session_id, model_config);
        CREATE TABLE messages (
            id INTEGER PRIMARY KEY, session_id, role, content, timestamp, compacted DEFAULT 0)"""
    )
    yield opened
    opened.close()


def test_compaction_brings_back_no_paused_turn_and_doubles_none(ebbing, database, repository):
    session = Session(database, repository)
    session.ask("first", "one")
    session.ask("yes", "two")
    ebbing("pause")
    session.ask("secret", "hush")
    ebbing("resume")
    session.compact(head=2, tail=2)
    session.ask("yes", "three")
    session.compact(head=2, tail=4)
    said = ["first", "one", "yes", "two", "yes", "three"]
    assert ebbing.texts() == said

    ebbing("import")

    assert ebbing.texts() == said


@pytest.mark.parametrize("is_parent_deleted", [False, True])
def test_a_branch_brings_back_no_forgotten_turn(ebbing, database, repository, is_parent_deleted):
    session = Session(database, repository)
    session.ask("yes", "secret")
    branch = session.branch()
    time.sleep(2.1)  # as long as a person needs
    branch.ask("yes", "kept")
    branch.branch().write("user", "unheard", time.time() + 5)
    ebbing("forget", "--conversation", session.id, "--yes")
    if is_parent_deleted:
        database.execute("DELETE FROM messages WHERE session_id = ?", (session.id,))
        database.execute("DELETE FROM sessions WHERE id = ?", (session.id,))
        database.execute("UPDATE sessions SET parent_session_id = NULL")
        database.execute("UPDATE sessions SET cwd = ? WHERE id = ?", (str(repository), branch.id))

    ebbing("import")

    found = [(line["text"], line["project"]) for line in ebbing.export()]
    assert found == [("yes", "shop"), ("kept", "shop"), ("unheard", "shop")]


def test_what_hermes_writes_itself_is_not_the_users(ebbing, database, repository, tmp_path):
    session, skill = Session(database, repository), "[IMPORTANT: The user has invoked the "
    Session(database, repository, "cron").ask("Check the feed", "[SILENT]")
    session.ask("[IMPORTANT: Background process p1 completed.\nOutput: NOISE]", "NOISE")
    session.ask("Review the conversation above and update two things:\n\n**Memory**: x", "NOISE")
    session.ask(asked := "Review the conversation above and list our decisions.", "Kafka.")
    session.ask(f'{skill}"a" skill.]\nNOISE\nalongside the skill invocation: tidy up', "Tidy.")
    session.ask(
        f'{skill}"b" skill bundle, x]\nUser instruction: ship\n\n[Loaded as part of b]', "Sent."
    )
    session.ask(f'{skill}"c" skill.]\nNOISE', "Ran.")
    session.ask("[System note: NOISE]\n\ngo on", "Going.")
    for aside in ("[System: Your previous response was truncated", "[PRIOR CONTEXT x]"):
        session.write("user", aside)
    session.write("user", "[Your active task list was preserved]\n- NOISE")
    said = [asked, "Kafka.", "tidy up", "Tidy.", "ship", "Sent.", "Ran.", "go on", "Going."]
    assert ebbing.texts() == said
    session.write("assistant", "Gone.")

    for home in ((), ("--home", tmp_path / "fresh")):
        ebbing("import", *home)
        assert ebbing.texts(*home) == [*said, "Gone."]
