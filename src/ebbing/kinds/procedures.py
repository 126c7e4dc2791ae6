"""Patterns and skills: named Markdown. A pattern is a short rule; a skill is a workflow."""

import re

from ebbing.core.errors import InputError
from ebbing.core.records import Record
from ebbing.engine.context import Context
from ebbing.intake import notes
from ebbing.kinds import naming
from ebbing.sources.markdown import read_document
from ebbing.store import records

KINDS = ("pattern", "skill")
_NAME = re.compile(r"[^\W_](?:[\w. -]{0,62}[^\W_])?")


def is_name(name: str) -> bool:
    """Tell whether a name is safe as that of one file, on any system."""
    return bool(_NAME.fullmatch(name)) and ".." not in name


def checked_name(name: str) -> str:
    """Refuse a name that is a path."""
    if not is_name(name):
        raise InputError(
            "A name has up to 64 letters, digits, dots, dashes and spaces, and is not a path. "
            "Use one such as `cut-release`."
        )
    return name


def write(
    context: Context, kind: str, name: str, content: str, description: str | None, everywhere: bool
) -> Record:
    """Save Markdown under a name. Its description may come from its front matter."""
    document = read_document(content)
    held = naming.current(context, kind)
    if twin := next((each for each in held if each != name and each.lower() == name.lower()), None):
        raise InputError(f"The {kind} {twin} has that name but for case. Use it, or another name.")
    title, extra = description or document.description, document.extra
    if name in held:
        title = title or held[name][-1].title
        with context.read() as (connection, _):
            extra = extra or records.meta_of(connection, held[name][-1].id).get("front_matter", "")
    fields = {"kind": kind, "name": name, "title": title, "meta": {"front_matter": extra}}
    return naming.save(
        context, notes.draft(context, document.body, everywhere=everywhere, **fields)
    )
