"""LangGraph's conditions on a value and on a namespace."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

from ebbing.core.errors import InputError

_COMPARISONS = {
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


def meets(value: Any, condition: Any) -> bool:
    """Tell whether a value meets a filter: fields, each with a value or with comparisons."""
    if isinstance(condition, Mapping):
        return all(_meets_part(value, str(name), wanted) for name, wanted in condition.items())
    if isinstance(condition, list | tuple):
        is_as_long = isinstance(value, list) and len(value) == len(condition)
        return is_as_long and all(map(meets, value, condition))
    return bool(value == condition)


def _meets_part(value: Any, name: str, wanted: Any) -> bool:
    if not name.startswith("$"):
        return isinstance(value, dict) and meets(value.get(name), wanted)
    if name not in _COMPARISONS:
        raise InputError(f"A filter has no operator {name}. Use one of: {', '.join(_COMPARISONS)}.")
    try:
        return bool(_COMPARISONS[name](value, wanted))
    except TypeError:  # the field is missing, or of another type
        return False


def has_end(namespace: Sequence[str], end: str, path: Sequence[str]) -> bool:
    """Tell whether a namespace has this "prefix" or "suffix", in which "*" is any label."""
    labels = namespace if end == "prefix" else namespace[len(namespace) - len(path) :]
    return len(namespace) >= len(path) and all(
        wanted in ("*", label) for wanted, label in zip(path, labels, strict=False)
    )
