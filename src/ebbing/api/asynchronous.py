"""`AsyncMemory`: the same methods, to be awaited."""

from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import partial, wraps
from inspect import signature
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, get_origin

from anyio.to_thread import run_sync

from ebbing.api.memory import Memory
from ebbing.api.operation import Operations

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_END = object()


def _awaited(
    method: Callable[Concatenate[Any, _Arguments], _Result],
) -> Callable[Concatenate[Any, _Arguments], Coroutine[Any, Any, _Result]]:
    @wraps(method)
    async def in_thread(
        self: "_Twin", /, *values: _Arguments.args, **named: _Arguments.kwargs
    ) -> _Result:
        return await run_sync(partial(method, self._blocking, *values, **named))

    return in_thread


async def _iterated(begin: Callable[..., Iterator[Any]], /, *values: Any, **named: Any) -> Any:
    items = await run_sync(partial(begin, *values, **named))
    while (item := await run_sync(next, items, _END, abandon_on_cancel=True)) is not _END:
        yield item


class _Twin:
    """A `Memory` or one of its groups, each of whose calls runs in a thread."""

    def __init__(self, blocking: Operations) -> None:
        self._blocking = blocking

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._blocking, name)
        if isinstance(found, Operations):
            return _Twin(found)
        if get_origin(signature(found).return_annotation) is Iterator:
            iterated: Callable[..., AsyncIterator[Any]] = partial(_iterated, found)
            return iterated
        return partial(_awaited(found.__func__), self)

    def __dir__(self) -> list[str]:
        return [name for name in dir(self._blocking) if not name.startswith("_")]


class AsyncMemory(_Twin):
    """A `Memory`, local or remote, for asyncio and Trio. It takes the same arguments.

    Every method is awaited, and `export`, `follow` and `watch` are async iterators. A call that is
    cancelled still finishes. The methods named below keep their types for a checker.
    """

    def __init__(self, *values: Any, **named: Any) -> None:
        super().__init__(Memory(*values, **named))

    remember = _awaited(Memory.remember)
    capture = _awaited(Memory.capture)
    recall = _awaited(Memory.recall)
    pack = _awaited(Memory.pack)
    search = _awaited(Memory.search)
    recent = _awaited(Memory.recent)
    get = _awaited(Memory.get)
    correct = _awaited(Memory.correct)
    check = _awaited(Memory.check)
    forget = _awaited(Memory.forget)
    close = _awaited(Memory.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
