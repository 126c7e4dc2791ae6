"""Commands about what still holds."""

from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Annotated

import typer

from ebbing.cli import display
from ebbing.cli.display import Json
from ebbing.cli.options import Id, Text, text_option
from ebbing.cli.shell import Shell, add_commands, group
from ebbing.cli.terminal import given_text, say
from ebbing.core.errors import InputError

_COLOURS = {"supported": "green", "contradicted": "red", "outdated": "yellow", "unknown": "dim"}
_RELATIONS = {"supports": "For it", "contradicts": "Against it", "replaces": "What changed"}
_EVIDENCE_SHOWN = 4


def check(
    shell: Shell,
    words: Text = None,
    as_of: Annotated[str | None, text_option("By what held at this date or time.", "TIME")] = None,
) -> None:
    """Check a claim: supported, contradicted, outdated or unknown."""
    shell.answer(shell.client.call("check", claim=given_text(words), as_of=as_of), _checked)


def _checked(result: Json) -> None:
    say((result["verdict"], f"bold {_COLOURS[result['verdict']]}"))
    for relation, own in groupby(result["evidence"][:_EVIDENCE_SHOWN], itemgetter("relation")):
        say(f"\n{_RELATIONS[relation]}:")
        for each in own:
            display.brief(each, indent="  ")
    if not result["evidence"]:
        say("Nothing in memory settles it.")
    if result["degraded"]:
        display.degraded(result["degraded"])


def reinstate(shell: Shell, record: Id) -> None:
    """Undo a memory's replacement, so that it holds again."""
    shell.answer(shell.client.call("reinstate", id=record), partial(display.done, "Reinstated"))


def move(
    shell: Shell,
    record: Id,
    to: Annotated[str | None, typer.Argument(metavar="PROJECT", help="Where it goes.")] = None,
    to_all: Annotated[bool, typer.Option("--global", help="To every project.")] = False,
) -> None:
    """Move a memory to another project, or to all."""
    to = to or (None if to_all else shell.project)
    if to_all == bool(to):
        raise InputError("Say where to: either a project's name, or --global.")
    shell.answer(shell.client.call("move", id=record, to=to), partial(display.placed, "Moved"))


Confidence = Annotated[float | None, text_option("How sure it is, 0 to 1; usually 0.5.", "X")]
Salience = Annotated[
    str | None, text_option("How much it matters: notable, critical, or 0 to 1.", "LEVEL")
]
Status = Annotated[str | None, text_option("fact, estimate, hypothesis or opinion.", "STATUS")]
Expires = Annotated[str | None, text_option('Destroy it then, such as "in 3 days".', "TIME")]


def rating(confidence: float | None, salience: str | None, status: str | None) -> Json:
    """Return these options as an operation's arguments."""
    is_number = salience and salience.replace(".", "", 1).isdecimal()
    level = float(salience) if salience and is_number else salience
    return {"confidence": confidence, "salience": level, "epistemic_status": status}


def rate(
    shell: Shell,
    record: Id,
    confidence: Confidence = None,
    salience: Salience = None,
    status: Status = None,
) -> None:
    """Set a memory's confidence, salience or epistemic status."""
    rated = shell.client.call("rate", id=record, **rating(confidence, salience, status))
    shell.answer(rated, display.brief)


def expire(
    shell: Shell,
    record: Id,
    when: Annotated[
        list[str], typer.Argument(help='A time, "in 3 days", or "never".', metavar="TIME")
    ],
) -> None:
    """Have a memory destroyed at a time."""
    time = None if when == ["never"] else " ".join(when)
    shell.answer(shell.client.call("expire", id=record, when=time), display.brief)


def _review(shell: Shell) -> None:
    """List what awaits your word: conflicts, offered preferences and pending directives."""
    call = shell.client.call
    pending = [each for each in call("directives.all") if each["pending"]]
    found = {"conflicts": call("review.conflicts"), "offers": call("review.offers")}
    found["questions"] = call("review.questions")
    shell.answer(found | {"directives": pending}, _awaiting)


def _awaiting(result: Json) -> None:
    display.conflicts(result["conflicts"])
    for offer in result["offers"]:
        say(("Does this hold in every project?", "bold"))
        display.brief(offer["record"] | {"text": offer["text"], "outdated": []}, indent="  ")
    if result["offers"]:
        say("`ebbing review accept ID` makes it so; `ebbing review decline ID` leaves it.\n")
    for record in result["directives"]:
        say(("Shall this be a standing order?", "bold"))
        display.brief(record, indent="  ")
    if result["directives"]:
        say("`ebbing directive approve ID` makes it one; `ebbing directive remove ID` drops it.")
    if not any(result.values()):
        say("Nothing awaits your word.")


def keep(
    shell: Shell,
    record: Id,
    both: Annotated[bool, typer.Option("--both", help="Both sides hold.")] = False,
) -> None:
    """Settle a conflict: this memory holds, and replaces the other."""
    kept = shell.client.call("review.settle", keep=record, both=both)
    shell.answer(kept, partial(display.done, "Kept both sides of" if both else "Kept"))


def accept(shell: Shell, record: Id) -> None:
    """Make an offered preference hold in every project. One in your own words is pinned."""
    shell.answer(shell.client.call("review.accept", id=record), partial(display.placed, "Accepted"))


def decline(shell: Shell, record: Id) -> None:
    """Leave an offered preference in its project."""
    shell.answer(shell.client.call("review.decline", id=record), partial(display.placed, "Left"))


review = group(_review)
add_commands(review, keep, accept, decline)
