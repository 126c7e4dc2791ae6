"""Records as an assistant sees them: quoted, labelled with speaker and age, within a budget."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

from ebbing.core.ids import SHORT
from ebbing.core.plain import to_plain
from ebbing.core.records import Hit, PackItem, Record
from ebbing.text.chunks import PASSAGE_BYTES, Span, clip, excerpt
from ebbing.text.frame import frame, frame_orders, quote
from ebbing.text.labels import labels
from ebbing.text.terms import wording
from ebbing.text.tokens import BYTES_PER_TOKEN

_HOST_LIMIT = 8_900  # bytes; hosts cut what is longer than 9,000
_SHORTEST_EXCERPT = 120
_PINNED_BYTES, _ORDERS_BYTES, _TITLE_BYTES = 2_200, 2_000, 300
_LEADING, RUNNER_UP_BYTES = 2, 260
_WHOLE = ("pinned", "working state")
_LEFT_OUT = "[since replaced]"


@dataclass(frozen=True, slots=True)
class Pack:
    """Text for a host to inject, what it holds, and every record whose words it gives."""

    text: str = ""
    items: tuple[PackItem, ...] = ()
    ids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Section:
    """Records that are given for one reason, in order, and the most of them to give."""

    records: Sequence[Record]
    items: int
    note: str | None = None
    tokens: int | None = None


def fill(
    sections: Iterable[Section],
    now: datetime,
    *,
    tokens: int,
    cue: str = "",
    directives: Sequence[Record] = (),
    dated: bool = True,
) -> Pack:
    """Quote records in order until the budget is spent. The same words are given once."""
    orders, held = _orders(directives)
    room = min(tokens * BYTES_PER_TOKEN, _HOST_LIMIT - len(orders.encode())) - len(frame([" "]))
    quoted, ids, given = list[str](), [item.id for item in held], {wording(cue)}
    for section in sections:
        left = min(room, section.tokens * BYTES_PER_TOKEN) if section.tokens else room
        most = len(quoted) + section.items
        for record in section.records:
            span = record.span if isinstance(record, Hit) else (0, len(record.text))
            words = wording(f"{record.title or ''} {record.text[slice(*span)]}")
            if words in given or record.id in ids:
                ids.append(record.id)
                continue
            size = min(left, _allowance(section, record, len(quoted) + section.items - most))
            named = _labels(record, now, section.note) | ({} if dated else {"when": None})
            item = _item(record, span, named, size)
            if item and len(quoted) < most and (cost := len(item.encode()) + 1) <= left:
                room, left = room - cost, left - cost
                quoted.append(item)
                ids.append(record.id)
                given.add(words)
                why = record.why if isinstance(record, Hit) else {section.note or "": 1.0}
                held.append(PackItem(id=record.id, span=span, why=why))
    return Pack("\n".join(filter(None, (orders, frame(quoted)))), tuple(held), tuple(ids))


def _allowance(section: Section, record: Record, given: int) -> int:
    """Bytes for a section's next record. Far down a ranking, a glimpse of a long text will do."""
    if section.note in _WHOLE:
        return _PINNED_BYTES
    is_runner_up = (
        isinstance(record, Hit) and given >= _LEADING and len(record.text) > PASSAGE_BYTES
    )
    return RUNNER_UP_BYTES if is_runner_up else PASSAGE_BYTES + 200


def _orders(directives: Sequence[Record]) -> tuple[str, list[PackItem]]:
    sizes = accumulate(len(each.text.encode()) for each in directives)
    kept = [each for each, size in zip(directives, sizes, strict=True) if size <= _ORDERS_BYTES]
    items = [
        PackItem(id=each.id, span=(0, len(each.text)), why={"directive": 1.0}) for each in kept
    ]
    return frame_orders({each.id[:SHORT]: each.text for each in kept}), items


def _item(record: Record, span: Span, named: Mapping[str, str | None], room: int) -> str:
    """A replaced sentence is left out, so that no pack gives it as if it held."""
    text = record.text
    for start, stop in sorted({each.span for each in record.outdated}, reverse=True):
        if start <= span[0] + 2 and span[1] - 2 <= stop:
            return ""
        text = f"{text[:start]}{_LEFT_OUT}{text[stop:]}"
        shift = len(_LEFT_OUT) - (stop - start)
        span = (max(span[0] + shift * (stop <= span[0]), 0), span[1] + shift * (start < span[1]))
    heading = f"{clip(record.title, _TITLE_BYTES)}\n" if record.title else ""
    size = room - len(quote(heading, named).encode()) - 9  # with two ellipses
    if size < min(_SHORTEST_EXCERPT, len(text.encode())):
        return ""
    span = (0, len(text)) if record.kind in ("pattern", "skill") else span
    return quote(heading + excerpt(text, span, size), named)


def _labels(record: Record, now: datetime, note: str | None) -> dict[str, str | None]:
    note = note if note != "due" else None
    return labels(to_plain(record), now) | {"note": note or ("pinned" if record.pinned else None)}
