"""Tokens, of which only a digest is kept."""

import hashlib
import json
from typing import Any

from ebbing.core import clock
from ebbing.core.tokens import Token
from ebbing.store.database import Connection, rows

_SELECT = "SELECT name, user, projects, access, created FROM tokens"


def add(connection: Connection, token: Token, secret: str) -> bool:
    """Keep a token. False if its name is taken."""
    projects = token.projects and json.dumps(token.projects)
    terms = token.user, projects, token.access, clock.to_micros(token.created_at)
    query = "INSERT OR IGNORE INTO tokens VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING 1"
    return bool(rows(connection, query, token.name, digest(secret), *terms))


def every(connection: Connection) -> list[Token]:
    """Return all, by name."""
    return [_token(*row) for row in rows(connection, f"{_SELECT} ORDER BY name")]


def with_secret(connection: Connection, secret: str) -> Token | None:
    """Return the token that a secret belongs to."""
    found = rows(connection, f"{_SELECT} WHERE digest = ?", digest(secret))
    return _token(*found[0]) if found else None


def remove(connection: Connection, name: str) -> Token | None:
    """Delete a token, and return it if there was one."""
    found = rows(connection, f"{_SELECT} WHERE name = ?", name)
    connection.execute("DELETE FROM tokens WHERE name = ?", (name,))
    return _token(*found[0]) if found else None


def digest(secret: str) -> str:
    """A secret has 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _token(name: str, user: str, projects: str | None, access: Any, created: int) -> Token:
    return Token(
        name=name,
        user=user,
        projects=tuple(json.loads(projects)) if projects else None,
        access=access,
        created_at=clock.from_micros(created),
    )
