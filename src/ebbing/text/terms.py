"""Index terms: what the words of a record and of a cue are both reduced to."""

import re
import threading
import unicodedata
import zlib
from functools import lru_cache

import Stemmer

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

# English function words, which say nothing of what a text is about.
_FUNCTION_WORDS = """
a about after again all also am an and any are as at be because been before being both but by can
could d did didn do does doesn doing don during each for from had has have having he her here hers
him his how i if in into is isn it its just ll m me more most my no nor not of on once only or
other our ours re s same she should so some such t than that the their theirs them then there these
they this those through to too until us ve very was wasn we were what when where which while who
whom whose why will with would you your yours
"""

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
    telling = [word for word in words(text) if not is_function_word(word)]
    return list(dict.fromkeys(terms(" ".join(telling) or text)))


def count_telling(found: list[str]) -> int:
    """Return how many distinct terms among these are not those of function words."""
    return len(set(found) - _FUNCTION_TERMS)


def stems(plain_words: list[str]) -> list[str]:
    """Return the term of each folded word."""
    if not hasattr(_local, "stemmer"):  # a stemmer is not safe to share between threads
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return list(_local.stemmer.stemWords(plain_words))


def is_function_word(word: str) -> bool:
    """Tell whether a word only holds a sentence together."""
    return word.lower() in _FUNCTION_WORD_SET


_FUNCTION_WORD_SET = frozenset(_FUNCTION_WORDS.split())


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
        folded = _ACCENT.sub("", unicodedata.normalize("NFD", folded)).translate(_STROKED)
    return stems([folded])[0]


_FUNCTION_TERMS = frozenset(terms(_FUNCTION_WORDS))
