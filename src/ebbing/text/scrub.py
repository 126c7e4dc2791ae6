"""The only edits that text ever gets, made once, before it is written."""

import re

from ebbing.text.frame import remove_packs
from ebbing.text.secrets import remove_secrets

PRIVATE_MARK = "[private text removed]"
PRIVATE_TAG = re.compile(r"<(/?)private\s*>", re.IGNORECASE)

_SURROGATE = re.compile("[\ud800-\udfff]")


def scrub(text: str) -> str:
    """Remove our own packs, private spans and secrets, and mend lone surrogates."""
    return remove_secrets(_remove_private(remove_packs(well_formed(text))))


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
