"""What a mistyped word may have been."""

from string import ascii_lowercase

_SHORTEST, _LONGEST = 5, 20  # a shorter word is one slip away from too many others


def one_slip_away(word: str) -> list[str]:
    """Return the words with one letter dropped, added, changed or swapped, but not the first."""
    if not (word.isascii() and word.isalpha() and _SHORTEST <= len(word) <= _LONGEST):
        return []
    word, found = word.lower(), []
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        found += [head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]]
        found += [head + letter + rest for rest in (tail, tail[1:]) for letter in ascii_lowercase]
    return found
