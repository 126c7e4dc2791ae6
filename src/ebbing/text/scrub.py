"""The only edits that text ever gets, made once, before it is written."""

import json
import re
from typing import Any

from ebbing.text.frame import remove_packs
from ebbing.text.secrets import MARK, remove_secrets

PRIVATE_MARK = "[private text removed]"
PRIVATE_TAG = re.compile(r"<(/?)private\s*>", re.IGNORECASE)

_SURROGATE = re.compile("[\ud800-\udfff]")


def scrub(text: str) -> str:
    """Remove our own packs, private spans and secrets, and mend lone surrogates."""
    return remove_secrets(_remove_private(remove_packs(well_formed(text))))


def scrub_values(value: Any, name: str = "") -> Any:
    """Scrub a JSON value. Each is also read under its name, which may say that it is a secret."""
    if isinstance(value, dict):
        return {scrub(key): scrub_values(item, scrub(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [scrub_values(item) for item in value]
    value = scrub(value) if isinstance(value, str) else value
    if not name:
        return value
    label = f"{json.dumps(name, ensure_ascii=False)}: "
    read = scrub(label + json.dumps(value, ensure_ascii=False)).removeprefix(label).lstrip('"')
    return MARK if read.startswith(MARK) and MARK not in str(value) else value


def well_formed(text: str) -> str:
    """Join surrogates that form a pair, and replace the others with U+FFFD."""
    if not _SURROGATE.search(text):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _remove_private(text: str) -> str:
    """Spans may nest, and one that is never closed runs to the end of the text."""
    kept, depth, resume = [], 0, 0
    for tag in PRIVATE_TAG.finditer(text):
        if not tag[1]:
            if depth == 0:
                kept += [text[resume : tag.start()], PRIVATE_MARK]
            depth += 1
        elif depth:
            depth -= 1
            resume = tag.end()
    return "".join(kept) + ("" if depth else text[resume:])
