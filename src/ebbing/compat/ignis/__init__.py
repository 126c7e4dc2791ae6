"""Ignis Memory's classes, which it has in the package `mneme`."""

from ebbing.compat.ignis.memory import Memory
from ebbing.compat.ignis.values import Belief, Fact, RecallResult, Scope

__all__ = ["Belief", "Fact", "Memory", "RecallResult", "Scope"]
