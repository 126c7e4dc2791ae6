"""Patterns and skills. The same four tools serve each kind."""

from ebbing.client import Calls
from ebbing.compat.reading import Json, caution
from ebbing.core.errors import NotFoundError
from ebbing.text.chunks import excerpt

KINDS = ("pattern", "skill")
_GIST_BYTES = 160


def write(kind: str, client: Calls, name: str, content: str, description: str = "") -> Json:
    """`write_pattern` and `write_skill`."""
    given = {"name": _bare(name), "content": content, "description": description or None}
    return {"status": "saved", **_entry(client.call(f"{kind}s.write", **given))}


def read(kind: str, client: Calls, name: str) -> Json:
    """`read_pattern` and `read_skill`."""
    record = _by_name(kind, client, "read", name)
    return _entry(record) | {"content": record["text"]}


def delete(kind: str, client: Calls, name: str) -> Json:
    """`delete_pattern` and `delete_skill`."""
    return {"status": "deleted", "name": _by_name(kind, client, "remove", name)["name"]}


def listing(kind: str, client: Calls) -> Json:
    """`list_patterns` and `list_skills`."""
    found = [_entry(record) for record in client.call(f"{kind}s.all")]
    return {"count": len(found), f"{kind}s": found}


def _bare(name: str) -> str:
    """In that system each is a file, and so may be named as one."""
    return name.removesuffix(".md")


def _by_name(kind: str, client: Calls, verb: str, name: str) -> Json:
    try:
        record: Json = client.call(f"{kind}s.{verb}", name=_bare(name))
    except NotFoundError:
        raise NotFoundError(f"No {kind} has that name. `list_{kind}s` lists them.") from None
    return record


def _entry(record: Json) -> Json:
    """One that has no description is known by its first line."""
    line = record["text"].strip().partition("\n")[0].lstrip("# ")
    return {
        "name": record["name"],
        "description": record["title"] or excerpt(line, (0, len(line)), _GIST_BYTES),
        "project": record["project"],
        "timestamp": record["at"],
        **caution(record),
    }
