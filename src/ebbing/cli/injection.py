"""Commands that show and steer what is injected."""

from functools import partial
from typing import Annotated

import typer

from ebbing.cli import display
from ebbing.cli.display import Json
from ebbing.cli.options import Id, Limit, text_option
from ebbing.cli.shell import Shell
from ebbing.cli.terminal import say
from ebbing.core.ids import SHORT
from ebbing.text.plurals import counted


def packs(
    shell: Shell,
    limit: Limit = 1,
    conversation: Annotated[str | None, text_option("Only this conversation's.", "ID")] = None,
) -> None:
    """Show what was last injected and why. Also what all packs have cost."""
    last = shell.client.call("packs.last", limit=limit, conversation=conversation)
    shell.answer({"packs": last, "ledger": shell.client.call("packs.ledger")}, _packs)


def _packs(result: Json) -> None:
    for pack in result["packs"]:
        moment = "a prompt" if pack["moment"] == "prompt" else "the start of a conversation"
        where = f" in {pack['agent']}" if pack["agent"] else ""
        size = counted(pack["tokens"], "token")
        say((f"For {moment}{where}, {display.ago(pack['at'])}: {size}", "bold"))
        for item in pack["items"]:
            _item(item, is_scored=pack["moment"] == "prompt")
        say()
    if result["packs"]:
        say("`ebbing mute ID` keeps a record out of packs from now on.\n")
    _ledger(result["ledger"])


def _item(item: Json, *, is_scored: bool) -> None:
    if item["record"] is None:
        say("  ", (item["id"][:SHORT], "cyan"), ("  forgotten since", "dim"))
        return
    display.brief(item["record"] | {"span": item["span"]}, indent="  ")
    why = ", ".join(item["why"])
    if is_scored:
        why = f"fit {sum(item['why'].values()):+.2f} = {display.reasons(item['why'])}"
    display.paragraph(why, "    ", "dim")


def _ledger(ledger: Json) -> None:
    if ledger["since"] is None:
        say("Nothing has been injected yet.")
        return
    say(
        f"Since {ledger['since'][:10]}: {counted(ledger['tokens'], 'token')} injected. ",
        f"{ledger['prompt_packs']:,} of {counted(ledger['prompts'], 'prompt')} got a pack, ",
        f"and {counted(ledger['start_packs'], 'conversation')} began with one.",
    )
    saving = f"Estimated saving, not measured: {ledger['estimated_saving']:,} tokens"
    display.paragraph(f"{saving} = {ledger['saving_formula']}.", "", "dim")


def mute(
    shell: Shell,
    record: Id,
    off: Annotated[bool, typer.Option("--off", help="Let it back in.")] = False,
) -> None:
    """Never inject a memory again. `recall` still finds it."""
    muted = shell.client.call("mute", id=record, muted=not off)
    shell.answer(muted, partial(display.done, "Unmuted" if off else "Muted"))
