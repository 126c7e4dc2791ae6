"""The names of the systems that Ebbing replaces, each a mapping onto its operations."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ebbing.compat.ignis import Memory
    from ebbing.compat.imi import (
        EdgeType,
        IMIMemory,
        IMISpace,
        SharedMemoryPool,
        TrustLevel,
        Zoom,
    )

__all__ = ["EdgeType", "IMIMemory", "IMISpace", "Memory", "SharedMemoryPool", "TrustLevel", "Zoom"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'ignis' if name == 'Memory' else 'imi'}"), name)


def __dir__() -> list[str]:
    return __all__
