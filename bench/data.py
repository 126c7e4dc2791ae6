"""The evaluation sets, each as cases: a store's turns, and the questions asked of it.

The public sets live outside this repository. Those in `sets/` are model-written and model-labelled.
"""

import argparse
import gzip
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Json = dict[str, Any]
SETS = Path(__file__).parent / "sets"
FOLDS = 5
_NOW = datetime(2024, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Case:
    """One store's turns, and the questions asked of it. No evidence means: keep silent."""

    id: str
    turns: list[Json]
    questions: list[Json]


def parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the arguments that every benchmark takes."""
    made = argparse.ArgumentParser(description=description)
    made.add_argument("data", type=Path, help="the folder of the public evaluation sets")
    made.add_argument("--work", type=Path, default=Path(".bench"), help="a folder for caches")
    return made


def run_parts(made: argparse.ArgumentParser, parts: Mapping[str, Callable[[Json], None]]) -> None:
    """Run the chosen parts of a benchmark, each with all of the arguments."""
    made.add_argument("--parts", nargs="*", choices=parts, default=list(parts))
    made.add_argument("--split", choices=("held-out", "tuning"), default="held-out")
    made.add_argument("--errors", action="store_true", help="list them; not for held-out sets")
    arguments = made.parse_args()
    for name in arguments.parts:
        parts[name](vars(arguments))


def read_lines(path: Path) -> list[Json]:
    """Return the objects in a JSON Lines file, which may be compressed."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return [json.loads(line) for line in file]


def read_cases(folder: Path) -> list[Case]:
    """Return every case of LoCoMo or LongMemEval. A case's questions share its fold."""
    lines = [line for path in sorted(folder.glob("cases*.jsonl*")) for line in read_lines(path)]
    if not lines:
        raise SystemExit(f"{folder} holds no cases*.jsonl. Name the folder of the evaluation sets.")
    return [
        Case(line["id"], line["turns"], [q | {"fold": number % FOLDS} for q in line["questions"]])
        for number, line in enumerate(lines)
    ]


def user_turns_only(cases: Sequence[Case]) -> list[Case]:
    """Leave the assistant out, as published LongMemEval figures do."""
    return [replace(case, turns=[t for t in case.turns if t["role"] == "user"]) for case in cases]


def background(cases: Sequence[Case]) -> list[Json]:
    """Return several cases' turns as one store's."""
    return [
        turn | {name: f"{case.id}/{turn[name]}" for name in ("key", "conversation")}
        for case in cases
        for turn in case.turns
    ]


def working_sessions() -> list[Case]:
    """Return four software projects' conversations with an assistant, and later prompts."""
    return [
        Case(
            line["id"],
            [
                _turn(text, f"{number}:{place}", f"c{number}", 60 - number, place, role)
                for number, conversation in enumerate(line["conversations"])
                for place, (role, text) in enumerate(conversation)
            ],
            [_question(each["text"], each["evidence"], fold) for each in line["prompts"]],
        )
        for fold, line in enumerate(read_lines(SETS / "sessions-tuning.jsonl"))
    ]


def associations() -> list[list[str]]:
    """Return lines of a memory and tasks that need it, linked by knowledge and not by words."""
    lines = (SETS / "associations-training.tsv").read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines]


def self_contained() -> list[str]:
    """Return prompts that need no memory, apart from those that the gate is fitted on."""
    return (SETS / "no-context-training.txt").read_text("utf-8").splitlines() + small_talk()[80:]


def small_talk() -> list[str]:
    """Return pleasantries."""
    return (SETS / "small-talk-training.txt").read_text("utf-8").splitlines()


def long_replies(cases: Sequence[Case]) -> list[Case]:
    """Return some LongMemEval cases, asked for details in the assistant's long replies."""
    lines = read_lines(SETS / "replies-tuning.jsonl")
    asked = [
        replace(
            case, questions=[case.questions[0] | line for line in lines if line["case"] == case.id]
        )
        for case in cases
    ]
    return [case for case in asked if case.questions]


def mentoring(dialogue: Json) -> Case:
    """Return a MemoryCode dialogue as a store, with a session every three days."""
    count = len(dialogue["sessions"])
    turns = [
        _turn(text, f"{number}:{place}", str(number), 3 * (count - number), place)
        | {"speaker": speaker or None}
        for number, session in enumerate(dialogue["sessions"])
        for place, (speaker, text) in enumerate(session["turns"])
    ]
    return Case(str(dialogue["id"]), turns, [])


def documents(folder: Path, others: list[Json]) -> Case:
    """Return XQuAD's English paragraphs as lone records among other turns, with their questions."""
    paragraphs = read_lines(folder / "paragraphs.en.jsonl")
    return Case(
        "documents",
        [*others, *(_turn(each["text"], each["id"], None, 200, 0) for each in paragraphs)],
        [
            _question(each["question"], [each["paragraph"]], number)
            for number, each in enumerate(read_lines(folder / "questions.en.jsonl"))
        ],
    )


def memories_among(lines: Sequence[Json], others: list[Json], size: int) -> Iterator[Case]:
    """Put `size` memories at a time among other turns, and ask their prompts and unrelated ones.

    Every second memory is a lone note; the others are turns that an assistant acknowledged. The
    prompts of the next store's memories are asked too, as tasks for which nothing is stored.
    """
    fitting = list(enumerate(line for line in lines if line["memory"]))
    unrelated = list(enumerate(line for line in lines if not line["memory"]))
    count = -(-len(fitting) // size)
    for group in range(count):
        turns, questions = list(others), []
        for number, line in fitting[group::count]:
            key, conversation = (
                f"memory-{number}",
                f"told-{number}" if number // count % 2 else None,
            )
            turns.append(_turn(line["memory"], key, conversation, 30 + number, 0))
            if conversation:
                turns.append(
                    _turn("Noted.", f"{key}-ok", conversation, 30 + number, 1, "assistant")
                )
            questions.append(_question(line["prompt"], [key], number))
        questions += [_question(line["prompt"], [], n) for n, line in unrelated[group::count]]
        for number, line in fitting[(group + 1) % count :: count] if count > 1 else ():
            questions.append(_question(line["prompt"], [], number) | {"type": "not stored"})
        yield Case(f"memories-{group}", turns, questions)


def _turn(
    text: str, key: str, conversation: str | None, days_ago: int, place: int, role: str = "user"
) -> Json:
    at = (_NOW - timedelta(days=days_ago, minutes=-place)).isoformat()
    return {
        "key": key,
        "conversation": conversation,
        "role": role,
        "speaker": None,
        "text": text,
        "at": at,
    }


def _question(text: str, evidence: list[str], number: int) -> Json:
    kind = "fitting" if evidence else "unrelated"
    return {
        "text": text,
        "now": _NOW.isoformat(),
        "evidence": evidence,
        "type": kind,
        "fold": number % FOLDS,
    }


def evidence_recall(question: Json, keys: Sequence[str], k: int = 10) -> float:
    """Return the share of a question's evidence turns among the first k."""
    return len(set(keys[:k]) & set(question["evidence"])) / len(set(question["evidence"]))


def conversations_found(case: Case, question: Json, keys: Sequence[str], k: int = 5) -> list[bool]:
    """Tell which of a question's conversations are among the first k of the first 100 hits."""
    conversation = {turn["key"]: turn["conversation"] for turn in case.turns}
    first = list(dict.fromkeys(conversation[key] for key in keys[:100]))[:k]
    return [wanted in first for wanted in question["conversations"]]
