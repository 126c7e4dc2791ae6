"""Parts' vectors on disk, and the queue of parts that have none yet."""

from collections.abc import Iterable
from dataclasses import astuple

import numpy as np

from ebbing.core.arrays import Floats, Quantized
from ebbing.core.errors import StoreError
from ebbing.core.generation import Generation
from ebbing.store.database import Connection, rows, value


def quantize(vectors: Floats) -> Quantized:
    """Keep each vector's direction in one byte a dimension. Shape: (vectors, width)."""
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    quantized: Quantized = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return quantized


def stored_generation(connection: Connection) -> tuple[int, Generation] | None:
    """Return the generation of the store's vectors with its row, if it has any."""
    found = rows(connection, "SELECT * FROM generations ORDER BY row DESC LIMIT 1")
    return (found[0][0], Generation(*found[0][1:])) if found else None


def check_generation(stored: Generation, wanted: Generation) -> None:
    """Refuse to compare or mix the vectors of two models."""
    if stored != wanted:
        raise StoreError(
            f"This store's vectors come from {stored.model} at {stored.revision[:8]}, which this "
            "Ebbing does not use. Upgrade Ebbing."
        )


def save(connection: Connection, generation: Generation, made: Iterable[tuple[int, bytes]]) -> None:
    """Store a vector for each part that still waits for one."""
    if stored_generation(connection) is None:
        connection.execute(
            "INSERT INTO generations VALUES (NULL, ?, ?, ?, ?, ?, ?)", astuple(generation)
        )
    row, stored = stored_generation(connection) or (0, generation)
    check_generation(stored, generation)
    for part, vector in made:
        if value(connection, "DELETE FROM awaiting_vectors WHERE part = ? RETURNING 1", part):
            connection.execute("INSERT INTO vectors VALUES (NULL, ?, ?, ?)", (part, row, vector))


def enqueue(connection: Connection, parts: Iterable[int]) -> None:
    """Note that these parts need vectors."""
    connection.executemany("INSERT INTO awaiting_vectors VALUES (?)", [(part,) for part in parts])


def awaiting(connection: Connection, limit: int) -> list[tuple[int, str]]:
    """Return the newest parts without a vector, each with its text."""
    query = """SELECT p.row, p.record, p.field, p.start, p.stop
               FROM awaiting_vectors w JOIN parts p ON p.row = w.part
               ORDER BY w.part DESC LIMIT ?"""
    texts: dict[tuple[int, str], str] = {}
    found = []
    for part, record, field, start, stop in rows(connection, query, limit):
        # SQLite's substr would stop at a NUL character.
        if (record, field) not in texts:
            whole = """SELECT CASE ? WHEN 'title' THEN title WHEN 'name' THEN name ELSE text END
                       FROM records WHERE row = ?"""
            texts[record, field] = value(connection, whole, field, record)
        found.append((part, texts[record, field][start:stop]))
    return found
