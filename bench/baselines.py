"""Plain BM25 and plain cosine, given each turn with its speaker's name."""

import re
import sqlite3
import time
from collections.abc import Callable, Sequence

import numpy as np

from bench.data import Case, Json
from bench.peers.launch import Run

Embed = Callable[[Sequence[str]], np.ndarray]


def spoken(turn: Json) -> str:
    """Return a turn as baselines and peers get it."""
    return f"{turn['speaker']}: {turn['text']}" if turn["speaker"] else turn["text"]


def timed(case: Case, began: float, search: Callable[[Json], list[str]]) -> Run:
    """Ask a case's questions of a system whose import began at `began` and has just ended."""
    imported, keys, seconds = time.perf_counter() - began, [], []
    for question in case.questions:
        start = time.perf_counter()
        keys.append(search(question))
        seconds.append(time.perf_counter() - start)
    return Run(keys, imported, seconds, resident_mb=0, disk_mb=0)


def bm25(case: Case, limit: int) -> Run:
    """SQLite's own BM25 over stemmed words, in memory."""
    began, database = time.perf_counter(), sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5 (key UNINDEXED, text, tokenize = porter)")
    database.executemany("INSERT INTO t VALUES (?, ?)", [(t["key"], spoken(t)) for t in case.turns])

    def search(question: Json) -> list[str]:
        query = " OR ".join(re.findall(r"[^\W_]+", question["text"].lower()))
        found = database.execute("SELECT key FROM t(?) ORDER BY rank LIMIT ?", (query, limit))
        return [key for (key,) in found]

    return timed(case, began, search)


def cosine(case: Case, limit: int, embed: Embed) -> Run:
    """The nearest turns, each embedded whole, in memory."""
    began, turns = time.perf_counter(), embed([spoken(turn) for turn in case.turns])

    def search(question: Json) -> list[str]:
        scores = turns @ embed([question["text"]])[0]
        return [case.turns[number]["key"] for number in np.argsort(-scores)[:limit]]

    return timed(case, began, search)
