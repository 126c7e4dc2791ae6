"""How well Ebbing, two baselines and the peers recall, and how well Ebbing's packs fit."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import mean

from bench import baselines, data
from bench.chart import bar_chart
from bench.data import Case
from bench.peers.launch import PEERS, run_peer
from bench.stores import embed, stored, vectors_file
from ebbing.text.tokens import count_tokens

Keys = list[list[list[str]]]  # for each case, for each question, the hits' keys
SYSTEMS = ("ebbing", "bm25", "cosine", *PEERS)


def answers(system: str, cases: Sequence[Case], work: Path, limit: int) -> Keys:
    """Ask every question. The peers get a limit of 100 always, as they rank better with it."""
    if system == "ebbing":
        return [_ebbing(case, work, limit) for case in cases]
    if system == "bm25":
        return [baselines.bm25(case, limit).keys for case in cases]
    if system == "cosine":
        return [baselines.cosine(case, limit, partial(embed, work)).keys for case in cases]
    for case in cases:  # so that the peers need not embed anything themselves
        embed(work, [*map(baselines.spoken, case.turns), *(q["text"] for q in case.questions)])
    runs = run_peer(system, list(cases), work=work, limit=100, vectors=vectors_file(work))
    return [run.keys for run in runs]


def _ebbing(case: Case, work: Path, limit: int) -> list[list[str]]:
    with stored(case, work) as (memory, keys):
        results = (memory.recall(q["text"], now=q["now"], limit=limit) for q in case.questions)
        return [[keys[hit.id] for hit in result.hits] for result in results]


def figures(cases: Sequence[Case], found: Keys, *, by_conversation: bool) -> list[float]:
    """Return any@5 and all@5, or else evidence recall@10."""
    asked = [
        (case, question, keys)
        for case, own in zip(cases, found, strict=True)
        for question, keys in zip(case.questions, own, strict=True)
    ]
    if not by_conversation:
        return [mean(data.evidence_recall(question, keys) for _, question, keys in asked)]
    hits = [data.conversations_found(*each) for each in asked]
    return [mean(map(any, hits)), mean(map(all, hits))]


def pack_figures(cases: Sequence[Case], work: Path) -> list[float]:
    """Return how often the memory is brought, how often others get nothing, and the mean size."""
    brought, silent, sizes = [], [], []
    for case in cases:
        texts = {turn["key"]: turn["text"] for turn in case.turns}
        with stored(case, work) as (memory, _):
            for question in (each for each in case.questions if each["type"] != "not stored"):
                pack = memory.pack(question["text"], now=question["now"])
                if question["evidence"]:
                    brought.append(any(texts[key] in pack for key in question["evidence"]))
                else:
                    silent.append(not pack)
                sizes += [count_tokens(pack)] * bool(pack)
    return [mean(brought), mean(silent), mean(sizes)]


def print_packs(locomo: list[Case], long: list[Case], work: Path) -> None:
    """Print the held-out prompts' figures. These assistant chats are not the ones tuned on."""
    lines = data.read_lines(data.SETS / "packs-held-out.jsonl")
    print("\n| Store | Brought | Silent | Tokens |\n|---|---|---|---|")
    for name, others, size in (
        ("8 memories", [], 8),
        ("130 memories", [], 130),
        ("130 memories among people's chats", data.background(locomo), 130),
        ("130 memories among assistant chats", data.background(long[-6:]), 130),
    ):
        brought, silent, tokens = pack_figures(list(data.memories_among(lines, others, size)), work)
        print(f"| {name} ({len(others):,} turns) | {brought:.2f} | {silent:.2f} | {tokens:.0f} |")


def main() -> None:
    """Print two Markdown tables."""
    parser = data.parser(__doc__)
    parser.add_argument("--systems", nargs="*", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--chart", type=Path, help="write a chart of LoCoMo's figures here")
    arguments = parser.parse_args()
    locomo, long = (data.read_cases(arguments.data / name) for name in ("locomo", "longmemeval"))
    print("| System | LoCoMo recall@10 | User turns any@5 | all@5 | All turns any@5 | all@5 |")
    print("|---|---|---|---|---|---|")
    bars = {}
    for system in arguments.systems:
        row = figures(locomo, answers(system, locomo, arguments.work, 10), by_conversation=False)
        # spaCy would have to parse 57 MB of the assistant's replies.
        for cases in (data.user_turns_only(long), long)[: 1 if system == "mem0+keywords" else 2]:
            row += figures(cases, answers(system, cases, arguments.work, 100), by_conversation=True)
        print(f"| {system} | {' | '.join(f'{figure:.3f}' for figure in row)} |", flush=True)
        bars[system] = row[0]
    if arguments.chart:
        arguments.chart.write_text(bar_chart("LoCoMo: evidence recall@10", bars, "ebbing"))
    print_packs(locomo, long, arguments.work)


if __name__ == "__main__":
    main()
