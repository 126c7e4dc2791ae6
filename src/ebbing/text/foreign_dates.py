"""Putting another language's words for days into English, in which `dates` reads them."""

import re
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from ebbing.text.dates import MONTHS, WEEKDAYS
from ebbing.text.languages import FUNCTION_WORDS, TABLES, language_of

_ENGLISH = {
    "month": MONTHS,
    "weekday": WEEKDAYS,
    "unit": ("day", "week", "month", "year", "weekend"),
    "count": tuple(map(str, range(1, 11))),
}
# What a few words may really be in, the likelier first. Japanese may come without kana.
_TAKEN_FOR = {"zh": ["ja", "zh"], "es": ["es", "pt", "fr", "it"], "pt": ["pt", "es"]}
_LETTER = r"[\w\u0900-\u0963]"


def with_english_days(cue: str) -> str:
    """Return a cue with "vor zwei Wochen" as "2 weeks ago". Too short to tell, it may be in any."""
    language, own = language_of(cue), re.findall(r"\w+", cue.lower())
    codes = _TAKEN_FOR.get(language, [language])
    if language == "en" and sum(word in FUNCTION_WORDS["en"] for word in own) < 2 and len(own) < 6:
        codes = list(TABLES)
    for code in codes:
        for pattern, english in _phrases(code):
            cue = pattern.sub(partial(_translated, TABLES[code], english), cue)
    return cue


@cache
def _phrases(code: str) -> list[tuple[re.Pattern[str], str]]:
    table = TABLES[code]
    if "phrases" not in table:
        return []
    # Later words come first, as "weekend" and "12" begin with earlier ones.
    choices = {name: "|".join(table[f"{name}s"].split()[::-1]) for name in _ENGLISH}
    choices |= {"count": rf"\d{{1,3}}|{choices['count']}", "day": r"\d\d?", "year": r"\d{4}"}
    slots = {name: f"(?P<{name}>{own})" for name, own in choices.items()}
    before, after = (
        (r"(?<!\d)", "") if table.get("is_unspaced") else (f"(?<!{_LETTER})", f"(?!{_LETTER})")
    )
    return [
        (re.compile(f"{before}(?:{phrase.format(**slots)}){after}", re.IGNORECASE), english)
        for phrase, english in table["phrases"]
    ]


def _translated(table: Mapping[str, Any], english: str, match: re.Match[str]) -> str:
    found = {name: text or "" for name, text in match.groupdict().items()}
    for name in found.keys() & _ENGLISH.keys():
        pairs = zip(table[f"{name}s"].split(), _ENGLISH[name], strict=True)
        found[name] = next(
            (en for own, en in pairs if re.fullmatch(own, found[name].lower())), found[name]
        )
    return f" {english.format(**found).strip()} "
