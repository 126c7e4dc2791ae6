"""Ebbing: one private, local memory for every AI assistant you use."""

from importlib import import_module
from typing import TYPE_CHECKING

from ebbing.core.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from ebbing.api.asynchronous import AsyncMemory
    from ebbing.api.memory import Memory
    from ebbing.core.errors import (
        AccessError,
        EbbingError,
        InputError,
        LimitError,
        NotFoundError,
        ServerError,
        StoreError,
    )
    from ebbing.core.ingestion import Ingested
    from ebbing.core.knowledge import Checked, Conflict, Fact, Slept, WorkingState
    from ebbing.core.learning import Action, Answer, Belief, Topic
    from ebbing.core.records import Forgotten, Hit, RecallResult, Record, Stats, Turn

__all__ = [
    "AccessError",
    "Action",
    "Answer",
    "AsyncMemory",
    "Belief",
    "Checked",
    "Conflict",
    "EbbingError",
    "Fact",
    "Forgotten",
    "Hit",
    "Ingested",
    "InputError",
    "LimitError",
    "Memory",
    "NotFoundError",
    "RecallResult",
    "Record",
    "ServerError",
    "Slept",
    "Stats",
    "StoreError",
    "Topic",
    "Turn",
    "WorkingState",
    "__version__",
]


def __getattr__(name: str) -> object:
    # Importing on first use keeps NumPy out of the commands and the MCP server's greeting.
    if name not in __all__:
        raise AttributeError(f"module 'ebbing' has no attribute {name!r}")
    values = ("errors", "records", "knowledge", "learning", "ingestion")
    places = (*(f"core.{each}" for each in values), "api.memory", "api.asynchronous")
    modules = (import_module(f"ebbing.{place}") for place in places)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
