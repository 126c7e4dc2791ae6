"""Serving packs: only where the user allows it, and each record once a conversation."""

from collections.abc import Callable
from datetime import datetime

from ebbing.core import clock
from ebbing.engine.consent import Consent
from ebbing.engine.context import Context
from ebbing.recall import packs
from ebbing.recall.quoting import Pack
from ebbing.text.frame import remove_packs


def for_prompt(context: Context, prompt: str, conversation: str | None, now: datetime) -> str:
    """Return a prompt's pack, or "" if nothing fits."""
    if not context.settings.prompt_packs:
        return ""
    prompt = remove_packs(prompt)
    return _serve(
        context, conversation, lambda: packs.prompt_pack(context, prompt, conversation, now)
    )


def for_start(context: Context, conversation: str) -> str:
    """Return the pack that opens a conversation, or "" if there is nothing to say."""
    if not context.settings.start_packs:
        return ""
    return _serve(
        context, conversation, lambda: packs.start_pack(context, conversation, clock.now())
    )


def _serve(context: Context, conversation: str | None, make: Callable[[], Pack]) -> str:
    if Consent.of(context).refusal(conversation):
        return ""
    pack = make()
    if conversation is not None:
        context.engine.usage.note_served(context.caller.user, conversation, pack.ids)
    return pack.text
