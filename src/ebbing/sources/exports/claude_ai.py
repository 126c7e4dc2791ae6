"""Claude.ai's export."""

from collections.abc import Iterator

from ebbing.core.records import Turn
from ebbing.sources.exports import archive
from ebbing.sources.histories import History, JsonObject, Said, Transcript, text_of
from ebbing.sources.jsonl import objects, string

_ROLES = {"human": "user", "assistant": "assistant"}


class ClaudeAI(History):
    """What was said, without thinking, tools and attachments."""

    name = "claude.ai"
    title = "Claude.ai"

    def recognises(self, file: Transcript) -> bool:
        return archive.has_field(file, "chat_messages")

    def read_whole(self, file: Transcript) -> Iterator[Said]:
        for chat in archive.conversations(file.path):
            own = string(chat, "uuid")
            for number, message in enumerate(objects(chat, "chat_messages")):
                role = _ROLES.get(string(message, "sender") or "")
                text = _spoken(message)
                at = string(message, "created_at") or string(chat, "created_at")
                if role and text:
                    key = f"{own}:{string(message, 'uuid') or number}"
                    yield Said(Turn(text, role=role, conversation=own, key=key, at=at))


def _spoken(message: JsonObject) -> str:
    """Beside blocks of thinking or tools, `text` holds those too."""
    is_plain = all(block.get("type") == "text" for block in objects(message, "content"))
    return text_of(message.get("content")) or text_of(message.get("text") if is_plain else None)
