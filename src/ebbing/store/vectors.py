"""Parts' vectors on disk, and the queue of parts that have none yet."""

import json
from collections.abc import Iterable, Sequence

import numpy as np

from ebbing.core.arrays import Floats, Quantized
from ebbing.core.generation import Generation
from ebbing.store import generations
from ebbing.store.database import Connection, column, rows, value


def quantize(vectors: Floats) -> Quantized:
    """Keep each vector's direction in one byte a dimension. Shape: (vectors, width)."""
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    quantized: Quantized = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return quantized


def save(
    connection: Connection,
    generation: Generation,
    made: Iterable[tuple[int, bytes]],
    refused: Iterable[int] = (),
) -> None:
    """Store a vector for each part that still waits for one, unless the model has changed since."""
    stored = generations.find(connection) or generations.add(connection, generation, in_use=True)
    if stored.generation == generation:
        taken = "DELETE FROM awaiting_vectors WHERE part = ? RETURNING 1"
        add(connection, stored.row, [each for each in made if value(connection, taken, each[0])])
        generations.note_refused(connection, stored.row, refused)


def add(connection: Connection, generation_row: int, made: Iterable[tuple[int, bytes]]) -> None:
    """Store vectors of those of these parts that have not been forgotten."""
    connection.executemany(
        "INSERT INTO vectors SELECT NULL, row, ?2, ?3 FROM parts WHERE row = ?1",
        [(part, generation_row, vector) for part, vector in made],
    )


def enqueue(connection: Connection, parts: Iterable[int]) -> None:
    """Note that these parts need vectors."""
    connection.executemany("INSERT INTO awaiting_vectors VALUES (?)", [(part,) for part in parts])


def awaiting(connection: Connection, limit: int) -> list[tuple[int, str]]:
    """Return the newest parts without a vector, each with its text."""
    query = "SELECT part FROM awaiting_vectors ORDER BY part DESC LIMIT ?"
    parts = column(connection, query, limit)
    return texts_of(connection, parts) if parts else []


def texts_of(connection: Connection, parts: Sequence[int]) -> list[tuple[int, str]]:
    """Return these parts in order, each with its text."""
    query = """SELECT row, record, field, start, stop FROM parts
               WHERE row IN (SELECT value FROM json_each(?)) ORDER BY row"""
    texts: dict[tuple[int, str], str] = {}
    found = []
    for part, record, field, start, stop in rows(connection, query, json.dumps(parts)):
        # SQLite's substr would stop at a NUL character.
        if (record, field) not in texts:
            whole = """SELECT CASE ? WHEN 'title' THEN title WHEN 'name' THEN name ELSE text END
                       FROM records WHERE row = ?"""
            texts[record, field] = value(connection, whole, field, record)
        found.append((part, texts[record, field][start:stop]))
    return found
