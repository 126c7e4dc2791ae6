"""Records as an assistant sees them: quoted, labelled with speaker and age, within a budget."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from ebbing.core.ids import SHORT
from ebbing.core.records import Hit, PackItem, Record
from ebbing.text.ages import age
from ebbing.text.chunks import PASSAGE_BYTES, excerpt
from ebbing.text.frame import frame, quote
from ebbing.text.tokens import BYTES_PER_TOKEN

_HOST_LIMIT = 8_900  # bytes; hosts cut what is longer than 9,000
_SHORTEST_EXCERPT = 120
_PINNED_BYTES = 2_000


@dataclass(frozen=True, slots=True)
class Pack:
    """Text for a host to inject, what it holds, and every record whose words it gives."""

    text: str = ""
    items: tuple[PackItem, ...] = ()
    ids: tuple[str, ...] = ()


def fill(
    records: Iterable[Record],
    now: datetime,
    *,
    tokens: int,
    items: int,
    cue: str = "",
    notes: Mapping[str, str] | None = None,
) -> Pack:
    """Quote records in order until the budget is spent. The same words are given once."""
    room = min(tokens * BYTES_PER_TOKEN, _HOST_LIMIT) - len(frame([" "]))
    quoted: dict[str, str] = {}
    held, ids, given = [], [], {_wording(cue)}
    for record in records:
        span = record.span if isinstance(record, Hit) else (0, len(record.text))
        wording = _wording(record.text[slice(*span)])
        if wording in given:
            ids.append(record.id)
            continue
        note = (notes or {}).get(record.id) or ("pinned" if record.pinned else None)
        labels = _labels(record, now, note)
        # What is left for the text, after the labels and two ellipses.
        size = room - len(quote("", labels).encode()) - 9
        size = min(size, _PINNED_BYTES if record.pinned else PASSAGE_BYTES)
        if len(quoted) == items or size < min(_SHORTEST_EXCERPT, len(record.text.encode())):
            continue
        item = quote(excerpt(record.text, span, size), labels)
        if (cost := len(item.encode()) + 1) <= room:
            room -= cost
            quoted[record.id] = item
            given.add(wording)
            why = record.why if isinstance(record, Hit) else {note or "": 1.0}
            held.append(PackItem(id=record.id, span=span, why=why))
    return Pack(frame(quoted.values()), tuple(held), (*quoted, *ids))


def _wording(text: str) -> str:
    return " ".join(text.casefold().split())


def _labels(record: Record, now: datetime, note: str | None) -> dict[str, str | None]:
    return {
        "by": record.speaker or record.role or record.trust,
        "when": age(record.at, now),
        "id": record.id[:SHORT],
        "note": note,
    }
