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


def answered(*replies):
    return [
        {"id": str(number), "mapping": {"reply": node(None, "assistant", reply)}}
        for number, reply in enumerate(replies)
    ]


def test_half_an_emoji_is_mended_wherever_it_lies(ebbing, tmp_path):
    # The long one has escapes across the end of each piece that is read.
    whole = ("kept 😀", "a path \\ude00", "😀 " * 12_000)
    chats = answered("low \ude00 half", "high \ud83d half", "cut \ud83d", *whole)
    (tmp_path / "export.zip").write_bytes(zipped("conversations.json", json.dumps(chats)))
    ebbing("import", tmp_path / "export.zip")
    assert ebbing.texts() == ["low \ufffd half", "high \ufffd half", "cut \ufffd", *whole]


def test_chatgpts_citation_marks_are_not_speech(ebbing, tmp_path):
    city = '\ue200entity\ue202["city","Paris",0]\ue201'
    chats = answered(f"It is {city} \ue200cite\ue202turn0search1\ue201. Yes【4†source】.")
    (tmp_path / "conversations.json").write_text(json.dumps(chats))
    ebbing("import", tmp_path / "conversations.json")
    assert ebbing.texts() == ["It is Paris. Yes."]


def test_a_folder_gives_up_its_export_and_a_message_its_only_text(ebbing, tmp_path):
    message = {"sender": "human", "text": "only here", "content": [{"type": "text", "text": ""}]}
    chats = json.dumps([CLAUDE | {"chat_messages": [message]}])
    (folder := tmp_path / "Downloads").mkdir()
    (folder / "data-2026.ZIP").write_bytes(zipped("conversations.json", chats))
    (folder / "holiday.zip").write_bytes(zipped("holiday.txt", "sunny"))
    assert ebbing.json("import", folder)["files"] == 1
    assert ebbing.texts() == ["only here"]


@pytest.mark.parametrize("form", ["archive", "unpacked"])
def test_an_export_without_conversations_is_no_error(ebbing, tmp_path, form):
    (tmp_path / "export").write_bytes(FORMS[form]("[]\n"))
    assert "0 new records" in ebbing("import", tmp_path / "export")
