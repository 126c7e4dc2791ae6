"""Ebbing stores for cases, and their vectors, kept from run to run where time is not measured."""

import hashlib
import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, partialmethod
from pathlib import Path
from unittest.mock import patch

import numpy as np

import ebbing
from bench.data import Case
from ebbing import Memory, Turn
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.encoders.embedder import Embedder, get_embedder

_EMBED = Embedder.embed_each
_SAVE = "INSERT OR IGNORE INTO vectors VALUES (?, ?)"  # another run may share the file


def vectors_file(work: Path) -> Path:
    """Return the file of stored vectors, which the peers read too."""
    work.mkdir(parents=True, exist_ok=True)
    return work / "vectors.db"


def embed(work: Path, texts: Sequence[str]) -> np.ndarray:
    """Return the default model's vectors, computing only those that no earlier run did."""
    digests = {text: hashlib.sha256(text.encode()).digest() for text in texts}
    with closing(sqlite3.connect(vectors_file(work), timeout=600)) as database, database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector) WITHOUT ROWID"
        )
        query = "SELECT vector FROM vectors WHERE digest = ?"
        found = {text: database.execute(query, [key]).fetchone() for text, key in digests.items()}
        if missing := [text for text, row in found.items() if row is None]:
            made, _ = _EMBED(get_embedder(Home(work), Settings(), download=True), missing)
            for text, vector in zip(missing, made.astype(np.float16), strict=True):
                found[text] = (vector.tobytes(),)
                database.execute(_SAVE, (digests[text], *found[text]))
    return np.array([np.frombuffer(found[text][0], np.float16) for text in texts], np.float32)


def _from_earlier_runs(_: Embedder, work: Path, texts: Sequence[str]) -> tuple[np.ndarray, ...]:
    return embed(work, texts), np.zeros(len(texts), np.bool_)


@contextmanager
def stored(case: Case, work: Path) -> Iterator[tuple[Memory, dict[str, str]]]:
    """Open a store that has captured a case's turns, with each record's key by its id."""
    home = (
        work
        / "stores"
        / hashlib.sha256(_write_path() + json.dumps(case.turns).encode()).hexdigest()
    )
    with Memory(home) as memory:
        if not (home / "keys.json").exists():
            with patch.object(Embedder, "embed_each", partialmethod(_from_earlier_runs, work)):
                records = memory.capture([Turn(**turn) for turn in case.turns])
            keys = {
                record.id: turn["key"] for record, turn in zip(records, case.turns, strict=True)
            }
            (home / "keys.json").write_text(json.dumps(keys))
        yield memory, json.loads((home / "keys.json").read_text())


@contextmanager
def fresh() -> Iterator[Path]:
    """Give a folder for a store that is not kept."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def copied(case: Case, work: Path) -> Iterator[Memory]:
    """Open a copy of a case's store, which may be changed."""
    with fresh() as folder:
        with stored(case, work) as (memory, _):
            home = memory._engine.home.path
        with Memory(shutil.copytree(home, folder / "home")) as memory:
            yield memory


@cache
def _write_path() -> bytes:
    """The code that decides what a store holds: when it changes, stores are made anew."""
    package = Path(ebbing.__file__).parent
    names = "store/schema.sql intake/writer.py text/terms.py text/traits.py text/chunks.py"
    return b"".join((package / name).read_bytes() for name in names.split())
