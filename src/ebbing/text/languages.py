"""Which language a text is in, by its script or its function words. The lists are data."""

import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

TABLES: dict[str, dict[str, Any]] = tomllib.loads(
    Path(__file__).with_suffix(".toml").read_text("utf-8")
)
LANGUAGES: dict[str, str] = {code: table["name"] for code, table in TABLES.items()}
FUNCTION_WORDS = {code: frozenset(table.get("words", "").split()) for code, table in TABLES.items()}

_SCRIPTS = {
    code: re.compile(f"[{own['script']}]") for code, own in TABLES.items() if "script" in own
}
_LETTERS = re.compile(r"(?<![\w`/.-])[^\W\d_]+(?![\w`/-])")  # not within a path or a name in code
_READ = 600  # characters
_BY_WORD: dict[str, list[str]] = {}
for _code, _words in FUNCTION_WORDS.items():
    for _word in _words:
        _BY_WORD.setdefault(_word, []).append(_code)


def language_of(text: str) -> str:
    """Return a language's code. What gives no sign of another is taken for English."""
    text = text[:_READ].lower()
    if not text.isascii() and (script := script_of(text)):
        return script
    counts = Counter[str]()
    for word in _LETTERS.findall(text):
        # A lone letter, or a word that English has too, says little.
        is_weak = len(word) == 1 or word in FUNCTION_WORDS["en"]
        counts.update({code: 2 - (is_weak and code != "en") for code in _BY_WORD.get(word, ())})
    best = max(counts, key=counts.__getitem__, default="en")
    return best if counts[best] > max(counts["en"], 3 if text.isascii() else 1) else "en"


def script_of(text: str) -> str | None:
    """Return the language whose script makes up a fair share of a text."""
    counts = {code: len(script.findall(text)) for code, script in _SCRIPTS.items()}
    counts["ja"] += counts["zh"] * bool(counts["ja"])
    best = max(counts, key=counts.__getitem__)
    return best if 3 * counts[best] > len(re.findall("[a-z]", text)) else None
