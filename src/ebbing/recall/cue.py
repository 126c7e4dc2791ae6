"""A cue, read once into everything that ranking asks of it."""

from dataclasses import dataclass
from datetime import datetime, time

from ebbing.core import clock
from ebbing.core.arrays import Quantized
from ebbing.encoders.embedder import Embedder
from ebbing.store.vectors import quantize
from ebbing.text.dates import days_meant
from ebbing.text.scrub import well_formed
from ebbing.text.terms import telling_terms

# Of a long paste, people put the request at one end or the other.
_END_CHARACTERS = 500
_MOST_TERMS = 64


@dataclass(frozen=True, slots=True)
class Cue:
    """What is asked, and when."""

    text: str
    terms: list[str]
    vector: Quantized | None
    now: int
    periods: list[tuple[int, int]]  # the times that it speaks of, first and last microsecond


def read_cue(text: str, now: datetime, embedder: Embedder | None) -> Cue:
    """Read a cue of any length. Its days follow the zone of `now`."""
    if len(text) > 2 * _END_CHARACTERS:
        text = f"{text[:_END_CHARACTERS]}\n{text[-_END_CHARACTERS:]}"
    text = well_formed(text)
    terms = telling_terms(text)
    if len(terms) > _MOST_TERMS:
        terms = terms[: _MOST_TERMS // 2] + terms[-_MOST_TERMS // 2 :]
    periods = [
        (
            clock.to_micros(datetime.combine(first, time.min, now.tzinfo)),
            clock.to_micros(datetime.combine(last, time.max, now.tzinfo)),
        )
        for first, last in days_meant(text, now.date())
    ]
    vector = quantize(embedder.embed([text]))[0] if embedder and terms else None
    return Cue(text, terms, vector, clock.to_micros(now), periods)
