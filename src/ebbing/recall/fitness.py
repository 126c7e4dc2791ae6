"""Whether a record is worth injecting. Rank can't tell: something always ranks first.

Each sign gives one value for each record in a pool. Their weighted sum is the log of the odds that
the record is wanted against that nothing is. The weights live in data.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ebbing.core.arrays import Floats, Mask
from ebbing.encoders.alignment import on_fitted_axes
from ebbing.recall import association as associations
from ebbing.recall import signals
from ebbing.recall.candidates import Candidates
from ebbing.recall.ranking import Ranking, mode

POOL = 200
_CROWD, _SAME = 5, 0.97  # how many nearest others count; the cosine of one wording
_BEST_RANKED = 20
_CALLED_ON = ("pattern", "skill", "experience", "intention")
_COMMON = 0.55  # a rarity, as a share of the highest

WEIGHTS_FILE = Path(__file__).parent / "fitness.json"
_FITTED: dict[str, Any] = json.loads(WEIGHTS_FILE.read_text("utf-8"))
WEIGHTS: dict[str, dict[str, float]] = _FITTED["weights"]
# Directions among the model's vectors, each with its offset last.
PROBES = {name: np.array(probe, np.float32) for name, probe in _FITTED["probes"].items()}


@dataclass(frozen=True)
class Pool:
    """The records nearest to a prompt, with their scores for recall."""

    found: Candidates
    scores: Floats

    @classmethod
    def of(cls, ranking: Ranking) -> "Pool":
        """Keep the best ranked, and fill up with the closest in meaning."""
        candidates, scores = ranking.candidates, ranking.scores
        closeness = candidates.meaning + signals.words(candidates) - candidates.unasked_assistant
        closeness[np.argsort(-scores)[:_BEST_RANKED]] = np.inf
        kept = np.sort(np.argsort(-closeness)[:POOL])
        return cls(replace(candidates, places=candidates.places[kept]), scores[kept])

    @cached_property
    def vectors(self) -> Floats:
        """The unit vector of each one's best part."""
        return self.found.vectors

    @cached_property
    def whole_vectors(self) -> Floats:
        """The direction of each one's best part together with the parts on either side."""
        found, parts = self.found, self.found.snapshot.parts
        total = self.vectors * parts.length[found.parts, None]
        for beside in ((found.parts + step).clip(0, len(parts.row) - 1) for step in (-1, 1)):
            own = np.flatnonzero((parts.owner[beside] == found.places) & (beside != found.parts))
            total[own] += parts.unit_vectors(beside[own]) * parts.length[beside[own], None]
        total /= np.sqrt(np.einsum("ij,ij->i", total, total))[:, None] + 1e-9
        return total

    @cached_property
    def similarity(self) -> Floats:
        """The plain cosine of each one's best part with the prompt."""
        return self.vectors @ self.prompt

    @cached_property
    def shared_terms(self) -> Floats:
        """How many of the prompt's terms each has."""
        return np.bitwise_count(self.found.matches.term_sets[self.found.places]).astype(np.float32)

    @cached_property
    def own_terms(self) -> Floats:
        """How many other telling terms each has."""
        return (self.found.summed(self.found.snapshot.parts.telling) - self.shared_terms).clip(0)

    @cached_property
    def is_called_on(self) -> Floats:
        """1 for a kind that is kept in order to be brought up, and is no less use for echoing."""
        kinds, places = self.found.snapshot.labels["kind"], self.found.places
        return np.asarray(
            np.any([kinds.at(places, kind) for kind in _CALLED_ON], axis=0), np.float32
        )

    @cached_property
    def has_subject(self) -> np.float32:
        """0 for a routine prompt, which is close to every earlier one; otherwise 1."""
        return np.float32((1.2 + 3 * probe("needs_context", self.prompt)).clip(0, 1))

    @property
    def prompt(self) -> Floats:
        """The prompt's vector."""
        return self.task.vector

    @property
    def task(self) -> associations.Task:
        """The prompt, read as a task."""
        assert self.found.cue.task  # words alone have no weights for such signs
        return self.found.cue.task

    @property
    def looks_back(self) -> bool:
        """Whether the prompt asks outright for something that was said."""
        return self.found.cue.asking.looks_back or bool(self.found.cue.speakers)

    def each(self, value: float) -> Floats:
        """Return one value for all."""
        return np.full(len(self.scores), value, np.float32)


Sign = Callable[[Pool], Floats]
SIGNS: dict[str, Sign] = {}
NEED_VECTORS: set[str] = set()


def sign(function: Sign) -> Sign:
    """Add a sign under its function's name, which is what `ebbing packs` shows."""
    SIGNS[function.__name__] = function
    return function


def vector_sign(function: Sign) -> Sign:
    """Add a sign that needs the model."""
    NEED_VECTORS.add(function.__name__)
    return sign(function)


def judge(pool: Pool, ranking: Ranking) -> Ranking:
    """Score a pool for injection. A record fits if its score is above 0."""
    weights = WEIGHTS[mode(pool.found)]
    terms = [weight * SIGNS[name](pool) for name, weight in weights.items()]
    return Ranking(
        pool.found, ranking.replaced, ranking.eligible, list(weights), np.stack(terms, axis=1)
    )


def probe(name: str, vectors: Floats) -> Floats:
    """Read unit vectors along a fitted direction, from -1 for no to 1 for yes."""
    reading: Floats = np.tanh((on_fitted_axes(vectors) @ PROBES[name][:-1] + PROBES[name][-1]) / 3)
    return reading


def is_small_talk(vectors: Floats, *, surely: bool = True) -> Mask:
    """Tell which unit vectors read as pleasantries: surely, or at all, as "I'm single" does."""
    return probe("small_talk", vectors) > (0.1 if surely else -0.35)


@sign
def threshold(pool: Pool) -> Floats:
    """The same for all."""
    return pool.each(1)


@vector_sign
def similarity(pool: Pool) -> Floats:
    """Its plain cosine with the prompt, up to where that is beyond chance."""
    return np.minimum(pool.similarity, np.float32(0.4))


@vector_sign
def similarity_throughout(pool: Pool) -> Floats:
    """Its cosine with the prompt, taking in the parts around the best one."""
    return pool.whole_vectors @ pool.prompt


@vector_sign
def association(pool: Pool) -> Floats:
    """How much it is the kind of memory that such a task needs."""
    return pool.vectors @ np.asarray(pool.found.cue.sought, np.float32)


@vector_sign
def bearing(pool: Pool) -> Floats:
    """How much what it implies bears on such a task."""
    return pool.task.bearing(pool.vectors)


@vector_sign
def plain_match(pool: Pool) -> Floats:
    """1 for a statement that is close in meaning and shares a word, however crowded its subject."""
    close = ((pool.similarity - 0.42) / 0.13).clip(0, 1) * (pool.shared_terms > 0)
    informative: Floats = close * (1 - pool.found.trait("question")) * (1 - adds_little(pool))
    return informative * pool.has_subject


@vector_sign
def answers_it(pool: Pool) -> Floats:
    """1 for the reply to an earlier question that was all but the same as the prompt."""
    found = pool.found
    asked = found.snapshot.parts.unit_vectors(found.snapshot.part_stops(found.neighbours[-1]) - 1)
    same: Floats = ((asked @ pool.prompt - 0.7) / 0.15).clip(0, 1) * found.follows_question
    return same * pool.has_subject


@vector_sign
def called_for(pool: Pool) -> Floats:
    """Up to 1 for a pattern, skill, experience or intention whose words are close to the prompt."""
    close: Floats = ((pool.similarity - 0.3) / 0.25).clip(0, 1)
    return close * pool.is_called_on * pool.has_subject


@vector_sign
def crowding(pool: Pool) -> Floats:
    """How near its nearest others are. In a much-discussed subject, some turn is near anything."""
    others = pool.whole_vectors @ pool.whole_vectors.T
    others *= others < _SAME  # itself, and to have been said twice is nothing against it
    others.sort(axis=1)
    crowd: Floats = others[:, -_CROWD:].sum(axis=1).clip(0.1 * _CROWD, 0.7 * _CROWD) / _CROWD
    return crowd


@vector_sign
def subject_known(pool: Pool) -> Floats:
    """How near the runners-up are: whether memory knows the prompt's subject at all."""
    ranked = np.sort(np.append(pool.similarity, [0.1] * 10))
    return pool.each(ranked[-10:-2].mean())


@vector_sign
def lasting(pool: Pool) -> Floats:
    """Below 0 if it reads as passing chat, unless the prompt asks for what was said."""
    return np.maximum(associations.lasting(pool.vectors), np.float32(-4)) * (not pool.looks_back)


@vector_sign
def calls_for_memory(pool: Pool) -> Floats:
    """Whether the answer depends on who asks."""
    return pool.each(1 if pool.looks_back else pool.task.calls_for_memory)


@vector_sign
def prompt_needs_context(pool: Pool) -> Floats:
    """Whether the prompt reads as about the user's own affairs, not as small talk or trivia."""
    return pool.each(float(probe("needs_context", pool.prompt)))


@vector_sign
def small_talk(pool: Pool) -> Floats:
    """1 if the prompt reads as a pleasantry, which no memory helps with however close it is."""
    return pool.each(float((0.7 + 2 * probe("small_talk", pool.prompt)).clip(0, 1)))


@sign
def words_covered(pool: Pool) -> Floats:
    """How much of the prompt's words it has."""
    matches = pool.found.matches
    return matches.share_of(matches.term_sets[pool.found.places])


@sign
def rare_words(pool: Pool) -> Floats:
    """How unlikely it is to share these words by chance. A common word counts for nothing."""
    matches = pool.found.matches
    rarest = np.log(np.count_nonzero(pool.found.seen) + 20, dtype=np.float32)
    telling = replace(matches, rarity=(matches.rarity / rarest - _COMMON).clip(0))
    weight: Floats = np.log1p(3 * telling.weight_of(matches.term_sets[pool.found.places]))
    return weight


@sign
def behind_best(pool: Pool) -> Floats:
    """How far recall ranks it behind the first."""
    behind: Floats = np.log1p(pool.scores.max() - pool.scores)
    return behind


@sign
def adds_little(pool: Pool) -> Floats:
    """Near 1 if it mostly says the prompt again. One number or name of its own is much."""
    beyond = pool.own_terms * (1 + 4 * pool.found.has_trait("particulars"))
    little: Floats = np.exp(-beyond / 2) * (pool.shared_terms > 0)
    return little * (1 - pool.is_called_on)


@sign
def adds_nothing(pool: Pool) -> Floats:
    """1 if it has no word beyond the prompt's, unless it confirms what the prompt asks."""
    confirms = ("?" in pool.found.cue.text) & (pool.found.has_trait("question") == 0)
    confirms &= pool.shared_terms > 1
    return np.asarray((pool.own_terms == 0) & ~confirms & (pool.is_called_on == 0), np.float32)


@sign
def length(pool: Pool) -> Floats:
    """How many words it has, each a chance to match."""
    logs: Floats = np.log(pool.found.length.clip(0, 80) + 3)
    return logs


@sign
def store_size(pool: Pool) -> Floats:
    """How many records had a chance to match, up to a few thousand."""
    return pool.each(np.log(min(int(np.count_nonzero(pool.found.seen)), 3000) + 5))


@sign
def prompt_length(pool: Pool) -> Floats:
    """How many telling words the prompt has."""
    return pool.each(np.log(np.clip(len(pool.found.cue.terms), 1, 12)))


def _borrowed(name: str) -> Sign:
    return lambda pool: signals.SIGNALS[name](pool.found)


SIGNS |= {
    name: _borrowed(name)
    for name in (
        "exact_wording",
        "person_named",
        "date_named",
        "by_assistant",
        "question",
        "first_person",
        "second_person",
        "particulars",
        "sprawl",
        "salient",
        "feedback",
        "distrusted",
    )
}
