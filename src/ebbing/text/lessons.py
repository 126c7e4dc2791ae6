"""The wording of lessons: a belief's text, and what a sentence needs in order to teach one."""

import re

from ebbing.text.chunks import Span
from ebbing.text.terms import count_telling, is_function_word, terms, words

_ARROW = " \u2192 "
_MAY_TELL_WHY = re.compile(
    r"\b(?:because|caus\w+|due to|le(?:d|ads) to|result\w* in|culprit|trigger\w+|fix\w*"
    r"|(?:re)?solv\w+|so (?:the|it)"
    r"|whenever|every time|which (?:is why|made|broke)|(?:problem|issue|bug) (?:was|is))\b"
    r"|\u2192",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"n['\u2019]t\b|\b(?:not|no(?! longer)|never|nothing"
    r"|unrelated|ruled out|red herring|coincidence)\b",
    re.IGNORECASE,
)
_TENSE = re.compile(
    r"\b(?:(?P<past>was|were|had|did|went|broke|got|ran|led|\w\w+[^e\W]ed)"
    r"|is|are|am|has|have|do|does|uses?|runs?|now)\b|'[ms]\b"
)
_LINKING = (
    r"(?:what|that|which|and|is|was|finally|once"
    r"|after|when|as soon as|by|with|now|since|thanks to)"
)
_BEFORE, _AFTER = re.compile(rf"\W*(?:{_LINKING}\b\W*)*"), re.compile(rf"(?:\W+{_LINKING}\b)*\W*$")
_MOST_BETWEEN, _FIXED = 5, "fixed: "  # words
_CURE = re.compile(r"(?i)\b(?:fix(?:e[sd])?|(?:re)?solve[sd]?|cured?|no longer|any ?more)\b")
_EMPTY = re.compile(
    rf"{_CURE.pattern}|\b(?:problem|issue|error|bug|trick|thing|help(?:s|ed)|work(?:s|ed)|finally)s?\b"
)
_POINTER = re.compile(r"(?i)\b(?:it|them|they)\b|^\W*(?:that|this|those|these)\b")
_WORKED = re.compile(
    r"(?i)(?:\w+[,!] ){0,2}(?:that|this) (?:has )?(?:(?:fixed|solved|resolved|did) "
    r"(?:it|the (?:problem|issue|trick))|worked)(?: \w+ly)?(?:[,!] [\w ]{0,20})?[.!]*"
)


def belief_text(cause: str, effect: str) -> str:
    """Return a belief's text, from which `sides` gets both back."""
    return _ARROW.join(side.replace(_ARROW.strip(), "->") for side in (cause, effect))


def sides(text: str) -> tuple[str, str]:
    """Return a belief's cause and effect."""
    cause, _, effect = text.partition(_ARROW)
    return cause, effect.removeprefix(_FIXED)


def side_spans(text: str) -> list[Span]:
    """Return the spans of a belief's whole text, its cause and its effect."""
    cause, effect = sides(text)
    return [(0, len(text)), (0, len(cause)), (len(text) - len(effect), len(text))]


def may_tell_why(sentence: str) -> bool:
    """Tell whether a sentence has an outright word for a cause or a cure."""
    return _MAY_TELL_WHY.search(sentence) is not None


def tells_why_it_was(sentence: str) -> bool:
    """Tell whether a sentence explains something that is over, and says nothing of the present."""
    first = _TENSE.search(sentence)
    return bool(first and first["past"]) and may_tell_why(sentence)


def negations(sentence: str) -> int:
    """Count the words that deny."""
    return len(_NEGATION.findall(sentence))


def is_vague(text: str) -> bool:
    """Tell whether some words name nothing by themselves, as "that" and "fixed the problem" do."""
    return all(map(is_function_word, words(_EMPTY.sub("", text))))


def points_back(text: str) -> bool:
    """Tell whether some words lean on what was said before them."""
    return _POINTER.search(text) is not None


def says_it_worked(sentence: str) -> bool:
    """Tell whether a sentence only says that what was tried has helped."""
    return _WORKED.fullmatch(sentence) is not None


def tells_of_a_cure(sentence: str) -> bool:
    """Tell whether a sentence says that some trouble is over."""
    return _CURE.search(sentence) is not None


def differ(one: str, other: str) -> bool:
    """Tell whether each text has a telling term that the other lacks."""
    first, second = set(terms(one)), set(terms(other))
    return all(count_telling(list(own)) for own in (first - second, second - first))


def overlap(one: str, other: str) -> float:
    """Return the share of the shorter text's telling terms that the other has."""
    first, second = terms(one), terms(other)
    shared = count_telling(list(set(first) & set(second)))
    return shared / max(min(count_telling(first), count_telling(second)), 1)


def with_outcome(sentence: str, remedy: Span, trouble: Span) -> str:
    """Return a trouble with the words that say it ended: "solved it", "the crash is gone"."""
    if tells_of_a_cure(sentence[slice(*trouble)]):
        return sentence[slice(*trouble)]
    if remedy < trouble:
        between = sentence[remedy[1] : trouble[0]]
        added = between[len(_BEFORE.findall(between)[0]) :]
        whole = added + sentence[slice(*trouble)]
    else:
        added = _AFTER.sub("", sentence[trouble[1] : remedy[0]])
        whole = sentence[slice(*trouble)] + added
    if 0 < len(added.split()) <= _MOST_BETWEEN:
        return whole
    return _FIXED + sentence[slice(*trouble)]
