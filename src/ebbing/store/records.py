"""Writing records with their parts, and reading them back."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any

from ebbing.core import clock
from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.records import Draft
from ebbing.store.changes import Change
from ebbing.store.database import Connection, column, renew_epoch, rows, value
from ebbing.store.postings import encode
from ebbing.store.projects import Projects
from ebbing.text.terms import wording_digest
from ebbing.text.traits import Traits

_DRAFT_FIELDS = [field.name for field in fields(Draft)]
_SHORTEST_PREFIX = 4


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
    row = change.append("records", **_columns(change, draft), written=change.time)
    return insert_parts(change.connection, row, parts)


def insert_parts(connection: Connection, row: int, parts: Iterable[Part]) -> list[int]:
    """Write the parts of the record in a row. Returns their rows."""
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


def reassign(change: Change, draft: Draft) -> None:
    """Let another telling of a stored record, with the same words, stand for it."""
    columns = _columns(change, draft) | {"change": change.seq}
    query = f"UPDATE records SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ?"
    change.connection.execute(query, (*columns.values(), draft.id))
    renew_epoch(change.connection)


def _columns(change: Change, draft: Draft) -> dict[str, Any]:
    return {name: getattr(draft, name) for name in _DRAFT_FIELDS} | {
        "at": clock.to_micros(draft.at),
        "at_offset": clock.offset_seconds(draft.at),
        "position": _position(change, draft),
        "tags": json.dumps(draft.tags),
        "meta": json.dumps(draft.meta),
        "wording": wording_digest(draft.text) if draft.kind == "note" else None,
    }


def _position(change: Change, draft: Draft) -> int:
    if draft.position is not None:
        return draft.position
    if draft.conversation is None:
        return next(change.places)
    query = "SELECT coalesce(max(position) + 1, 0) FROM records WHERE user = ? AND conversation = ?"
    return int(value(change.connection, query, draft.user, draft.conversation))


def text_of(connection: Connection, record_id: str) -> str | None:
    """Return a record's text, or None if no record has this id."""
    text: str | None = value(connection, "SELECT text FROM records WHERE id = ?", record_id)
    return text


def texts_in(connection: Connection, wanted: Sequence[int]) -> list[str]:
    """Return the texts of the records in these rows, in the same order."""
    return [value(connection, "SELECT text FROM records WHERE row = ?", row) for row in wanted]


def latest_texts(connection: Connection, user: str, limit: int) -> list[str]:
    """Return the start of each text that was stored last."""
    query = """SELECT substr(text, 1, 600) FROM records WHERE +user = ? AND trust != 'derived'
               ORDER BY row DESC LIMIT ?"""
    return column(connection, query, user, limit)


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
    query = """SELECT row FROM placed_records WHERE id BETWEEN ?1 AND ?1 || 'g' AND +user = ?2
               AND (?3 IS NULL OR scope IN (SELECT value FROM json_each(?3))) LIMIT 2"""
    names = connection.confined_to
    allowed = names and json.dumps(Projects.load(connection, user).members_named(names))
    found = column(connection, query, prefix, user, allowed)
    if not found:
        raise NotFoundError(f"No record has the id {prefix}. Find one with `ebbing recall`.")
    if len(found) > 1:
        raise InputError(f"Several records' ids begin with {prefix}. Give more of the id.")
    return int(found[0])


def rows_of(connection: Connection, ids: Iterable[str]) -> dict[str, int]:
    """Return the row of each of these ids that is stored."""
    query = "SELECT id, row FROM records WHERE id IN (SELECT value FROM json_each(?))"
    return dict(rows(connection, query, json.dumps(list(ids))))


def ids_in(connection: Connection, wanted: Iterable[int]) -> dict[int, str]:
    """Return the id of each of these rows."""
    query = "SELECT row, id FROM records WHERE row IN (SELECT value FROM json_each(?))"
    return dict(rows(connection, query, json.dumps(list(wanted))))


def repeats(connection: Connection, record_id: str) -> list[tuple[str, int]]:
    """Return the id and time of each saying of the same thing, itself included, the first first."""
    query = """WITH first (id) AS (SELECT coalesce(
                   (SELECT min(+target) FROM live_links
                    WHERE source = ?1 AND type = 'repeats'), ?1))
               SELECT id, at FROM live_records WHERE id IN (SELECT id FROM first UNION
                   SELECT source FROM live_links
                   WHERE target = (SELECT id FROM first) AND type = 'repeats')
               ORDER BY id != (SELECT id FROM first), at, id"""
    return rows(connection, query, record_id)


def scope_of(connection: Connection, record_id: str) -> str | None:
    """Return the id of the project that a record is in now."""
    scope: str | None = value(
        connection, "SELECT scope FROM placed_records WHERE id = ?", record_id
    )
    return scope


def owner_of(connection: Connection, record_id: str) -> str | None:
    """Return the user whose record this is."""
    user: str | None = value(connection, "SELECT user FROM records WHERE id = ?", record_id)
    return user


def meta_of(connection: Connection, record_id: str) -> dict[str, Any]:
    """Return what a record carries beside its fields."""
    return dict(json.loads(value(connection, "SELECT meta FROM records WHERE id = ?", record_id)))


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
