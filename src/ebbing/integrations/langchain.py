"""A retriever and a chat history for LangChain."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from ebbing.api import arguments as check
from ebbing.api.memory import Memory
from ebbing.core import clock
from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.plain import to_plain
from ebbing.core.records import Record, Turn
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
_DETAILS = "langchain"  # the role of a turn that holds the rest of a message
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
        super().__init__(**{"memory": reading.checked(memory), **fields})

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        options.pop("verbose", None)  # LangChain's own
        options = self.search_kwargs | options
        options.setdefault("limit", options.pop("k", self.k))
        hits = map(to_plain, reading.hits_for(self.memory, query, **options))
        return [Document(hit.pop("text"), id=hit["id"], metadata=hit) for hit in hits]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager, **options
        )


class EbbingChatMessageHistory(BaseChatMessageHistory):
    """One conversation in the memory's project. Its messages are turns, which recall finds.

    What a message has beside its text and name, such as tool calls, is kept as JSON in a second,
    faded turn of the same instant.
    """

    def __init__(self, memory: Memory, conversation: str) -> None:
        self.memory = reading.checked(memory)
        self.conversation = check.label(conversation, "conversation")

    @property
    def messages(self) -> list[BaseMessage]:  # type: ignore[override]
        """The messages, oldest first."""
        instants = groupby(reversed(self._turns(reading.ALL)), lambda turn: turn.at)
        return messages_from_dict([each for _, own in instants for each in _messages(list(own))])

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        """Append messages."""
        if not all(isinstance(each, BaseMessage) for each in messages):
            raise InputError('`messages` must be a list of messages, such as [HumanMessage("Hi")].')
        # Time orders the turns, and another machine's clock may be ahead of this one.
        start = max([clock.now(), *(last.at + _TICK for last in self._turns(1))])
        turns = [
            turn
            for number, message in enumerate(messages)
            for turn in _as_turns(message, self.conversation, start + number * _TICK)
        ]
        for record in self.memory.capture(turns):
            if record.role == _DETAILS and record.state == "stored":
                self.memory.fade(record.id)

    def clear(self) -> None:
        """Destroy this conversation, and no other. A token needs destroy access."""
        if self._turns(reading.ALL):
            with suppress(NotFoundError):  # it was cleared meanwhile
                self.memory.forget(conversation=self.conversation)

    def _turns(self, limit: int) -> list[Record]:
        """Return the latest turns. Ebbing takes the start of a UUID for the whole; this doesn't."""
        filters: check.Filters = {"kind": "turn", "faded": True}
        try:
            found = self.memory.recent(limit=limit, conversation=self.conversation, **filters)
        except InputError:  # the id is new, and the start of several others
            found = self.memory.recent(limit=1, **filters)  # any other fault is raised again
        found = [turn for turn in found if turn.conversation == self.conversation]
        project = reading.own_project(self.memory, (t.project for t in found)) if found else None
        return [turn for turn in found if turn.project == project]


def _as_turns(message: BaseMessage, conversation: str, at: datetime) -> list[Turn]:
    message = message_chunk_to_message(message)
    role = _ROLES.get(message.type, message.type)
    rest = message.model_dump(mode="json", exclude_defaults=True, exclude={"type"}, fallback=str)
    text = str(message.text)
    is_said = bool(scrub(text).strip())  # Ebbing stores no blank turn
    if is_said and isinstance(message.content, str):
        del rest["content"]
    said = Turn(text, role=role, speaker=message.name, conversation=conversation, at=at)
    if is_said and message.type in _ROLES and not rest.keys() - {"name"}:
        return [said]
    details = scrubbed_json.dumps({"type": message.type, "data": rest, "said": is_said})
    return [said, Turn(details, role=_DETAILS, conversation=conversation, at=at)]


def _messages(turns: Sequence[Record]) -> list[dict[str, Any]]:
    """Rebuild the messages of one instant, in the form that `messages_from_dict` reads."""
    found: list[dict[str, Any]] = []
    for turn in turns:
        if turn.role != _DETAILS:
            kind = _TYPES.get(turn.role or "", "chat")
            data = {"content": turn.text, "name": turn.speaker}
            found += [
                {"type": kind, "data": data | ({"role": turn.role} if kind == "chat" else {})}
            ]
        elif not (details := json.loads(turn.text))["said"]:
            found.append(details)
        elif found:  # else the message itself was forgotten
            details["data"].setdefault("content", found[-1]["data"]["content"])
            found[-1] = details
    return found
