"""Serving packs: only where the user allows it, and each record once a conversation."""

from datetime import datetime
from typing import Literal

from ebbing.core import clock
from ebbing.core.learning import Question
from ebbing.core.records import ServedPack
from ebbing.engine.consent import Consent
from ebbing.engine.context import Context
from ebbing.insight import curiosity
from ebbing.kinds import directives, state
from ebbing.recall.opening import start_pack
from ebbing.recall.packs import prompt_pack
from ebbing.recall.quoting import Pack, fill
from ebbing.text.frame import remove_packs
from ebbing.text.tokens import count_tokens


def for_prompt(context: Context, prompt: str, conversation: str | None, now: datetime) -> str:
    """Return a prompt's pack, or "" if nothing fits."""
    if not context.settings.prompt_packs or Consent.of(context).refusal(conversation):
        return ""
    pack = prompt_pack(context, remove_packs(prompt), conversation, now)
    return _serve(context, "prompt", conversation, pack)


def for_start(context: Context, conversation: str) -> str:
    """Return the pack that opens a conversation, or "" if there is nothing to say."""
    if Consent.of(context).refusal(conversation):
        return ""
    now, orders = clock.now(), directives.in_force(context)
    if context.settings.start_packs:
        working = state.record_for(context, conversation)[0]
        pack = start_pack(context, conversation, now, orders, working, _unasked(context))
    else:
        pack = fill([], now, tokens=0, directives=orders)
    context.engine.usage.note_began(context.caller.user, conversation)
    context.note("session_started", conversation=conversation)
    return pack.text and _serve(context, "start", conversation, pack)


def _unasked(context: Context) -> list[Question]:
    """A question is put once a week at most."""
    since = clock.to_micros(clock.now()) - 7 * clock.DAY
    found = curiosity.questions(context, 10)
    return [each for each in found if (context.engine.uses.last(each.id) or 0) < since]


def _serve(
    context: Context, moment: Literal["start", "prompt"], conversation: str | None, pack: Pack
) -> str:
    usage, caller = context.engine.usage, context.caller
    if conversation is not None:
        usage.note_served(caller.user, conversation, pack.ids)
    served = ServedPack(
        at=clock.now(),
        moment=moment,
        conversation=conversation,
        agent=caller.agent,
        tokens=count_tokens(pack.text),
        items=list(pack.items),
    )
    usage.note_pack(caller.user, served)
    context.engine.uses.note([item.id for item in pack.items], together=moment == "prompt")
    return pack.text
