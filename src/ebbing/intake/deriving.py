"""Writing what sleep derives, each record with links to its evidence."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ebbing.core.ids import derived_id
from ebbing.core.records import Draft, Record
from ebbing.engine.context import Context
from ebbing.intake.writer import Writer, scrubbed
from ebbing.store import erasure, records
from ebbing.store.vocabulary import EVIDENCE
from ebbing.text.chunks import Span

Grounds = Sequence[tuple[Record, Span | None]]


class Derived(NamedTuple):
    """A record to make. Its id follows from its kind, its key and its first evidence."""

    kind: str
    text: str
    grounds: Grounds
    confidence: float
    fields: dict[str, Any] = {}  # noqa: RUF012
    key: str = ""


def save(context: Context, found: Sequence[Derived]) -> Counter[str]:
    """Store those that were never stored, and any new evidence. Returns the new ones, by kind."""
    with context.read() as (connection, _):
        drafts = [
            _draft(context, each, [records.scope_of(connection, r.id) for r, _ in each.grounds])
            for each in found
        ]
        known = records.rows_of(connection, (draft.id for draft in drafts))
    writer = Writer.prepare(context, [draft for draft in drafts if draft.id not in known])
    counts = Counter[str]()
    with context.change("learn") as change:
        connection = change.connection
        for each, draft in zip(found, drafts, strict=True):
            evidence = {record.id for record, _ in each.grounds}
            is_founded = len(records.rows_of(connection, evidence)) == len(evidence)
            if not is_founded or erasure.buried_because(connection, draft.id):
                continue
            if records.text_of(connection, draft.id) is None:
                writer.write(change, draft)
                counts[draft.kind] += 1
            for record, span in each.grounds:
                start, stop = span or (None, None)
                change.link(draft.id, EVIDENCE, record.id, start=start, stop=stop)
    return counts


def _draft(context: Context, found: Derived, scopes: Sequence[str | None]) -> Draft:
    first, span = found.grounds[0]
    meta = {"confidence": round(found.confidence, 2), **found.fields.get("meta", {})}
    fields: dict[str, Any] = found.fields | {"meta": meta}
    draft = Draft(
        id=derived_id(found.kind, found.key, first.id, *(span or ())),
        kind=found.kind,
        text=found.text,
        at=max(record.at for record, _ in found.grounds),
        user=context.caller.user,
        trust="derived",
        project=next(filter(None, scopes), None),
        source="sleep",
        **fields,
    )
    return scrubbed(draft)
