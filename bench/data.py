"""Reading the evaluation sets, which live outside this repository."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Case:
    """One store's turns, and the questions asked of it."""

    id: str
    turns: list[dict[str, Any]]
    questions: list[dict[str, Any]]


def read_cases(folder: Path) -> list[Case]:
    """Return every case of one set."""
    cases = []
    for path in sorted(folder.glob("cases*.jsonl*")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            cases += [Case(**json.loads(line)) for line in file]
    if not cases:
        raise SystemExit(f"{folder} holds no cases*.jsonl. Name the folder of the evaluation sets.")
    return cases


def evidence_recall(question: dict[str, Any], keys: list[str], k: int = 10) -> float:
    """Return the share of a question's evidence turns among the first k."""
    return len(set(keys[:k]) & set(question["evidence"])) / len(set(question["evidence"]))
