"""Ids: 128 bits as 32 hex digits, with no time and no text in them."""

import hashlib
import json
import os

SHORT = 8


def random_id() -> str:
    """Return an id that nothing else has."""
    return os.urandom(16).hex()


def derived_id(*keys: str | int | None) -> str:
    """Return the id that every machine derives from these keys."""
    return hashlib.sha256(json.dumps(keys).encode()).hexdigest()[:32]


def revision_id(first: str, number: int) -> str:
    """Return the id of a keyed turn's nth wording, counting the first as 0."""
    return derived_id("revision", first, number) if number else first
