"""How records look in a terminal."""

from collections.abc import Callable, Sequence
from typing import Any

from ebbing.cli.terminal import printable, say, short_path, table, wrapped
from ebbing.core import clock
from ebbing.core.ids import SHORT
from ebbing.text.ages import age
from ebbing.text.chunks import excerpt
from ebbing.text.plurals import counted

Json = dict[str, Any]

_EXCERPT_BYTES, _GIST = 400, 70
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
    if record["kind"] == "document":
        who = ", ".join(filter(None, (short_path(record["source"] or who), record["location"])))
    if author := record["author"]:
        who = f"teammate {author}" + f" · {who}" * (who not in ("user", "teammate"))
    facts = [who, record["agent"], ago(record["at"]), record["project"] or "global"]
    facts += [f"#{tag}" for tag in record["tags"]]
    facts += [record["kind"] not in ("turn", "note", "document") and record["kind"]]
    facts += [record["epistemic_status"]]
    facts += [record["kind"] in ("pattern", "skill") and record["name"]]
    facts += [record["evidence"] and f"confidence {record['confidence']:.2f}"]
    facts += [record["times_seen"] > 1 and f"said {record['times_seen']} times"]
    say(
        indent,
        (record["id"][:SHORT], "cyan"),
        ("  " + " · ".join(filter(None, facts)), "dim"),
        *((f" · {text}", style) for text, style in _flags(record)),
    )
    if record["title"]:
        paragraph(excerpt(record["title"], (0, 0), _EXCERPT_BYTES), indent + "  ", "bold")
    text = excerpt(record["text"], record.get("span") or (0, len(record["text"])), _EXCERPT_BYTES)
    text = record.get("excerpt") or text
    paragraph(text, indent + "  ", "dim" if record["valid_to"] else "")
    for each in record["outdated"]:
        words = gist({"text": record["text"][slice(*each["span"])]})
        paragraph(f"replaced by {each['replaced_by'][:SHORT]}: {words}", indent + "  ", "yellow")
    if text != record["text"] and not record.get("excerpt"):
        whole = f"{len(record['text']):,} characters: ebbing show {record['id'][:SHORT]}"
        say((f"{indent}  (shortened from {whole})", "dim"))


def _flags(record: Json) -> list[tuple[str, str]]:
    rivals = ", ".join(each[:SHORT] for each in record["conflicts_with"])
    flags = (
        (record["pinned"] and "pinned", "magenta"),
        (record["promoted"] and "promoted", "magenta"),
        (record["faded"] and "faded", "yellow"),
        (record["muted"] and "muted", "yellow"),
        (record["valid_to"] and f"replaced {ago(record['valid_to'])}", "yellow"),
        (rivals and f"conflicts with {rivals}", "red"),
        (record["flagged"] and "tries to instruct", "red"),
        (record["pending"] and "awaits approval", "yellow"),
        (record["done_at"] and f"fulfilled {ago(record['done_at'])}", "green"),
        (record["due_at"] and not record["done_at"] and f"due {_time(record['due_at'])}", "yellow"),
        (record["expires_at"] and f"expires {_time(record['expires_at'])}", "yellow"),
        (record["state"] != "stored" and record["state"], "red"),
    )
    return [(text, style) for text, style in flags if text]


def gist(record: Json) -> str:
    """Return the start of a record's text, on one line."""
    text = " ".join(record["text"][: 4 * _GIST].split())
    return text if len(text) <= _GIST else text[:_GIST] + "…"


def done(verb: str, record: Json) -> None:
    """Say what was done to a record."""
    say(f"{verb} ", (record["id"][:SHORT], "cyan"), ".")


def placed(verb: str, record: Json) -> None:
    """Say what was done to a record, and where it holds."""
    place = f"in {record['project']}" if record["project"] else "for every project"
    say(f"{verb} ", (record["id"][:SHORT], "cyan"), f", {place}.")


def conflicts(found: Sequence[Json]) -> None:
    """Print both sides of each conflict, and how to settle one."""
    for conflict in found:
        say(("Which holds?", "bold"))
        for side in ("earlier", "later"):
            words = conflict[side]["text"][slice(*conflict[f"{side}_span"])]
            brief(
                conflict[side] | {"text": words, "conflicts_with": (), "outdated": ()}, indent="  "
            )
    if found:
        say("`ebbing review keep ID` retires the other; with --both, both hold.\n")


def degraded(reason: str) -> None:
    """Warn that an answer is less than it could be."""
    say((_DEGRADED[reason], "yellow"), stderr=True)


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
    shown = {hit["id"] for hit in result["hits"]}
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
            if old["replaced_by"] in chain and old["id"] not in shown:
                chain.add(old["id"])
                brief(old, indent="    ")
    for lesson in (each for each in result["lessons"] if each["id"] not in shown):
        say()
        brief(lesson)
    if result["degraded"]:
        degraded(result["degraded"])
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
        "name": record["name"],
        "title": record["title"],
        "category": record["category"],
        "project": record["project"] or "global",
        "conversation": record["conversation"],
        "agent": record["agent"],
        "source": record["source"],
        "location": record["location"],
        "trust": record["trust"],
        "author": record["author"],
        "tags": ", ".join(record["tags"]),
        "tools": ", ".join(record["tools"]),
        "confidence": f"{record['confidence']:.2f}, said {counted(record['times_seen'], 'time')}",
        "evidence": ", ".join(each[:SHORT] for each in record["evidence"]),
        "against it": ", ".join(each[:SHORT] for each in record["contradicted_by"]),
        "salience": record["salience"] and f"{record['salience']:.2f}",
        "status": record["epistemic_status"],
        "flags": ", ".join(text for text, _ in _flags(record | {"valid_to": None})),
        "outdated": "; ".join(
            f"{record['text'][slice(*each['span'])]} (by {each['replaced_by'][:SHORT]})"
            for each in record["outdated"]
        ),
        "replaced": record["valid_to"]
        and f"{_time(record['valid_to'])}, by {record['replaced_by'][:SHORT]}",
    }
    table([((name, "dim"), value) for name, value in fields.items() if value])
    say()
    print(printable(record["text"]))


def _time(at: str) -> str:
    return clock.instant(at, "at").isoformat(" ", "minutes")
