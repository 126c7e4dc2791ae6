"""ChatGPT's export. A conversation is a tree, whose other branches are abandoned edits."""

import re
from collections.abc import Iterator

from ebbing.core.records import Turn
from ebbing.sources.exports import archive
from ebbing.sources.histories import History, JsonObject, Said, Transcript, since_1970
from ebbing.sources.jsonl import dig, string

# Private-use characters enclose what the app draws itself. Only an entity's name is speech.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')
_MARK = re.compile(
    " ?(?:\ue200[^\ue200\ue201]*\ue201|【\\d+(?::\\d+)?†[^【】]*】)|[\ue203\ue204\ue206]"
)


class ChatGPT(History):
    """What was said on the branch that each conversation ended on."""

    name = "chatgpt"
    title = "ChatGPT"

    def recognises(self, file: Transcript) -> bool:
        return archive.has_field(file, "mapping")

    def read_whole(self, file: Transcript) -> Iterator[Said]:
        for chat in archive.conversations(file.path):
            own = string(chat, "conversation_id") or string(chat, "id")
            at = since_1970(chat.get("create_time"))
            for node, message in _branch(chat):
                at = since_1970(dig(message, "create_time")) or at
                role = string(message, "author", "role")
                if role in ("user", "assistant") and (text := _spoken(message)):
                    yield Said(Turn(text, role=role, conversation=own, key=f"{own}:{node}", at=at))


def _branch(chat: JsonObject) -> list[tuple[str, object]]:
    mapping, found = chat.get("mapping"), dict[str, object]()
    if not isinstance(mapping, dict):
        return []
    node = string(chat, "current_node")
    node = node if node in mapping else next(reversed(mapping), None)
    while node and node in mapping and node not in found:
        found[node], node = dig(mapping, node, "message"), string(mapping, node, "parent")
    return list(found.items())[::-1]


def _spoken(message: object) -> str:
    """A message to another recipient than "all" is a tool call."""
    is_hidden = dig(message, "metadata", "is_visually_hidden_from_conversation")
    parts = dig(message, "content", "parts")
    if is_hidden or dig(message, "recipient") not in (None, "all") or not isinstance(parts, list):
        return ""
    texts = (part if isinstance(part, str) else string(part, "text") for part in parts)
    text = "\n\n".join(text for text in texts if text and text.strip())
    is_reply = string(message, "author", "role") == "assistant"
    return _MARK.sub("", _ENTITY.sub(r"\1", text)) if is_reply else text
