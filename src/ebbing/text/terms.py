"""Index terms: what the words of a record and of a cue are both reduced to."""

import re
import threading
import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache

import Stemmer

from ebbing.text.languages import FUNCTION_WORDS, TABLES, language_of, script_of

# Scripts without spaces between words (and Hangul, whose words carry their particles).
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
)
# `\w` leaves out the vowel signs of Indic scripts, Hebrew and Arabic, which are part of a word.
_SIGNS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[{UNSPACED}]+|(?:[^\W{UNSPACED}]|[{_SIGNS}])+")
_UNSPACED = re.compile(rf"[{UNSPACED}]")
_IDEOGRAPH = re.compile("[\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff]")
_PIECE_BOUNDARY = re.compile(
    r"_+|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
)
_ACCENT = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans("łøđħı", "lodhi")
_LONGEST_TERM = 64

# The languages in the Latin script that have a stemmer. A word alone does not tell which it is in.
STEMMED = [code for code, table in TABLES.items() if "stemmer" in table and "script" not in table]

_local = threading.local()


def terms(text: str) -> list[str]:
    """Return a text's terms in order: stems, an identifier's pieces, pairs of ideographs."""
    found: list[str] = []
    for word in words(text):
        found += _word_terms(word) if len(word) <= _LONGEST_TERM else _word_terms.__wrapped__(word)
    return found


def words(text: str) -> list[str]:
    """Return a text's words as they were written."""
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def wording(text: str) -> str:
    """Return a text without what makes no difference to it: case, spacing and a final stop."""
    return " ".join(text.casefold().split()).rstrip(".!")


def wording_digest(text: str) -> int:
    """Return a number that texts of one wording share, and few others."""
    return zlib.crc32(wording(text).encode())


def telling_terms(text: str) -> list[str]:
    """Return a cue's distinct terms without function words, unless it has no others."""
    idle = FUNCTION_WORDS[language_of(text)] or FUNCTION_WORDS["en"]
    telling = [word for word in words(text) if word.lower() not in idle]
    return list(dict.fromkeys(terms(" ".join(telling) or text)))


def count_telling(found: list[str]) -> int:
    """Return how many distinct terms among these are not those of function words."""
    return len(set(found) - _FUNCTION_TERMS)


def stems(plain_words: list[str], language: str = "en") -> list[str]:
    """Return the stem of each word in lower case."""
    stemmers = vars(_local)  # none is safe to share between threads
    if language not in stemmers:
        stemmers[language] = Stemmer.Stemmer(TABLES[language].get("stemmer", "english"), 0)
    return list(stemmers[language].stemWords(plain_words))


def foreign_stems(text: str, languages: Sequence[str]) -> list[str]:
    """Return further terms, by which "Häuser" finds "Haus": each language's mark and its stems."""
    found = []
    for code in (each for each in languages if each in STEMMED):
        telling = [word for word in words(text.lower()) if word not in FUNCTION_WORDS[code]]
        found += [mark(code) + stem for stem in ("", *stems(telling, code))]
    return found


def mark(language: str) -> str:
    """Return the term that shows that a store has text in a language."""
    return f"{language}:"


def is_function_word(word: str) -> bool:
    """Tell whether an English word only holds a sentence together."""
    return word.lower() in FUNCTION_WORDS["en"]


@lru_cache(maxsize=16_384)
def _word_terms(word: str) -> tuple[str, ...]:
    if _UNSPACED.match(word):
        pairs = [word[start : start + 2] for start in range(len(word) - 1)]
        return tuple(pairs + _IDEOGRAPH.findall(word) or [word])
    # parse_configFile gives parse, config, file, configfile and parseconfigfile.
    joined = [*word.split("_"), word.replace("_", "")]
    pieces = dict.fromkeys(_PIECE_BOUNDARY.split(word) + joined)
    return tuple(filter(None, map(_stem, pieces)))


def _stem(word: str) -> str:
    folded = word.casefold()[:_LONGEST_TERM]
    if not folded.isascii():
        if language := script_of(folded):
            folded = stems([folded], language)[0]
        folded = _ACCENT.sub("", unicodedata.normalize("NFD", folded)).translate(_STROKED)
    return stems([folded])[0]


_FUNCTION_TERMS = frozenset(terms(" ".join(FUNCTION_WORDS["en"])))
