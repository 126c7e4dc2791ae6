"""How far each outside source has been read."""

import json
from collections.abc import Mapping
from typing import Any

from ebbing.core.ids import derived_id
from ebbing.store.database import Database, value


def load(database: Database, *source: str) -> dict[str, Any]:
    """Return the state saved for a source; empty for a new one."""
    with database.read() as connection:
        saved = value(connection, "SELECT state FROM cursors WHERE source = ?", derived_id(*source))
    return dict(json.loads(saved or "{}"))


def save(database: Database, state: Mapping[str, Any], *source: str) -> None:
    """Save a source's state. Do it only after what was read from it is stored."""
    with database.write() as connection:
        connection.execute(
            "INSERT OR REPLACE INTO cursors VALUES (?, ?)", (derived_id(*source), json.dumps(state))
        )
