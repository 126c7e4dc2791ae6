"""JSON that is still JSON once it is stored.

Scrubbing sees plain text, so a mark could take the place of a closing quote, or of all that follows
`<private>`. Here each value is scrubbed by itself, and written so that a second pass finds nothing.
"""

import json
import re
from typing import Any

from ebbing.core.errors import InputError
from ebbing.text.scrub import scrub, scrub_values

_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


def cleaned(value: object) -> Any:
    """Return a value as JSON would read it back, without its secrets and private spans."""
    try:
        return scrub_values(json.loads(json.dumps(value)))
    except (TypeError, ValueError) as error:
        raise InputError(f"The value must be plain JSON. {error}.") from None


def dumps(value: object) -> str:
    """Return the cleaned value as JSON."""
    text = json.dumps(cleaned(value), ensure_ascii=False)
    if scrub(text) != text:  # escapes, such as that of a line's end, have made a false match
        text = _STRING.sub(lambda m: m[0] if scrub(m[0]) == m[0] else _spelled_out(m), text)
    return text if scrub(text) == text else _STRING.sub(_spelled_out, text)


def _spelled_out(string: re.Match[str]) -> str:
    units = json.loads(string[0]).encode("utf-16-be").hex(" ", 2).split()
    return '"' + "".join(f"\\u{unit}" for unit in units) + '"'
