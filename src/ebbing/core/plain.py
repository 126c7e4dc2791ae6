"""Results as JSON values: the one shape that `--json`, HTTP and MCP share."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

_ALREADY_PLAIN = frozenset({str, int, float, bool, type(None)})


def to_plain(value: object, zoned: Callable[[datetime], datetime] | None = None) -> Any:
    """Turn dataclasses into dicts, tuples into lists, and times and paths into strings."""
    if type(value) in _ALREADY_PLAIN:
        return value
    if isinstance(value, list | tuple):
        return [to_plain(item, zoned) for item in value]
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name), zoned) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: to_plain(item, zoned) for key, item in value.items()}
    if isinstance(value, date):
        return (zoned(value) if zoned and isinstance(value, datetime) else value).isoformat()
    return str(value) if isinstance(value, Path) else value
