"""Commands on sleep and what it has learned, and asking a question."""

from typing import Annotated, Any

import typer

from ebbing.cli import display
from ebbing.cli.display import Json
from ebbing.cli.options import AllProjects, Limit, OptionalLimit, Text, text_option, with_filters
from ebbing.cli.shell import Shell, add_commands, group
from ebbing.cli.terminal import argument_text, given_text, progress_bar, say, table
from ebbing.core import problems
from ebbing.core.ids import SHORT
from ebbing.core.knowledge import Slept
from ebbing.text.plurals import counted

Query = Annotated[list[str] | None, typer.Argument(metavar="WORDS", help="Only those that fit.")]
_HINDER_SLEEP = ("entailment", "model", "mirror", "llm", "sleep-")  # how problems' topics begin
_YET = "`ebbing sleep` learns them from what was said."


def sleep(shell: Shell) -> None:
    """Learn from what is new, now. The daemon does it by itself when idle."""
    from ebbing.sleep import runner

    shell.client.reach_daemon()
    context = shell.client.engine(downloads=True).context(shell.client.caller)
    with progress_bar() as show:
        slept = runner.sleep(context, show)
    shell.answer(slept, _slept)
    for problem in problems.open_problems(shell.home):
        if problem.topic.startswith(_HINDER_SLEEP):
            say((problem.message, "yellow"), stderr=True)


def _slept(slept: Slept) -> None:
    lines = [
        f"{counted(count, noun)} {rest}"
        for count, noun, rest in (
            (slept.replaced, "statement", "replaced. `ebbing log` shows which."),
            (slept.conflicts, "conflict", "found. `ebbing review` settles them."),
            (slept.offers, "preference", "may hold in every project. `ebbing review` asks."),
            (slept.beliefs, "belief", "formed. `ebbing beliefs` lists them."),
            (slept.actions, "action", "learned. `ebbing actions` lists them."),
            (slept.confirmed, "lesson", "confirmed."),
            (slept.contradicted, "lesson", "contradicted."),
            (slept.topics, "topic", "named. `ebbing topics` lists them."),
            (slept.insights, "insight", "written. `ebbing recent --kind insight` shows them."),
            (slept.links, "link", "found."),
            (slept.tuned, "parameter", "of the profile tuned."),
            (slept.faded, "record", "faded. `ebbing log` shows which."),
            (slept.repeats, "repeat", "counted."),
            (slept.expired, "record", "expired and destroyed."),
            (slept.mirrored, "file", "mirrored."),
            (slept.embedded, "record", "given vectors."),
        )
        if count
    ]
    if slept.skipped:
        lines.append(
            f"Skipped for want of a model: {', '.join(slept.skipped)}. See `ebbing status`."
        )
    if slept.failed:
        lines.append(f"Failed: {', '.join(slept.failed)}.")
    say("\n".join(lines) or "Nothing new to learn.")


def _where(all_projects: bool) -> str:
    return "" if all_projects else " here; `-a` looks in every project"


def _heading(found: Json, against: list[str]) -> None:
    evidence = ", ".join(each[:SHORT] for each in found["evidence"][:4])
    evidence += " …" * (len(found["evidence"]) > 4)
    say(
        (found["id"][:SHORT], "cyan"),
        (f"  confidence {found['confidence']:.2f} · from {evidence}", "dim"),
        (
            f" · {counted(len(against), 'exception')}: {against[0][:SHORT]}" if against else "",
            "red",
        ),
    )


def _lessons(shell: Shell, name: str, words: list[str] | None, **options: Any) -> None:
    found = shell.client.call(
        name, query=(words and argument_text(" ".join(words))) or None, **options
    )

    def show(_: object) -> None:
        for each in found:
            _heading(each, each.get("contradicted_by", []))
            if each.get("conditions"):
                display.paragraph(f"When: {each['conditions']}", "  ", "bold")
            display.paragraph(each.get("text") or each["action"], "  ")
        if not found:
            where = _where(options["all_projects"])
            say(f"No {name}{' fit that' * bool(words)}{where}. {_YET}")

    shell.answer({name: found}, show)


def beliefs(
    shell: Shell,
    words: Query = None,
    limit: OptionalLimit = None,
    all_projects: AllProjects = False,
) -> None:
    """List the causes and effects that were learned."""
    _lessons(shell, "beliefs", words, limit=limit, all_projects=all_projects)


def actions(
    shell: Shell, words: Query = None, limit: Limit = 10, all_projects: AllProjects = False
) -> None:
    """List what helped before, with a trouble or with any."""
    _lessons(shell, "actions", words, limit=limit, all_projects=all_projects)


@with_filters
def ask(shell: Shell, words: Text = None, **filters: Any) -> None:
    """Answer a question from memory, with citations. Without an LLM, show the best passages."""
    shell.answer(shell.client.call("ask", question=given_text(words), **filters), _answer)


def _answer(answer: Json) -> None:
    if answer["text"]:
        display.paragraph(answer["text"], "")
    for number, hit in enumerate(answer["passages"], 1):
        if hit["id"] in answer["cited"] or not answer["text"]:
            say(("\n" * bool(answer["text"] or number > 1) + f"[{number}]", "bold"))
            display.brief(hit)
    if answer["note"]:
        say((answer["note"], "yellow"), stderr=bool(answer["passages"]))


@with_filters
def complete(shell: Shell, words: Text = None, **filters: Any) -> None:
    """Find the memory that a half-remembered fragment came from."""
    hit = shell.client.call("complete", fragment=given_text(words), **filters)
    none = "No memory has most of those words. `ebbing recall` goes by meaning."
    shell.answer({"hit": hit}, lambda _: display.whole(hit) if hit else say(none))


def events(
    shell: Shell,
    kind: Annotated[str | None, typer.Argument(metavar="KIND", help="Such as slept.")] = None,
    since: Annotated[str | None, text_option("From this date or time on.", "TIME")] = None,
    severity: Annotated[str | None, text_option("info, warning or critical.", "LEVEL")] = None,
    limit: Limit = 30,
) -> None:
    """List what Ebbing did lately."""
    found = shell.client.call("events", kind=kind, since=since, severity=severity, limit=limit)
    rows = [
        (
            (display.ago(event["at"]), "dim"),
            (event["kind"], "bold" if event["severity"] == "info" else "red"),
            " ".join(f"{name}={value}" for name, value in event["details"].items()),
        )
        for event in found
    ]
    shell.answer({"events": found}, lambda _: table(rows) if rows else say("No events."))


def list_(shell: Shell, limit: Limit = 30, all_projects: AllProjects = False) -> None:
    """List what your memories are about, the liveliest topic first."""
    found = shell.client.call("topics.all", limit=limit, all_projects=all_projects)

    def lines(_: object) -> None:
        for topic in found:
            _topic(topic, 1)
        if not found:
            say(f"No topics{_where(all_projects)}. {_YET}")

    shell.answer({"topics": found}, lines)


def _topic(topic: Json, sentences: int) -> None:
    facts = [counted(topic["size"], "record"), topic["project"], display.ago(topic["last_at"])]
    about = "  " + " · ".join(filter(None, facts))
    say((topic["id"][:SHORT], "cyan"), (f"  {topic['name']}", "bold"), (about, "dim"))
    for text in list(filter(None, [topic["digest"], *topic["summary"]]))[:sentences]:
        display.paragraph(text, "  ")


def show(
    shell: Shell,
    topic: Annotated[list[str], typer.Argument(metavar="TOPIC", help="Its id or name.")],
    limit: Limit = 20,
    all_projects: AllProjects = False,
) -> None:
    """Show one topic, with its records."""
    given = {"topic": argument_text(" ".join(topic)), "all_projects": all_projects}
    found = shell.client.call("topics.get", **given)
    found["records"] = shell.client.call("topics.records", **given, limit=limit)

    def lines(_: object) -> None:
        _topic(found, 4)
        say()
        display.listing(found["records"], empty=str)

    shell.answer(found, lines)


def recurring(shell: Shell, all_projects: AllProjects = False) -> None:
    """List tool sequences, requests and lessons that keep coming back."""
    found = shell.client.call("topics.recurring", all_projects=all_projects)

    def lines(_: object) -> None:
        for each in found:
            _heading(each, each["exceptions"])
            display.paragraph(f"{each['kind']}: {each['text']}", "  ")
        if not found:
            say("Nothing recurs yet.")

    shell.answer({"recurring": found}, lines)


topics = group(list_, "See what your memories are about, and what keeps coming back.")
add_commands(topics, list_, show, recurring)
