"""Marking a method as an operation, which every door then serves."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from ebbing.core.caller import Access, Caller
from ebbing.core.errors import InputError
from ebbing.engine.context import Context, Engine

Method = Callable[..., Any]
_Method = TypeVar("_Method", bound=Method)


class Needs(NamedTuple):
    """What a caller must have to run an operation."""

    access: Access
    across_projects: bool


NEEDS: dict[Method, Needs] = {}


class Remote(ABC):
    """Another machine's Ebbing, which stands where an open home otherwise does."""

    @abstractmethod
    def run(
        self, group: "Operations", method: Method, values: Sequence[Any], named: Mapping[str, Any]
    ) -> Any:
        """Run an operation there, and return what it would have returned here."""

    @abstractmethod
    def export(self, project: str | None) -> Iterator[dict[str, Any]]:
        """Yield the lines of an export."""

    @abstractmethod
    def close(self) -> None:
        """End the connections."""


def operation(access: Access, *, across_projects: bool = False) -> Callable[[_Method], _Method]:
    """Offer a method through every door, to callers with this much access.

    One that tells of, or acts on, all of a user's projects is closed to a caller confined to some.
    """

    def register(method: _Method) -> _Method:
        @wraps(method)
        def here_or_there(self: "Operations", /, *values: Any, **named: Any) -> Any:
            if isinstance(self._backend, Remote):
                return self._backend.run(self, here_or_there, values, named)
            return method(self, *values, **named)

        NEEDS[here_or_there] = Needs(access, across_projects)
        return cast(_Method, here_or_there)

    return register


class Operations:
    """Operations that act on one home for one caller."""

    def __init__(self, backend: Engine | Remote, caller: Caller) -> None:
        self._backend, self._caller = backend, caller

    @property
    def _engine(self) -> Engine:
        if isinstance(self._backend, Remote):
            raise InputError("That works only on the server's own machine. Run it there.")
        return self._backend

    def _context(self) -> Context:
        return self._engine.context(self._caller)
