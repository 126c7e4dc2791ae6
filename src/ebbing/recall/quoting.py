"""Records as an assistant sees them: quoted, labelled with speaker and age, within a budget."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from ebbing.core.ids import SHORT
from ebbing.core.records import Hit, Record
from ebbing.text.ages import age
from ebbing.text.chunks import PASSAGE_BYTES, excerpt
from ebbing.text.frame import frame, quote

BYTES_PER_TOKEN = 4
_HOST_LIMIT = 8_900  # bytes; hosts cut what is longer than 9,000
_SHORTEST_EXCERPT = 120


@dataclass(frozen=True, slots=True)
class Pack:
    """Text for a host to inject, and the ids of the records in it."""

    text: str = ""
    ids: tuple[str, ...] = ()


def fill(records: Iterable[Record], now: datetime, *, tokens: int, items: int) -> Pack:
    """Quote records in order until the budget is spent. The same words are given once."""
    room = min(tokens * BYTES_PER_TOKEN, _HOST_LIMIT) - len(frame([" "]))
    quoted: list[str] = []
    ids, given = [], set()
    for record in records:
        wording = " ".join(record.text.casefold().split())
        if wording in given:
            ids.append(record.id)
            continue
        # What is left for the text, after the labels and two ellipses.
        size = min(PASSAGE_BYTES, room - len(quote("", _labels(record, now)).encode()) - 9)
        if len(quoted) == items or size < min(_SHORTEST_EXCERPT, len(record.text.encode())):
            break
        span = record.span if isinstance(record, Hit) else (0, len(record.text))
        item = quote(excerpt(record.text, span, size), _labels(record, now))
        if (cost := len(item.encode()) + 1) <= room:
            room -= cost
            quoted.append(item)
            ids.append(record.id)
            given.add(wording)
    return Pack(frame(quoted), tuple(ids))


def _labels(record: Record, now: datetime) -> dict[str, str | None]:
    return {
        "by": record.speaker or record.role or record.trust,
        "when": age(record.at, now),
        "id": record.id[:SHORT],
        "pinned": "yes" if record.pinned else None,
    }
