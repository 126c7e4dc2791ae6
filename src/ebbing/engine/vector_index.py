"""Using a vector index outside this process. It is derived, so its failure fails no request."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from ebbing.core import problems
from ebbing.core.arrays import Floats, Integers, Mask
from ebbing.core.errors import InputError, StoreError
from ebbing.engine.context import Context
from ebbing.store.database import Connection
from ebbing.store.snapshot import Snapshot

_WORK, _RETRY = "vector-index", 30  # the second in seconds


def level(context: Context, *, most: int | None = None, wait: bool = True) -> None:
    """Take out what was forgotten, and put in up to `most` new vectors."""
    if (keeper := context.keeper) and (wait or not _has_just_failed(context)):
        with _reported(context):
            if not keeper.is_level():
                with context.engine.store.exclusive(_WORK, context.caller.user, wait=wait) as held:
                    if held:
                        keeper.level(most)
            problems.clear(context.engine.home, _WORK)


def rebuild(context: Context) -> int:
    """Fill the caller's part of the index anew from the store. Returns how many vectors it has."""
    if (keeper := context.keeper) is None:
        raise InputError("Vectors are scanned in RAM, which needs no index. Set `vector_index`.")
    with context.engine.store.exclusive(_WORK, context.caller.user):
        keeper.clear()
        return keeper.level()


def nearest(
    context: Context,
    connection: Connection,
    snapshot: Snapshot,
    vector: Floats,
    among: Mask,
    limit: int,
) -> Integers | None:
    """Return parts of these records that include the nearest; None if the index can't tell."""
    with _reported(context):
        if context.keeper and not _has_just_failed(context):
            return context.keeper.nearest(connection, snapshot, vector, among, limit)
    return None


def _has_just_failed(context: Context) -> bool:
    """An index that is cut off takes seconds to fail, which not every recall should wait for."""
    return time.monotonic() < context.engine.vector_index_failed_at + _RETRY


@contextmanager
def _reported(context: Context) -> Iterator[None]:
    try:
        yield
    except StoreError as error:
        context.engine.vector_index_failed_at = time.monotonic()
        problems.report(context.engine.home, _WORK, str(error))
