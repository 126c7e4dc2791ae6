"""Writing records with their parts, and reading them back."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

from ebbing.core import clock
from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.records import Draft, Record
from ebbing.store.changes import Change
from ebbing.store.database import Connection, column, rows, value
from ebbing.store.postings import encode
from ebbing.store.projects import Projects
from ebbing.text.traits import Traits

_DRAFT_FIELDS = [field.name for field in fields(Draft)]
_SHORTEST_PREFIX = 4

# The earliest whole successor ends a record's validity.
_SELECT = """
    SELECT r.row, r.id, r.text, r.at, r.at_offset, r.kind, r.role, r.speaker, r.conversation,
           r.project, r.agent, r.source, r.trust, r.tags, r.meta, s.id, s.at, s.at_offset,
           (SELECT value FROM marks WHERE target = r.id AND type = 'pin' ORDER BY row DESC LIMIT 1),
           (SELECT value FROM marks WHERE target = r.id AND type = 'mute' ORDER BY row DESC LIMIT 1)
    FROM records r LEFT JOIN records s ON s.row = (
        SELECT n.row FROM links l JOIN records n ON n.id = l.source
        WHERE l.target = r.id AND l.type = 'supersedes' AND l.start IS NULL ORDER BY n.at LIMIT 1)
    WHERE r.row IN (SELECT value FROM json_each(?))
"""


@dataclass(frozen=True, slots=True)
class Part:
    """A searchable span of one of a record's fields."""

    field: str
    start: int
    stop: int
    terms: Sequence[str]
    telling: int
    traits: Traits


def insert(change: Change, draft: Draft, parts: Iterable[Part]) -> list[int]:
    """Write a record and its parts. Returns its parts' rows."""
    connection = change.connection
    row = change.append(
        "records",
        **{name: getattr(draft, name) for name in _DRAFT_FIELDS}
        | {
            "at": clock.to_micros(draft.at),
            "at_offset": clock.offset_seconds(draft.at),
            "written": change.time,
            "position": _next_position(connection, draft),
            "tags": json.dumps(draft.tags),
            "meta": json.dumps(draft.meta),
        },
    )
    part_rows = []
    for part in parts:
        traits = bytes(round(trait * 255) for trait in part.traits)
        connection.execute(
            "INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (
                row,
                part.field,
                part.start,
                part.stop,
                part.telling,
                traits,
                encode(part.terms).tobytes(),
            ),
        )
        part_rows.append(connection.last_insert_rowid())
    return part_rows


def _next_position(connection: Connection, draft: Draft) -> int | None:
    if draft.conversation is None:
        return None
    query = "SELECT coalesce(max(position) + 1, 0) FROM records WHERE user = ? AND conversation = ?"
    return int(value(connection, query, draft.user, draft.conversation))


def text_of(connection: Connection, record_id: str) -> str | None:
    """Return a record's text, or None if no record has this id."""
    text: str | None = value(connection, "SELECT text FROM records WHERE id = ?", record_id)
    return text


def texts_in(connection: Connection, wanted: Sequence[int]) -> list[str]:
    """Return the texts of the records in these rows, in the same order."""
    return [value(connection, "SELECT text FROM records WHERE row = ?", row) for row in wanted]


def span_of(connection: Connection, part: int) -> tuple[int, int] | None:
    """Return where a part lies in its record's text, unless it is of another field."""
    found = rows(connection, "SELECT start, stop FROM parts WHERE row = ? AND field = 'text'", part)
    return found[0] if found else None


def find(connection: Connection, user: str, prefix: str) -> int:
    """Return the row of the user's one record whose id begins so."""
    if not isinstance(prefix, str) or not re.fullmatch(
        rf"[0-9a-fA-F]{{{_SHORTEST_PREFIX},32}}", prefix
    ):
        raise InputError(
            f"That is not a record id. Give at least {_SHORTEST_PREFIX} of its hex digits, "
            "as `ebbing recall` and `ebbing recent` show them."
        )
    prefix = prefix.lower()
    query = "SELECT row FROM records WHERE id BETWEEN ? AND ? AND +user = ? LIMIT 2"
    found = column(connection, query, prefix, prefix + "g", user)
    if not found:
        raise NotFoundError(f"No record has the id {prefix}. Find one with `ebbing recall`.")
    if len(found) > 1:
        raise InputError(f"Several records' ids begin with {prefix}. Give more of the id.")
    return int(found[0])


def rows_of(connection: Connection, ids: Iterable[str]) -> dict[str, int]:
    """Return the row of each of these ids that is stored."""
    query = "SELECT id, row FROM records WHERE id IN (SELECT value FROM json_each(?))"
    return dict(rows(connection, query, json.dumps(list(ids))))


def fetch(connection: Connection, projects: Projects, wanted: Sequence[int]) -> list[Record]:
    """Return the records in these rows, in the same order."""
    return [Record(**found) for found in fetch_fields(connection, projects, wanted)]


def fetch_fields(
    connection: Connection, projects: Projects, wanted: Sequence[int]
) -> list[dict[str, Any]]:
    """Like `fetch`, as the keyword arguments of a `Record` or of a subclass."""
    found = {row[0]: row for row in rows(connection, _SELECT, json.dumps(list(wanted)))}
    return [_fields(found[row], projects) for row in wanted]


def _fields(row: Sequence[Any], projects: Projects) -> dict[str, Any]:
    (_, record_id, text, at, offset, kind, role, speaker, conversation, project) = row[:10]
    (agent, source, trust, tags, meta, successor, valid_to, valid_to_offset, pinned, muted) = row[
        10:
    ]
    return {
        "id": record_id,
        "text": text,
        "at": clock.from_micros(at, offset),
        "kind": kind,
        "valid_to": successor and clock.from_micros(valid_to, valid_to_offset),
        "replaced_by": successor,
        "role": role,
        "speaker": speaker,
        "conversation": conversation,
        "project": projects.name(project),
        "agent": agent,
        "source": source,
        "trust": trust,
        "tags": () if tags == "[]" else tuple(json.loads(tags)),
        "tools": () if meta == "{}" else tuple(json.loads(meta).get("tools", ())),
        "pinned": bool(pinned),
        "muted": bool(muted),
    }


def find_conversation(connection: Connection, user: str, prefix: str) -> str | None:
    """Return the stored conversation with this id, or else the only one whose id begins so."""
    found: list[str] = column(
        connection,
        """SELECT DISTINCT conversation FROM records
           WHERE user = ? AND conversation BETWEEN ? AND ? ORDER BY conversation LIMIT 2""",
        user,
        prefix,
        # Only a host's UUID can be shortened: "chat-1" must not be taken for "chat-10".
        prefix + "~" if re.fullmatch(r"[0-9a-f]{8}[0-9a-f-]*", prefix) else prefix,
    )
    if len(found) > 1 and found[0] != prefix:
        raise InputError(f"Several conversations' ids begin with {prefix}. Give more of the id.")
    return found[0] if found else None
