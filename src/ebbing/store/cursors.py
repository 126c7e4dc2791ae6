"""How far each outside source has been read."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from ebbing.core.ids import derived_id
from ebbing.store.database import Connection, Database, value


def load(database: Database, *source: str) -> dict[str, Any]:
    """Return the state saved for a source; empty for a new one."""
    with database.read() as connection:
        return _state(connection, source)


def save(database: Database, state: Mapping[str, Any], *source: str) -> None:
    """Save a source's state. Do it only after what was read from it is stored."""
    with database.write() as connection:
        _put(connection, state, source)


def update(
    database: Database, change: Callable[[dict[str, Any]], dict[str, Any]], *source: str
) -> dict[str, Any]:
    """Change a source's state in one step, and return it. Nothing is written if it is the same."""
    if change(state := load(database, *source)) != state:
        with database.write() as connection:
            _put(connection, state := change(_state(connection, source)), source)
    return state


def _state(connection: Connection, source: tuple[str, ...]) -> dict[str, Any]:
    saved = value(connection, "SELECT state FROM cursors WHERE source = ?", derived_id(*source))
    return dict(json.loads(saved or "{}"))


def _put(connection: Connection, state: Mapping[str, Any], source: tuple[str, ...]) -> None:
    connection.execute(
        "INSERT OR REPLACE INTO cursors VALUES (?, ?)", (derived_id(*source), json.dumps(state))
    )
