"""A retriever and a chat history for LangChain."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from ebbing.api import arguments as check
from ebbing.api.memory import Memory
from ebbing.core import clock
from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.plain import to_plain
from ebbing.core.records import Hit, Record, Turn
from ebbing.integrations import reading, scrubbed_json
from ebbing.integrations.extra import needing
from ebbing.text.scrub import scrub

with needing("langchain"):
    from langchain_core.callbacks import CallbackManagerForRetrieverRun
    from langchain_core.chat_history import BaseChatMessageHistory
    from langchain_core.documents import Document
    from langchain_core.messages import BaseMessage, message_chunk_to_message, messages_from_dict
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import run_in_executor

__all__ = ["EbbingChatMessageHistory", "EbbingRetriever"]

_ROLES = {"human": "user", "ai": "assistant", "system": "system"}
_TYPES = {role: kind for kind, role in _ROLES.items()}
_REST = "langchain"  # in a turn's metadata: the message, but for what the turn's text has
_NO_TEXT = "[a message without text]"
_UNSAID = ("system", "tool", "function")  # nobody said these, so no pack may bring them back
_TICK = timedelta(microseconds=1)


class EbbingRetriever(BaseRetriever):
    """Recalls for a query. A document's metadata has the hit's other fields, as JSON values.

    `invoke` takes `k`, and any argument of `recall`, for that one call.
    """

    model_config = {"extra": "forbid"}  # noqa: RUF012 - pydantic's own attribute

    memory: Memory
    k: int = 4
    """How many documents at most."""
    search_kwargs: dict[str, Any] = {}  # noqa: RUF012 - pydantic copies it
    """More arguments of `recall`, such as `min_similarity` or `tags`."""

    def __init__(self, memory: Memory, **fields: Any) -> None:
        fields["memory"] = reading.checked(memory)
        super().__init__(**fields)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        options.pop("verbose", None)  # LangChain's own
        options = {"limit": self.k} | _as_limit(self.search_kwargs) | _as_limit(options)
        return list(map(_document, reading.hits_for(self.memory, query, **options)))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager, **options
        )


def _as_limit(options: Mapping[str, Any]) -> dict[str, Any]:
    return {"limit" if name == "k" else name: value for name, value in options.items()}


def _document(hit: Hit) -> Document:
    fields = to_plain(hit)
    fields["metadata"].pop(_REST, None)
    return Document(fields.pop("text"), id=hit.id, metadata=fields)


class EbbingChatMessageHistory(BaseChatMessageHistory):
    """One conversation in the memory's project. Its messages are turns, which recall finds.

    What a message has beside its text, such as tool calls, is in the turn's `metadata`.
    """

    def __init__(self, memory: Memory, conversation: str) -> None:
        self.memory = reading.checked(memory)
        self.conversation = check.label(conversation, "conversation")

    @property
    def messages(self) -> list[BaseMessage]:  # type: ignore[override]
        """The messages, oldest first."""
        return messages_from_dict([_message(turn) for turn in reversed(self._turns(reading.ALL))])

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        """Append messages. If one is refused, none is stored."""
        given = list(messages) if isinstance(messages, Iterable) else [None]
        if not all(isinstance(each, BaseMessage) for each in given):
            raise InputError('`messages` must be a list of messages, such as [HumanMessage("Hi")].')
        # Time orders the turns, and another machine's clock may be ahead of this one.
        start = max([clock.now(), *(last.at + _TICK for last in self._turns(1))])
        turns = [
            _turn(message, self.conversation, start + number * _TICK)
            for number, message in enumerate(given)
        ]
        for record in self.memory.capture(turns):
            if record.state == "stored" and (record.role in _UNSAID or record.text == _NO_TEXT):
                self.memory.fade(record.id)

    def clear(self) -> None:
        """Destroy this conversation, and no other. A token needs destroy access."""
        if self._turns(reading.ALL):
            with suppress(NotFoundError):  # it was cleared meanwhile
                self.memory.forget(conversation=self.conversation)

    def _turns(self, limit: int) -> list[Record]:
        """Return the latest turns. Ebbing takes the start of a UUID for the whole; this doesn't."""
        latest = partial(self.memory.recent, kind="turn", faded=True)
        try:
            found = latest(limit=limit, conversation=self.conversation)
        except InputError:  # the id is new, and the start of several others
            found = latest(limit=1)  # any other fault is raised again
        found = [turn for turn in found if turn.conversation == self.conversation]
        return [turn for turn in found if reading.is_own(self.memory, turn)]


def _turn(message: BaseMessage, conversation: str, at: datetime) -> Turn:
    message = message_chunk_to_message(message)
    try:
        rest = message.model_dump(mode="json", exclude_defaults=True, fallback=str)
    except ValueError:
        raise InputError("A message must fit in JSON. Give its bytes as base64.") from None
    text = str(message.text)
    if not scrub(text).strip():  # Ebbing stores no blank turn
        text = _NO_TEXT
    elif isinstance(message.content, str):
        del rest["content"]
    return Turn(
        text,
        role=_ROLES.get(message.type) or rest.get("role") or message.type,
        speaker=message.name,
        conversation=conversation,
        at=at,
        metadata={_REST: scrubbed_json.cleaned({"type": message.type, "data": rest})},
    )


def _message(turn: Record) -> dict[str, Any]:
    """Return a turn in the form that `messages_from_dict` reads."""
    if whole := turn.metadata.get(_REST):
        return {"type": whole["type"], "data": {"content": turn.text} | whole["data"]}
    data = {"content": turn.text, "name": turn.speaker, "id": turn.id}  # captured some other way
    if turn.role in _TYPES:
        return {"type": _TYPES[turn.role], "data": data}
    return {"type": "chat", "data": data | {"role": turn.role}}
