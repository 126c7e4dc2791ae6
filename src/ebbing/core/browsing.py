"""Results for someone who looks through a memory."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ebbing.core.learning import Link, Topic
from ebbing.core.records import Record


@dataclass(frozen=True, slots=True, kw_only=True)
class Count:
    """How many records share a day, a kind or a project. The global ones' project is None."""

    value: str | None
    records: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation:
    """A conversation, with the first of its records that the caller may see."""

    id: str
    records: int
    opening: Record
    last_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Document:
    """A file in one project. `source` is its path or, for an upload, `uploads/` and its name."""

    source: str
    project: str | None
    passages: int
    faded: int
    at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Drawing:
    """Topics and the links among them, or one topic and those among its `records`.

    `total` counts the topics, or that topic's records, of which only some may be here.
    """

    topics: list[Topic]
    records: list[Record]
    links: list[Link]
    total: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Preview:
    """The pack that a prompt would get. `withheld` says why no prompt gets one at present."""

    text: str
    tokens: int
    withheld: Literal["paused", "excluded", "switched_off"] | None = None
