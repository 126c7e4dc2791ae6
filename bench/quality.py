"""Evidence recall@10 on LoCoMo, beside plain BM25 and plain cosine."""

import argparse
import re
import sqlite3
import tempfile
from pathlib import Path
from statistics import mean

from bench.data import Case, evidence_recall, read_cases
from ebbing import Memory, Turn
from ebbing.core.home import Home
from ebbing.core.settings import Settings
from ebbing.encoders.embedder import get_embedder


def ebbing(case: Case) -> list[list[str]]:
    """Through `capture` and `recall`."""
    with tempfile.TemporaryDirectory() as home, Memory(home) as memory:
        records = memory.capture([Turn(**turn) for turn in case.turns])
        keys = {record.id: turn["key"] for record, turn in zip(records, case.turns, strict=True)}
        results = (memory.recall(each["text"], now=each["now"]) for each in case.questions)
        return [[keys[hit.id] for hit in result.hits] for result in results]


def bm25(case: Case) -> list[list[str]]:
    """SQLite's own BM25 over stemmed words."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5 (key UNINDEXED, text, tokenize = porter)")
    database.executemany("INSERT INTO t VALUES (:key, :speaker || ': ' || :text)", case.turns)
    query = "SELECT key FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10"
    cues = (" OR ".join(re.findall(r"\w+", each["text"].lower())) for each in case.questions)
    return [[key for (key,) in database.execute(query, [cue])] for cue in cues]


def cosine(case: Case) -> list[list[str]]:
    """The nearest turns, with the same model."""
    with tempfile.TemporaryDirectory() as home:
        embedder = get_embedder(Home(Path(home)), Settings(), download=True)
    turns = embedder.embed([f"{turn['speaker']}: {turn['text']}" for turn in case.turns])
    scores = embedder.embed([each["text"] for each in case.questions]) @ turns.T
    return [[case.turns[number]["key"] for number in (-row).argsort()[:10]] for row in scores]


def main() -> None:
    """Print one line for each system."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the evaluation sets")
    cases = read_cases(parser.parse_args().data / "locomo")
    for system in (ebbing, bm25, cosine):
        recalls = [
            evidence_recall(question, keys)
            for case in cases
            for question, keys in zip(case.questions, system(case), strict=True)
        ]
        print(f"{system.__name__:8} recall@10 {mean(recalls):.3f} on {len(recalls)} questions")


if __name__ == "__main__":
    main()
