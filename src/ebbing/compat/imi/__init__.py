"""IMI's classes. Its tools and routes are the functions of the modules here."""

from ebbing.compat.imi.langchain import IMIMemory
from ebbing.compat.imi.sharing import SharedMemoryPool, TrustLevel
from ebbing.compat.imi.space import IMISpace
from ebbing.compat.imi.values import (
    AffectiveTag,
    Affordance,
    EdgeType,
    MaintenanceReport,
    MemoryNode,
    NavigationResult,
    Zoom,
)

__all__ = [
    "AffectiveTag",
    "Affordance",
    "EdgeType",
    "IMIMemory",
    "IMISpace",
    "MaintenanceReport",
    "MemoryNode",
    "NavigationResult",
    "SharedMemoryPool",
    "TrustLevel",
    "Zoom",
]
