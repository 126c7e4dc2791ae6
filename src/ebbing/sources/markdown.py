"""Markdown with YAML front matter, as in the SKILL.md convention."""

import io
import re
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\r?\n){0,2}", re.S | re.M)
_DESCRIPTION = re.compile(r"^description:[ \t]*(.*?)\s*$", re.MULTILINE)
_OWN_LINES = re.compile(r"^(?:name|description):.*\n?", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Document:
    """`extra` is the front matter beyond name and description, as YAML."""

    body: str
    description: str | None = None
    extra: str = ""


def read_document(text: str) -> Document:
    """Take a text's front matter off it, if it has one."""
    text = text.removeprefix("\ufeff")
    text = text if "\n" in text else text.replace("\r", "\n")
    if not (match := _FRONT_MATTER.match(text)):
        return Document(text)
    head, body = match[1].replace("\r\n", "\n"), text[match.end() :]
    try:
        fields = YAML().load(head)
    except (YAMLError, ValueError, RecursionError):
        # Hosts accept a plain description with a colon in it, though YAML does not.
        found = _DESCRIPTION.search(head)
        return Document(body, found[1], _OWN_LINES.sub("", head)) if found else Document(text)
    if not isinstance(fields, dict):
        return Document(text)
    fields.pop("name", None)
    description = str(fields.pop("description", None) or "").strip()
    return Document(body, description or None, _yaml(fields))


def document_text(name: str | None, document: Document) -> str:
    """Return a document as a file holds it."""
    own = {"name": name, "description": document.description}
    head = _yaml({key: value for key, value in own.items() if value}) + document.extra
    return f"---\n{head}---\n\n{document.body}" if head else document.body


def _yaml(fields: dict[str, Any]) -> str:
    written, yaml = io.StringIO(), YAML()
    yaml.width = 100_000
    if fields:
        yaml.dump(fields, written)
    return written.getvalue()
