"""What sleep learns: causes, lessons, root causes and actions; and that recall survives it."""

import random
import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from statistics import mean

import numpy as np

from bench import causal, data
from bench.data import Json
from bench.speed import sized
from bench.stores import copied, embed, fresh, stored
from ebbing import Memory, Turn
from ebbing.sleep import runner
from ebbing.sleep.extracting import extract
from ebbing.text.lessons import overlap

_NOW = datetime(2025, 6, 1, tzinfo=UTC)
_SERVICES = ("billing", "search", "checkout", "auth", "reports", "uploads", "mailer", "pricing")
OPTIONS: dict[str, Json] = {
    "default": {},
    "no recency": {"recency": 0},
    "+ mass": {"favour": ["mass"]},
    "+ hubs": {"favour": ["hubs"]},
    "+ all links": {"favour": ["links"]},
}


def _say(memory: Memory, text: str, conversation: str, days_ago: float) -> str:
    turn = Turn(text, conversation=conversation, at=_NOW - timedelta(days_ago))
    return memory.capture([turn])[0].id


def _chats(arguments: Json, count: int) -> data.Case:
    cases = data.read_cases(arguments["data"] / "longmemeval")[-count:]
    return data.Case("chats", data.background(cases), [])


def _extracted(said: Sequence[Sequence[str]]) -> list[list[tuple[str, str]]]:
    """Return the beliefs made of each group of texts."""
    with fresh() as home, Memory(home) as memory:
        ids = [[memory.remember(text).id for text in group] for group in said]
        extract(memory._context(), lambda *_: None)
        found = memory.beliefs()
    return [[(b.cause, b.effect) for b in found if b.evidence[0] in own] for own in ids]


def semeval(arguments: Json) -> None:
    """Every fifth sentence, none of which was trained on."""
    rows = causal.semeval(arguments["data"], held_out=True)
    found = _extracted([[row["text"]] for row in rows])
    unseen = [number for number, row in enumerate(rows) if row["id"] % 10]
    apart = causal.f1([rows[number] for number in unseen], [found[number] for number in unseen])
    length = mean(len(side.split()) for own in found for pair in own for side in pair)
    print(
        f"SemEval, {len(rows):,} sentences: F1 {causal.f1(rows, found):.3f}, "
        f"{apart:.3f} on the half that spans were not tuned on; {length:.1f} words a span"
    )


def lessons(_: Json) -> None:
    """A lesson is found if a belief has half of the telling words of each side."""
    lines = data.read_lines(data.SETS / "lessons-held-out.jsonl")
    judged = list(zip(lines, _extracted([line["observed"] for line in lines]), strict=True))
    found = [
        any(min(overlap(c, line["cause"]), overlap(e, line["effect"])) >= 0.5 for c, e in own)
        for line, own in judged
        if line["cause"]
    ]
    invented = mean(bool(own) for line, own in judged if not line["cause"])
    print(f"Lessons, {len(found)} with a cause: found {mean(found):.3f}; invented {invented:.3f}")


def chains(arguments: Json) -> None:
    """Each chain's three links are said in three conversations, among real chats."""
    lines, chats = (
        data.read_lines(data.SETS / f"chains-{arguments['split']}.jsonl"),
        _chats(arguments, 2),
    )
    with copied(chats, arguments["work"]) as memory:
        roots = [
            [_say(memory, text, f"{number}:{n}", 30 - n) for n, text in enumerate(line["said"])][-1]
            for number, line in enumerate(lines)
        ]

        def reached(**options: Json) -> list[bool]:
            results = (memory.recall(line["cue"], now=_NOW, **options) for line in lines)
            return [r in [h.id for h in own.hits] for r, own in zip(roots, results, strict=True)]

        figures = {"before a sleep": mean(reached())}
        memory.sleep()
        figures |= {name: mean(reached(**options)) for name, options in OPTIONS.items()}
        for line, is_right in zip(lines, reached(), strict=True):
            if arguments["errors"] and not is_right:
                print(
                    "   ",
                    line,
                    [
                        b.text
                        for b in memory.beliefs()
                        if memory.get(b.evidence[0]).text in line["said"]
                    ],
                )
    texts = [text for line in lines for text in line["said"]] + [t["text"] for t in chats.turns]
    cosines = (
        embed(arguments["work"], [line["cue"] for line in lines])
        @ embed(arguments["work"], texts).T
    )
    figures["plain cosine"] = mean(
        3 * n + 2 in np.argsort(-row)[:10] for n, row in enumerate(cosines)
    )
    print(f"Root cause in the top 10, {len(lines)} chains:", _rounded(figures))


def _rounded(figures: dict[str, float]) -> str:
    return "; ".join(f"{name} {figure:.3f}" for name, figure in figures.items())


def incidents(arguments: Json) -> None:
    """300 outages of ten types over 90 days, each with its fix, asked for in other words."""
    types, draw, known = data.read_lines(data.SETS / "incidents.jsonl"), random.Random(42), {}
    asked = [(own["type"], query) for own in types for query in own["queries"]]
    with fresh() as home, Memory(home) as memory:
        for number in range(300):
            own, age = draw.choice(types), 90 - number * 0.3
            report = draw.choice(own["reports"]).replace("{service}", draw.choice(_SERVICES))
            for text, later in ((report, 0), (draw.choice(own["fixes"]), 0.01)):
                known[_say(memory, text, str(number), age - later)] = (own["type"], age, text)
        memory.sleep()
        ids, vectors = list(known), embed(arguments["work"], [each[2] for each in known.values()])

        def by_cosine(cue: str) -> list[str]:
            return [ids[n] for n in np.argsort(-vectors @ embed(arguments["work"], [cue])[0])[:5]]

        systems = {"plain cosine": by_cosine} | {
            name: lambda cue, o=o: [h.id for h in memory.recall(cue, limit=5, now=_NOW, **o).hits]
            for name, o in OPTIONS.items()
        }
        for name, system in systems.items():
            right = mean(known[hit][0] == kind for kind, cue in asked for hit in system(cue))
            latest = [
                (k, known[hit]) for k, cue in asked for hit in system(f"latest case of: {cue}")
            ]
            print(
                f"Incidents, {name}: of the right type in the top 5 {right:.3f}; "
                "asked for the latest, "
                f"{mean(k == own[0] for k, own in latest):.3f}, "
                f"{mean(own[1] for _, own in latest):.0f} days old"
            )
        found = [(k, memory.actions(cue, limit=1), memory.pack(cue)) for k, cue in asked]
        first = mean(bool(own) and known[own[0].evidence[0]][0] == k for k, own, _ in found)
        offered = mean('kind="action"' in pack for _, _, pack in found)
        groups = [
            [known[r.id][0] for r in memory.topics.records(t.id, limit=999)]
            for t in memory.topics.all()
        ]
    purity = sum(max(map(own.count, own)) for own in groups) / sum(map(len, groups))
    print(
        f"Incidents: first action right {first:.3f}, one offered in a pack {offered:.3f}; "
        f"{len(groups)} topics, purity {purity:.3f}"
    )


def recall(arguments: Json) -> None:
    """The figures of `bench.quality`, before and after a sleep, with each option."""
    for name, every in (("locomo", 1), ("longmemeval", arguments["every"])):
        scores: dict[str, list[list[float]]] = {}
        for case in data.read_cases(arguments["data"] / name)[::every]:
            with (
                stored(case, arguments["work"]) as (_, keys),
                copied(case, arguments["work"]) as memory,
            ):
                for option, options in ({"before a sleep": {}} | OPTIONS).items():
                    if option == "default":
                        memory.sleep()
                    scores.setdefault(option, []).extend(
                        _scores(memory, case, keys, question, options)
                        for question in case.questions
                    )
        for option, own in scores.items():
            print(
                f"{name}, {len(own)} questions, {option}:",
                np.mean(own, axis=0).round(3),
                flush=True,
            )


def _scores(
    memory: Memory, case: data.Case, keys: Json, question: Json, options: Json
) -> list[float]:
    is_long = len(case.questions) == 1
    hits = memory.recall(
        question["text"], now=question["now"], limit=100 if is_long else 10, **options
    ).hits
    found = [keys[hit.id] for hit in hits if hit.id in keys]
    if not is_long:
        return [data.evidence_recall(question, found)]
    own = data.conversations_found(case, question, found)
    return [any(own), all(own)]


def retention(arguments: Json) -> None:
    """50 facts at a time, then 30 real conversations with a sleep after each."""
    lines = data.read_lines(data.SETS / f"facts-{arguments['split']}.jsonl")[:200]
    later, figures = dict[str, list[Turn]](), []
    for turn in _chats(arguments, 1).turns:
        later.setdefault(turn["conversation"], []).append(Turn(**turn | {"at": None}))
    for own in (lines[start::4] for start in range(4)):
        with fresh() as home, Memory(home) as memory:
            turns = [Turn(line["fact"], conversation=f"f{n}") for n, line in enumerate(own)]
            asked = [(r.id, x["cue"]) for r, x in zip(memory.capture(turns), own, strict=True)]
            first = _share_found(memory, asked)
            for turns in list(later.values())[:30]:
                memory.capture(turns)
                memory.sleep()
            figures.append((first, _share_found(memory, asked)))
    first, last = np.mean(figures, axis=0)
    print(f"4 times 50 facts in the top 10: at first {first:.3f}, after 30 sleeps {last:.3f}")


def _share_found(memory: Memory, asked: Sequence[tuple[str, str]]) -> float:
    return mean(id in [hit.id for hit in memory.recall(cue).hits] for id, cue in asked)


def cost(arguments: Json) -> None:
    """A first full sleep, and then one after 200 new turns, in seconds of CPU on all cores.

    As when an agent works, the store has a hundred replies to a prompt. Half of the new turns are
    prompts, which cost the most, so this errs on the high side.
    """
    turns = _chats(arguments, 117).turns
    prompts = [turn["key"] for turn in turns if turn["role"] == "user"]
    left_out = set(prompts) - set(prompts[::100])
    earlier = [turn for turn in turns[:-200] if turn["key"] not in left_out]
    with copied(sized(earlier, [], arguments["size"]), arguments["work"]) as memory:
        seconds = []
        for new in ([], turns[-200:]):
            memory.capture([Turn(**turn) for turn in new])
            started = time.process_time()
            slept = runner.sleep(memory._context(), partial(print, end="  \r", file=sys.stderr))
            seconds.append(time.process_time() - started)
            print(slept, flush=True)
    full, more = seconds
    print(
        f"Sleep in {arguments['size']:,} turns: {full:.0f} s of CPU; "
        f"after 200 more {more:.1f} s ({more / full:.2%})"
    )


PARTS = {p.__name__: p for p in (semeval, lessons, chains, incidents, recall, retention, cost)}


def main() -> None:
    """Print each part's figures."""
    parser = data.parser(__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every nth LongMemEval case")
    parser.add_argument("--size", type=int, default=100_000, help="turns in the store for `cost`")
    data.run_parts(parser, PARTS)


if __name__ == "__main__":
    main()
