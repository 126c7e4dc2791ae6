"""The table of operations, by name. Validation and JSON derive from each one's signature."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from pydantic import ValidationError, validate_call

from ebbing.api.groups import Group, Groups
from ebbing.api.memory import Verbs
from ebbing.api.operation import ACCESS, Access, Operations
from ebbing.core.caller import Caller
from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.plain import to_plain
from ebbing.engine.context import Engine

_GROUPS: dict[str, type[Operations]] = {"": Verbs} | {
    f"{name}.": group.kind for name, group in vars(Groups).items() if isinstance(group, Group)
}

OPERATIONS: dict[str, tuple[type[Operations], Callable[..., object]]] = {
    prefix + name: (group, method)
    for prefix, group in _GROUPS.items()
    for name, method in inspect.getmembers(group, inspect.isfunction)
    if method in ACCESS
}
_CLOSED_TO_AGENTS: tuple[Access, ...] = ("owner",)


def run(engine: Engine, caller: Caller, name: str, arguments: Mapping[str, Any]) -> Any:
    """Run an operation on JSON arguments, and return its result as JSON values."""
    if name not in OPERATIONS:
        raise NotFoundError(f"There is no operation `{name}`. Try `ebbing daemon restart`.")
    group, method = OPERATIONS[name]
    if caller.trust != "user" and ACCESS[method] in _CLOSED_TO_AGENTS:
        raise InputError(f"Only the user may run `{name}`. Ask them to.")
    try:
        return to_plain(_validated(method)(group(engine, caller), **arguments))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise InputError(f"`{first['loc'][0]}` is not usable: {first['msg']}.") from None


@cache
def _validated(method: Callable[..., object]) -> Callable[..., object]:
    return validate_call(method)
