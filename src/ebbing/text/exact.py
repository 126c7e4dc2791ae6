"""Matching words as they are written, whatever their case."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

from ebbing.text.terms import UNSPACED, terms, words

_PHRASE = re.compile(r'["“]([^"“”]+)["”]|(\S+)')
_LETTER = rf"[^\W_{UNSPACED}]"
_MOST_PHRASES, _MOST_TERMS = 100, 8


def phrases(query: str) -> list[str]:
    """Split a query into its words and its "quoted phrases"."""
    found = (match[1] or match[2].strip('"“”') for match in _PHRASE.finditer(query))
    return list(islice((phrase for phrase in found if phrase.strip()), _MOST_PHRASES))


def pattern(phrase: str) -> re.Pattern[str]:
    """Match a phrase as whole words, in text that `holds_all` has folded."""
    folded = _fold(phrase).strip()
    start = f"(?<!{_LETTER})" if re.match(_LETTER, folded[:1]) else ""
    end = f"(?!{_LETTER})" if re.match(_LETTER, folded[-1:]) else ""
    return re.compile(start + r"\s+".join(map(re.escape, folded.split())) + end)


def holds_all(text: str, patterns: Iterable[re.Pattern[str]]) -> bool:
    """Tell whether a text matches every pattern."""
    folded = _fold(text)
    return all(each.search(folded) for each in patterns)


def required_terms(wanted: Iterable[str]) -> list[str]:
    """Return index terms that any text with these phrases must have, the longest first."""
    pieces = (piece for phrase in wanted for word in words(phrase) for piece in word.split("_"))
    found = {term for piece in pieces for term in terms(piece.lower())}
    return sorted(found, key=len, reverse=True)[:_MOST_TERMS]


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
