"""The phrases of a text that could name something."""

import re
from collections.abc import Iterator

from ebbing.text.chunks import Span
from ebbing.text.terms import is_function_word

_WORD = re.compile(r"[^\W_]+(?:[-_./'\u2019][^\W_]+)*")
_ENTITY = re.compile(
    r"(?<=[a-z,] )[A-Z][\w-]{2,}(?: [A-Z][\w-]+){0,2}"  # a name within a sentence
    r"|\b(?:[A-Za-z]+[a-z][A-Z]\w+|\w*[A-Za-z]\w*(?:[_/.][A-Za-z]\w+)+|[A-Z]+-?\d{2,})\b"
)
_MOST_WORDS = 3


def entities(text: str) -> list[str]:
    """Return the names, identifiers, paths and codes in a text, each once."""
    found = (match[0] for match in _ENTITY.finditer(text))
    return [each for each in dict.fromkeys(found) if not is_function_word(each)]


def phrases(text: str) -> Iterator[Span]:
    """Yield each run of up to three words that no function word or punctuation breaks."""
    run: list[Span] = []
    for match in _WORD.finditer(text):
        word = re.split(r"['\u2019]", match[0])[0]
        if run and text[run[-1][1] : match.start()] != " ":
            run = []
        if is_function_word(word) or len(word) < 2 or word.isdigit():
            run = []
            continue
        run = [*run, (match.start(), match.start() + len(word))][-_MOST_WORDS:]
        yield from ((start, run[-1][1]) for start, _ in run)
