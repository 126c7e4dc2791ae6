"""Looking back at packs: what the last ones held, and what all have cost."""

import json
from dataclasses import replace

from ebbing.core.records import Ledger, ServedPack
from ebbing.engine.context import Context
from ebbing.store import fetching, records
from ebbing.store.database import Connection, rows, value
from ebbing.text.tokens import BYTES_PER_TOKEN

_FORMULA = (
    "tokens of the earlier conversations and notes that packs quoted, each counted once for each "
    "conversation that it was quoted to, minus tokens injected"
)


def last_packs(context: Context, conversation: str | None, limit: int) -> list[ServedPack]:
    """Return the latest packs, newest first, each item with its record unless that is forgotten."""
    packs = context.engine.usage.packs(context.caller.user, conversation, limit)
    with context.read() as (connection, projects):
        found = records.rows_of(connection, (item.id for pack in packs for item in pack.items))
        by_id = {
            each.id: each for each in fetching.fetch(connection, projects, list(found.values()))
        }
    return [
        replace(pack, items=[replace(item, record=by_id.get(item.id)) for item in pack.items])
        for pack in packs
    ]


def ledger(context: Context) -> Ledger:
    """Count packs and tokens."""
    usage, user = context.engine.usage, context.caller.user
    packs, (silent, since) = usage.packs(user), usage.silences(user)
    tokens = sum(pack.tokens for pack in packs)
    prompt_packs = sum(pack.moment == "prompt" for pack in packs)
    with context.read() as (connection, _):
        quoted = _bytes_quoted_from(connection, user, packs)
    return Ledger(
        since=since,
        prompts=prompt_packs + silent,
        silent=silent,
        prompt_packs=prompt_packs,
        start_packs=len(packs) - prompt_packs,
        tokens=tokens,
        estimated_saving=quoted // BYTES_PER_TOKEN - tokens,
        saving_formula=_FORMULA,
    )


def _bytes_quoted_from(connection: Connection, user: str, packs: list[ServedPack]) -> int:
    ids = json.dumps(list({item.id for pack in packs for item in pack.items}))
    query = """SELECT id, conversation, octet_length(text) FROM records
               WHERE id IN (SELECT value FROM json_each(?))"""
    whole = "SELECT sum(octet_length(text)) FROM records WHERE user = ? AND conversation = ?"
    sources, sizes = {}, {}
    for record, conversation, size in rows(connection, query, ids):
        source = sources[record] = conversation or record
        if source not in sizes:
            sizes[source] = value(connection, whole, user, conversation) if conversation else size
    pairs = {
        (pack.conversation or number, sources[item.id])
        for number, pack in enumerate(packs)
        for item in pack.items
        if item.id in sources
    }
    return sum(sizes[source] for _, source in pairs)
