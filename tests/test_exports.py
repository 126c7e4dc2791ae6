"""The export archives of ChatGPT and Claude.ai."""

import io
import json
import zipfile

import pytest


def node(parent, role, *parts, **more):
    message = {"author": {"role": role}, "create_time": 1.7e9, "content": {"parts": list(parts)}}
    return {"parent": parent, "message": message | more}


CHATGPT = {
    "id": "c1",
    "current_node": "reply",
    "mapping": {
        "root": {"parent": None, "message": None},
        "hidden": node(
            "root", "user", "x", metadata={"is_visually_hidden_from_conversation": True}
        ),
        "edited": node("hidden", "user", "An abandoned wording"),
        "asked": node("hidden", "user", {"asset_pointer": "file"}, "My café opens at nine"),
        "call": node("asked", "assistant", "print(9)", recipient="python"),
        "reply": node("call", "assistant", "Noted.", create_time=None),
    },
}
CLAUDE = {
    "uuid": "c2",
    "created_at": "2023-11-14T22:13:20Z",
    "chat_messages": [
        {"uuid": "1", "sender": "human", "text": "My café opens at nine", "content": []},
        {
            "uuid": "2",
            "sender": "assistant",
            "text": "hmm Noted.",
            "content": [
                {"type": "thinking", "thinking": "hmm"},
                {"type": "text", "text": "Noted."},
            ],
        },
    ],
}


def zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("user.json", "{}")
        archive.writestr(name, content)
    return packed.getvalue()


FORMS = {
    "archive": lambda text: zipped("export/conversations.json", text),
    "nested": lambda text: zipped("conversations-000.zip", zipped("conversations-000.json", text)),
    "unpacked": str.encode,
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("agent", "chat"), [("chatgpt", CHATGPT), ("claude.ai", CLAUDE)])
def test_what_was_said_comes_in_once_with_its_time(ebbing, tmp_path, agent, chat, form):
    for name, added in (("first", 2), ("second", 0)):
        (tmp_path / name).write_bytes(FORMS[form](json.dumps([chat], indent=1, ensure_ascii=False)))
        assert ebbing.json("import", tmp_path / name)["added"] == added
    assert [(x["role"], x["text"], x["agent"], x["at"][:7]) for x in ebbing.export()] == [
        ("user", "My café opens at nine", agent, "2023-11"),
        ("assistant", "Noted.", agent, "2023-11"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped("conversations.json", json.dumps([CLAUDE]))[:-30], "damaged"),
        (json.dumps([CLAUDE, CLAUDE]).encode()[:-30], "damaged"),
        (zipped("conversations.json", " " * 30_000_000), "enormous"),
        (zipped("holiday.txt", "sunny"), "ingest"),
    ],
    ids=["archive", "json", "bomb", "other"],
)
def test_a_refusal_names_its_cause(ebbing, tmp_path, content, cause):
    (tmp_path / "export.zip").write_bytes(content)
    assert cause in ebbing.error("import", tmp_path / "export.zip")
