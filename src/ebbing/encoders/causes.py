"""Reading a cause and its effect, or a remedy and its trouble, out of one sentence.

`bench/fit_causes.py` makes the adapter, in part from SemEval-2010 Task 8 (Hendrickx et al., 2010).
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ebbing.core.arrays import Floats
from ebbing.encoders.adapted import Adapted, encoded
from ebbing.encoders.roberta import END, START
from ebbing.text.chunks import Span

KINDS, TAGS = ("none", "cause", "fix"), ("outside", "cause", "effect")
_MOST_TOKENS, _MOST_WORDS = 110, 14
_LENIENCE = 4.6  # added to a word's log odds of lying in a span
_WORD = re.compile(r"[^\s:;,()\u2014\u2192]+(?:[:,]\w[^\s:;,()]*)*(?:\(\))?")
_JOINING = r"(?:and|as|because|but|by|from|of|once|since|so|to|when|which|with)"
_NEXT_LINK = re.compile(r", (?:which|and (?:that|this))\b")
_CORE = re.compile(
    rf"(?i)[\"'*\u201c]*(?:{_JOINING} |(?<=is )that |(?<=was )that )*(.+?)"
    rf"(?: (?:{_JOINING}|is|was|are|were|an?|the|in))*[.!?\"'*\u201d]*"
)


class Reading(NamedTuple):
    """The likeliest cause and effect. Of a fix, they are the remedy and the trouble."""

    chance: float  # that the sentence asserts it at all
    is_fix: bool
    cause: Span
    effect: Span


def sentence_tokens(tokenizer: Any, sentence: str) -> tuple[list[int], list[Span], list[int]]:
    """Return the model's input, the sentence's words, and the place of each one's first token."""
    ids, words, firsts, end = [START], [], [], 0
    for word in _WORD.finditer(sentence):
        gap = sentence[end : word.start()]
        ids += encoded(tokenizer, gap.rstrip()).ids
        if len(ids) >= _MOST_TOKENS:
            break
        words.append(word.span())
        firsts.append(len(ids))
        ids += encoded(tokenizer, " " * (gap[-1:].isspace() or not end) + word[0]).ids[:12]
        end = word.end()
    return [*ids, END], words, firsts


class CauseReader(Adapted):
    """Tags the words of a sentence."""

    adapter = Path(__file__).parent / "causes.npz"

    def read(self, sentences: Sequence[str]) -> list[Reading | None]:
        """Read each sentence. None for one that has fewer than two words."""
        inputs = [sentence_tokens(self._tokenizer, sentence) for sentence in sentences]
        outputs = self._run([ids for ids, _, _ in inputs])
        return [
            reading(sentence, words, kinds.ravel(), tags[0, firsts]) if len(words) > 1 else None
            for sentence, (_, words, firsts), (kinds, tags) in zip(
                sentences, inputs, outputs, strict=True
            )
        ]


def reading(sentence: str, words: Sequence[Span], kinds: Floats, tags: Floats) -> Reading:
    """Choose the two runs of words that fit best and don't overlap. `tags`: (words, 3) chances."""
    odds = np.log(tags[:, 1:] + 1e-4) - np.log(1 - tags[:, 1:] + 1e-4) + _LENIENCE
    sums = np.vstack([[0, 0], odds.cumsum(axis=0)])
    runs = [(a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1)]
    starts, stops = np.array([run for run in runs if run[1] - run[0] <= _MOST_WORDS]).T
    gains = sums[stops] - sums[starts]
    apart = (stops[:, None] <= starts) | (stops <= starts[:, None])
    totals = np.where(apart, gains[:, :1] + gains[:, 1], -np.inf)
    cause, effect = (
        _trimmed(sentence, words[starts[run]][0], words[stops[run] - 1][1])
        for run in np.unravel_index(totals.argmax(), totals.shape)
    )
    last = max(cause, effect)
    if further := _NEXT_LINK.search(sentence, last[0] + 1, last[1]):
        cause, effect = ((a, further.start() if a == last[0] else b) for a, b in (cause, effect))
    return Reading(float(1 - kinds[0]), bool(kinds[2] > kinds[1]), cause, effect)


def _trimmed(sentence: str, start: int, stop: int) -> Span:
    """Leave out punctuation and joining words at either end."""
    match = _CORE.fullmatch(sentence, start, stop)
    return match.span(1) if match else (start, stop)
