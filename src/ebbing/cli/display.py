"""How records look in a terminal."""

from collections.abc import Callable, Sequence
from typing import Any

from ebbing.cli.terminal import Styled, printable, say, table, wrapped
from ebbing.core import clock
from ebbing.core.ids import SHORT
from ebbing.text.ages import age
from ebbing.text.chunks import excerpt

Json = dict[str, Any]

_EXCERPT_BYTES = 400
_DEGRADED = {
    "model_unavailable": "No model, so this went by words alone. `ebbing status` says why.",
    "vectors_pending": "Some records have no vector yet, and were matched by their words alone.",
    "recall_busy": "recall_busy: too many recalls at once. Try again, or raise `recall_slots`.",
}


def ago(at: object) -> str:
    """Return how long ago a time, or its ISO form, was."""
    return age(clock.instant(str(at), "at"), clock.now())


def brief(record: Json, *, indent: str = "") -> None:
    """Print a record's heading, and its text or the passage that matched."""
    who = record["speaker"] or record["role"] or record["trust"]
    facts = [who, record["agent"], ago(record["at"]), record["project"] or "global"]
    facts += [f"#{tag}" for tag in record["tags"]]
    flags: list[Styled] = [(" · pinned", "magenta")] if record["pinned"] else []
    if record["muted"]:
        flags.append((" · muted", "yellow"))
    if record["valid_to"]:
        flags.append((f" · replaced {ago(record['valid_to'])}", "yellow"))
    say(
        indent,
        (record["id"][:SHORT], "cyan"),
        ("  " + " · ".join(filter(None, facts)), "dim"),
        *flags,
    )
    text = excerpt(record["text"], record.get("span") or (0, len(record["text"])), _EXCERPT_BYTES)
    paragraph(text, indent + "  ", "dim" if record["valid_to"] else "")
    if text != record["text"]:
        whole = f"{len(record['text']):,} characters: ebbing show {record['id'][:SHORT]}"
        say((f"{indent}  (shortened from {whole})", "dim"))


def paragraph(text: str, indent: str, style: str = "") -> None:
    """Print text indented, and wrapped if a person is looking."""
    for line in printable(text).split("\n"):
        for piece in wrapped(line, len(indent)):
            say((f"{indent}{piece}".rstrip(), style))


def listing(records: Sequence[Json], *, empty: Callable[[], str]) -> None:
    """Print records one below the other."""
    for number, record in enumerate(records):
        if number:
            say()
        brief(record)
    if not records:
        say(empty())


def recalled(result: Json, *, why: bool, empty: Callable[[], str]) -> None:
    """Print hits, each followed by the wordings that it replaced."""
    for number, hit in enumerate(result["hits"]):
        if number:
            say()
        for turn in hit["before"]:
            _aside(turn)
        brief(hit)
        for turn in hit["after"]:
            _aside(turn)
        if why:
            paragraph(f"score {hit['score']:.2f} = {reasons(hit['why'])}", "  ", "dim")
        chain = {hit["id"]}
        for old in result["anti_hits"]:
            if old["replaced_by"] in chain:
                chain.add(old["id"])
                brief(old, indent="    ")
    if result["degraded"]:
        say((_DEGRADED[result["degraded"]], "yellow"), stderr=True)
    if not result["hits"] and result["degraded"] != "recall_busy":
        say(empty())


def _aside(turn: Json) -> None:
    text = " ".join(excerpt(turn["text"], (0, len(turn["text"])), _EXCERPT_BYTES // 2).split())
    paragraph(f"{turn['speaker'] or turn['role']}: {text}", "  │ ", "dim")


def reasons(why: Json) -> str:
    """Return the terms of a score in one line, without those too small to matter."""
    return "  ".join(f"{name} {term:+.2f}" for name, term in why.items() if abs(term) >= 0.005)


def whole(record: Json) -> None:
    """Print every field of a record that has a value, then all of its text."""
    fields = {
        "id": record["id"],
        "said": f"{_time(record['at'])} ({ago(record['at'])})",
        "by": record["speaker"] or record["role"],
        "kind": record["kind"],
        "project": record["project"] or "global",
        "conversation": record["conversation"],
        "agent": record["agent"],
        "source": record["source"],
        "trust": record["trust"],
        "tags": ", ".join(record["tags"]),
        "tools": ", ".join(record["tools"]),
        "pinned": record["pinned"] and "yes",
        "muted": record["muted"] and "yes",
        "replaced": record["valid_to"]
        and f"{_time(record['valid_to'])}, by {record['replaced_by'][:SHORT]}",
    }
    table([((name, "dim"), value) for name, value in fields.items() if value])
    say()
    print(printable(record["text"]))


def _time(at: str) -> str:
    return clock.instant(at, "at").isoformat(" ", "minutes")
