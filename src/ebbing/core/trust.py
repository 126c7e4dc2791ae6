"""Whose word counts for more."""

from ebbing.core.records import Record
from ebbing.core.settings import Settings, agent_weights

_RANKS = {"user": 3, "teammate": 2, "agent": 2, "document": 1, "derived": 0}


def standing_of(record: Record, settings: Settings) -> tuple[int, float]:
    """Return a key that is larger for more trust. An agent's weight bears on its own words."""
    weights = agent_weights(settings.agent_trust)
    is_weighed = record.trust != "user" or record.kind != "turn"
    weight = weights.get((record.agent or "").lower(), 1.0) if is_weighed else 1.0
    return _RANKS[record.trust], weight
