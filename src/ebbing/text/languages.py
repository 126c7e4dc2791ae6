"""Which language a text is in, by its script or its commonest words. The lists are data."""

import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

TABLES: dict[str, dict[str, Any]] = tomllib.loads(
    Path(__file__).with_suffix(".toml").read_text("utf-8")
)
LANGUAGES: dict[str, str] = {code: table["name"] for code, table in TABLES.items()}
FUNCTION_WORDS = {code: frozenset(table.get("words", "").split()) for code, table in TABLES.items()}
LIGHT_WORDS = {code: frozenset(table.get("light", "").split()) for code, table in TABLES.items()}

_SCRIPTS = {
    code: re.compile(f"[{own['script']}]") for code, own in TABLES.items() if "script" in own
}
_LATIN = [code for code in TABLES if code != "en" and code not in _SCRIPTS]
_ALPHABETS = {code: frozenset(TABLES[code].get("letters", "")) for code in _LATIN}
_ENGLISH, _LOOKALIKES = FUNCTION_WORDS["en"], frozenset(TABLES["en"]["lookalikes"].split())
# A word that is not within a path or a name in code, and what shows that it opens a sentence.
_WORD = re.compile(r"(^\W*?|[.!?\n]\s+|[¿¡])?(?<![\w`/.-])([^\W\d_]+)(?![\w`/-])")
_READ = 600  # characters
_LONGEST_NAME = 5  # characters of a script that has no capitals
_WEAK, _PLAIN, _SURE = 1, 2, 3  # what one word says for a language
_BY_WORD: dict[str, list[str]] = {}
for _code in _LATIN:
    _calendar = f"{TABLES[_code].get('months', '')} {TABLES[_code].get('weekdays', '')}".split()
    for _word in FUNCTION_WORDS[_code].union(LIGHT_WORDS[_code], _calendar) - _ENGLISH:
        _BY_WORD.setdefault(_word, []).append(_code)


class Signs(NamedTuple):
    """What a text's distinct words say for a language. One that English shares says nothing."""

    own: int
    english: int
    has_its_letters: bool  # in a word in lower case, since a name may come from anywhere

    @property
    def are_enough(self) -> bool:
        """One plain word is enough only beside another, or a letter that English lacks."""
        return self.own > self.english and self.own >= _PLAIN + (not self.has_its_letters)


def language_of(text: str) -> str:
    """Return a language's code. What gives no sign of another is taken for English."""
    text = text[:_READ]
    if not text.isascii() and (script := _script_beyond_names(text)):
        return script
    found = {code: own for code, own in signs(text).items() if own.are_enough}
    return max(found, key=lambda code: _standing(found[code]), default="en")


def _standing(found: Signs) -> tuple[int, int]:
    return found.own + found.has_its_letters, -found.english


def signs(text: str) -> dict[str, Signs]:
    """Weigh each language of the Latin script against English."""
    english, letters, weights = set[str](), set[str](), dict[tuple[str, str], int]()
    for opening in _WORD.finditer(text[:_READ]):
        written, word = opening[2], opening[2].lower()
        if word in _ENGLISH:
            english.add(word)
        elif written == word and not word.isascii():
            letters.update(word)
        for code in _BY_WORD.get(word, ()):
            is_noun = TABLES[code].get("capitalises_nouns") and word not in FUNCTION_WORDS[code]
            if written == word or (written.istitle() and (opening[1] is not None or is_noun)):
                weights[code, word] = _weight(word)
    own = Counter[str]()
    for (code, _), weight in weights.items():
        own[code] += weight
    return {
        code: Signs(
            own[code],
            _PLAIN * len(english - FUNCTION_WORDS[code]),
            not letters.isdisjoint(_ALPHABETS[code]),
        )
        for code in _LATIN
    }


def _weight(word: str) -> int:
    if not word.isascii():
        return _SURE if len(word) > 1 else _PLAIN
    return _WEAK if len(word) == 1 or word in _LOOKALIKES else _PLAIN


def _script_beyond_names(text: str) -> str | None:
    """A name in another script does not make an English sentence foreign."""
    latin = re.findall(r"\b[A-Za-z]{2,}\b", text)
    is_english = any(word.lower() in _ENGLISH for word in latin)
    if not latin:
        return script_of(text.lower())

    def unless_a_name(match: re.Match[str]) -> str:
        may_be_plain = match[1] is not None and not is_english
        return match[0] if match[2].isascii() or may_be_plain or not match[2][0].isupper() else " "

    text = _WORD.sub(unless_a_name, text).lower()
    script = script_of(text)
    if script and is_english:
        written = sum(len(each.findall(text)) for each in _SCRIPTS.values())
        return script if written > _LONGEST_NAME else None
    return script


def script_of(text: str) -> str | None:
    """Return the language whose script makes up a fair share of a text."""
    counts = {code: len(script.findall(text)) for code, script in _SCRIPTS.items()}
    counts["ja"] += counts["zh"] * bool(counts["ja"])
    best = max(counts, key=counts.__getitem__)
    return best if 3 * counts[best] > len(re.findall("[a-z]", text)) else None


def scripts_in(text: str) -> list[str]:
    """Return the languages of whose script a text has any."""
    return [code for code, script in _SCRIPTS.items() if script.search(text)]
