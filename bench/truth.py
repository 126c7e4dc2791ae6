"""What still holds: changes in passing, `check`, corrections and conflicts."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from statistics import mean

from bench import data
from bench.data import Json
from bench.stores import copied, fresh, stored
from ebbing import Memory, Record, Turn

_START = datetime(2024, 1, 1, tzinfo=UTC)


def _say(memory: Memory, text: str, day: int, conversation: str) -> Record:
    return memory.capture([Turn(text, conversation=conversation, at=_START + timedelta(day))])[0]


def _is_retired(record: Record) -> bool:
    return bool(record.valid_to or record.outdated)


def changes(arguments: Json) -> None:
    """Each pair alone in a project; then the changes together in one store, among real turns."""
    lines = data.read_lines(data.SETS / f"changes-{arguments['split']}.jsonl")
    with fresh() as home:
        for number, line in enumerate(lines):
            with Memory(home, project=f"p{number}") as memory:
                line["ids"] = [
                    _say(memory, line[k], d, k).id for k, d in (("first", 0), ("later", 30))
                ]
        with Memory(home) as memory:
            memory.sleep()
            _print_changes(
                "each pair alone", memory, lines, lambda n: {"project": f"p{n}"}, arguments
            )
    others = data.user_turns_only(data.read_cases(arguments["data"] / "longmemeval")[-2:])
    with fresh() as home, Memory(home) as memory:
        memory.capture([Turn(**turn) for turn in data.background(others)])
        for side, day in (("first", 0), ("later", 30)):
            for number, line in enumerate(lines):
                line["ids"][day > 0] = _say(memory, line[side], day, f"{side}{number}").id
        memory.sleep()
        _print_changes(
            f"all among {memory.stats().records:,} turns", memory, lines, lambda _: {}, arguments
        )


def _print_changes(
    name: str, memory: Memory, lines: Sequence[Json], where: Callable[[int], Json], arguments: Json
) -> None:
    retired, first, quoted, wrong, flagged, crossed = [], [], [], [], [], []
    for number, line in enumerate(lines):
        old, new = memory.get(line["ids"][0]), line["ids"][1]
        heirs = {old.replaced_by, *(each.replaced_by for each in old.outdated)} - {None}
        if line["replaces"]:
            retired.append(_is_retired(old))
            for cue, own in ((line["cue"], first), (line["first"], quoted)):
                hits = [hit.id for hit in memory.recall(cue, **where(number)).hits]
                own.append(next((each for each in hits if each in (new, old.id)), None) == new)
        else:
            wrong.append(new in heirs)
            crossed.append(bool(heirs - {new}))
            flagged.append(new in old.conflicts_with)
        is_right = first[-1] if line["replaces"] else not heirs
        if arguments["errors"] and not is_right:
            print(
                "   ",
                line["replaces"],
                line["first"],
                "|",
                line["later"],
                [memory.get(h).text for h in heirs - {new}],
            )
    print(
        f"Changes, {name}: old retired {mean(retired):.3f}, current first {mean(first):.3f}, "
        f"and {mean(quoted):.3f} if the cue is the old wording; "
        f"look-alikes retired {mean(wrong):.3f}, flagged {mean(flagged):.3f}, "
        f"retired by another pair's words {mean(crossed):.3f}"
    )


def check(arguments: Json) -> None:
    """All that was said in one store, and four verdicts in equal numbers."""
    lines = data.read_lines(data.SETS / f"check-{arguments['split']}.jsonl")
    with fresh() as home, Memory(home) as memory:
        for number, line in enumerate(lines):
            for place, text in enumerate(line["said"]):
                _say(memory, text, 30 * place, f"{number}:{place}")
        for moment in ("before", "after"):
            verdicts = [(line["verdict"], memory.check(line["claim"]).verdict) for line in lines]
            false = mean(got == "supported" for wanted, got in verdicts if wanted != "supported")
            right = mean(wanted == got for wanted, got in verdicts)
            print(f"Check, {moment} a sleep: right {right:.3f}, falsely supported {false:.3f}")
            memory.sleep()
    for line, (wanted, got) in zip(lines, verdicts, strict=True):
        if arguments["errors"] and wanted != got:
            print("   ", wanted, got, line["said"], line["claim"])


def corrections(arguments: Json) -> None:
    """Correct each change's first statement to its second, among real turns."""
    lines = data.read_lines(data.SETS / f"changes-{arguments['split']}.jsonl")
    lines = [line for line in lines if line["replaces"]]
    with copied(data.read_cases(arguments["data"] / "locomo")[0], arguments["work"]) as memory:
        olds = [memory.remember(line["first"]) for line in lines]
        news = [
            memory.correct(old.id, line["later"]) for old, line in zip(olds, lines, strict=True)
        ]
        results = [memory.recall(old.text) for old in olds]
    new = mean(n.id in [hit.id for hit in r.hits] for n, r in zip(news, results, strict=True))
    old = mean(o.id in [hit.id for hit in r.anti_hits] for o, r in zip(olds, results, strict=True))
    print(f"After `correct`: new wording in the top 10 {new:.3f}, old wording reachable {old:.3f}")


def locomo(arguments: Json) -> None:
    """Nearly all of these turns stay true, and recall must not suffer."""
    counts, recalls, seconds = Counter[str](), [], 0.0
    for case in data.read_cases(arguments["data"] / "locomo"):
        with (
            stored(case, arguments["work"]) as (_, keys),
            copied(case, arguments["work"]) as memory,
        ):
            started = time.perf_counter()
            counts["conflicts"] += memory.sleep().conflicts
            seconds += time.perf_counter() - started
            for record in memory.recent(limit=len(keys)):
                counts["turns"] += 1
                counts["retired whole"] += bool(record.valid_to)
                counts["with a sentence retired"] += bool(record.outdated)
                spans = [(each.span, each.replaced_by) for each in record.outdated]
                for span, by in spans or [((None,), record.replaced_by)] * bool(record.valid_to):
                    print("   ", record.text[slice(*span)], "←", memory.get(by).text[:300])
            for question in case.questions:
                hits = memory.recall(question["text"], now=question["now"]).hits
                recalls.append(data.evidence_recall(question, [keys[hit.id] for hit in hits]))
    print(f"LoCoMo after a sleep of {seconds:.0f} s: {dict(counts)}, recall@10 {mean(recalls):.3f}")


def memorycode(arguments: Json) -> None:
    """The cue is the rule without its value. Labels are per session, so sessions are ranked."""
    dialogues = data.read_lines(arguments["data"] / "memorycode" / "dialogues.jsonl")
    latest_first: dict[str, list[bool]] = {"before": [], "after": []}
    for dialogue in dialogues[:: arguments["every"]]:
        rules: dict[int, list[tuple[int, str]]] = {}
        for number, session in enumerate(dialogue["sessions"]):
            for rule in session["rules"]:
                rules.setdefault(rule["rule"], []).append((number, rule["text"]))
        if not (changed := [own for own in rules.values() if len(own) > 1]):
            continue
        with copied(data.mentoring(dialogue), arguments["work"]) as memory:
            for moment, own in latest_first.items():
                if moment == "after":
                    memory.sleep()
                own += [_is_latest_first(memory, versions, arguments) for versions in changed]
    for moment, own in latest_first.items():
        print(
            f"MemoryCode, {len(own)} changed rules, {moment} a sleep: latest first {mean(own):.3f}"
        )


def _is_latest_first(memory: Memory, versions: list[tuple[int, str]], arguments: Json) -> bool:
    wordings = [text.split() for _, text in versions]
    cue = " ".join(word for word in wordings[-1] if all(word in other for other in wordings))
    sessions = [str(number) for number, _ in versions]
    hits = [hit for hit in memory.recall(cue, limit=100).hits if hit.conversation in sessions]
    is_right = bool(hits) and hits[0].conversation == sessions[-1]
    if arguments["errors"] and not is_right and memory._engine.usage.latest().get("sleep"):
        print(
            "   ", cue, versions[-2:], [(h.conversation, h.text[slice(*h.span)]) for h in hits[:2]]
        )
    return is_right


def prosecco(arguments: Json) -> None:
    """People's real contradictions, many of them rhetorical. None should retire anything."""
    lines = data.read_lines(arguments["data"] / "prosecco" / "pairs.jsonl")
    with fresh() as home:
        ids = []
        for number, line in enumerate(lines):
            with Memory(home, project=f"p{number}") as memory:
                ids.append(_say(memory, line["a"], 0, "a").id)
                _say(memory, line["b"], 1, "b")
        with Memory(home) as memory:
            memory.sleep()
            found = [memory.get(each) for each in ids]
    for name, wanted in (("contradictions", True), ("compatible pairs", False)):
        own = [r for r, line in zip(found, lines, strict=True) if line["contradiction"] == wanted]
        flagged, retired = mean(bool(r.conflicts_with) for r in own), mean(map(_is_retired, own))
        print(f"ProSeCCo, {len(own)} {name}: flagged {flagged:.3f}, retired {retired:.3f}")


PARTS = {
    part.__name__: part for part in (changes, check, corrections, locomo, memorycode, prosecco)
}


def main() -> None:
    """Print each part's figures."""
    parser = data.parser(__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every nth MemoryCode dialogue")
    data.run_parts(parser, PARTS)


if __name__ == "__main__":
    main()
