"""Saying what to install, when a framework is missing."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Wrap the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs `{error.name}`. Run `pip install 'ebbing[{extra}]'`.", name=error.name
        ) from None
