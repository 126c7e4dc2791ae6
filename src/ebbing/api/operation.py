"""Marking a method as an operation, which every door then serves."""

from collections.abc import Callable
from typing import Literal, TypeVar

from ebbing.core.caller import Caller
from ebbing.engine.context import Context, Engine

Access = Literal["read", "write", "destroy", "owner"]
_Method = TypeVar("_Method", bound=Callable[..., object])

ACCESS: dict[Callable[..., object], Access] = {}


def operation(access: Access) -> Callable[[_Method], _Method]:
    """Offer a method through every door, to callers with this much access."""

    def register(method: _Method) -> _Method:
        ACCESS[method] = access
        return method

    return register


class Operations:
    """Operations that act on one home for one caller."""

    def __init__(self, engine: Engine, caller: Caller) -> None:
        self._engine, self._caller = engine, caller

    def _context(self) -> Context:
        return self._engine.context(self._caller)
