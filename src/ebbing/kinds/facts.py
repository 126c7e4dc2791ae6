"""Exact keys and values. A fact's text is "key: value"; a list is several records of one key."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ebbing.core.errors import InputError
from ebbing.core.knowledge import Fact
from ebbing.core.records import Draft, Record
from ebbing.core.settings import listed
from ebbing.engine.context import Context
from ebbing.intake import notes
from ebbing.kinds import naming
from ebbing.store import records

KIND = "fact"
_ITEM = {"item": True}


def put(
    context: Context,
    key: str,
    value: str,
    *,
    category: str | None,
    at: datetime | None,
    everywhere: bool,
    append: bool,
) -> Fact:
    """Set a key's value, or add one to its list. It keeps its category unless given another."""
    if not value.strip():
        raise InputError("The value is empty. Give one, or remove the fact.")
    fields = {"kind": KIND, "name": key, "at": at, "meta": _ITEM if append else {}}
    new = notes.draft(
        context, f"{key}: {value}", everywhere=everywhere, category=category, **fields
    )
    if new.name != key or not new.text.startswith(f"{key}: "):
        raise InputError("That key looks like a secret, which Ebbing never stores. Choose another.")
    held = _holders(context, new)
    new = replace(new, category=new.category or next((r.category for r in held[::-1]), None))
    if not append:
        naming.save(context, new, backdated=at is not None)
    elif all(record.text != new.text for record in held):
        notes.save(context, KIND, new)
    return _fact(context, _holders(context, new))


def _holders(context: Context, new: Draft) -> list[Record]:
    with context.read() as (connection, _):
        return naming.holders(connection, replace(new, id=""))


def get(context: Context, key: str) -> Fact:
    """Return a key's fact, whole."""
    return _fact(context, naming.one(context, KIND, key))


def remove(context: Context, key: str) -> Fact:
    """Hide a fact, and return it."""
    return _fact(context, naming.remove(context, KIND, key))


def history(context: Context, key: str) -> list[Fact]:
    """Return every value that a key has had, newest first."""
    return [_single(record) for record in naming.versions(context, KIND, key)[::-1]]


def listing(context: Context, category: str | None) -> list[Fact]:
    """Return the facts by key, as the `facts_` settings shape them."""
    settings = context.settings
    categories = [category] if category else listed(settings.facts_categories)
    found = [
        _fact(context, own)
        for key, own in naming.current(context, KIND).items()
        if key not in listed(settings.facts_exclude_keys)
        and (not categories or own[-1].category in categories)
    ]
    if settings.facts_max_count:
        latest = sorted(found, key=lambda fact: fact.at)[-settings.facts_max_count :]
        found = sorted(latest, key=lambda fact: fact.key)
    return [_shortened(fact, settings.facts_max_value_length) for fact in found]


def _shortened(fact: Fact, most: int) -> Fact:
    def cut(value: str) -> str:
        return value[:most] + "…" if 0 < most < len(value) else value

    value = fact.value
    return replace(fact, value=cut(value) if isinstance(value, str) else list(map(cut, value)))


def _fact(context: Context, held: Sequence[Record]) -> Fact:
    """Two values that were set apart, as on two branches, are a conflict: the later one shows."""
    with context.read() as (connection, _):
        is_list = any(records.meta_of(connection, record.id) == _ITEM for record in held)
    latest = _single(held[-1])
    if not is_list:
        return latest
    authors = ", ".join(dict.fromkeys(record.author for record in held if record.author))
    return replace(latest, value=list(dict.fromkeys(map(_value, held))), author=authors or None)


def _single(record: Record) -> Fact:
    return Fact(
        key=record.name or "",
        value=_value(record),
        category=record.category,
        project=record.project,
        id=record.id,
        at=record.at,
        valid_to=record.valid_to,
        author=record.author,
    )


def _value(record: Record) -> str:
    return record.text.removeprefix(f"{record.name}: ")
