"""Records and ids, in iai's words."""

from collections.abc import Sequence

from ebbing.client import Calls
from ebbing.compat.reading import Json, caution
from ebbing.core.tiers import tier_of
from ebbing.text.tokens import count_tokens

_TERMS_SHOWN = 3
# A vector of iai's model has the width of ours, so to use it would give nonsense without an error.
UNUSED_EMBEDDING = "`cue_embedding` was not used: the store's own model read the text."


def session(given: str | None) -> str | None:
    """Return the conversation that a session id names. iai writes "-" for none."""
    return None if (given or "").strip() in ("", "-") else given


def in_session(client: Calls, session_id: str | None) -> Calls:
    """Return a client whose events are noted under a session."""
    return client.placed(conversation=session(session_id))


def tier(record: Json) -> str:
    """Return the tier that a record was captured into, or else that of its kind."""
    return tier_of(record["kind"], record["tags"])


def within_budget(records: Sequence[Json], budget: int) -> list[Json]:
    """Return the first record whatever its size, and each later one that still has room."""
    kept: list[Json] = []
    for record in records:
        size = count_tokens(record["text"])
        if size <= budget or not kept:
            kept.append(record)
            budget -= size
    return kept


def tokens(records: Sequence[Json]) -> int:
    """Return how much of a budget these records take."""
    return sum(count_tokens(record["text"]) for record in records)


def hits(client: Calls, records: Sequence[Json]) -> list[Json]:
    """Return ranked records as iai's hits."""
    topics = client.call("topics.of", ids=[each["id"] for each in records]) if records else {}
    return [_hit(record, topics.get(record["id"])) for record in records]


def _hit(record: Json, topic: str | None) -> Json:
    salience = record["salience"]
    level = "critical" if salience >= 1 else "notable" if salience >= 0.5 else "unflagged"
    return {
        "record_id": record["id"],
        "score": record["score"],
        "reason": _reason(record),
        "literal_surface": record["text"],
        "adjacent_suggestions": record.get("related", []),
        "valid_from": record["at"],
        "valid_to": record["valid_to"],
        "session_id": record["conversation"],
        "captured_at": record["at"],
        "community_id": topic,
        "epistemic_status": record["epistemic_status"] or "unknown",
        "salience_level": level,
    }


def _reason(record: Json) -> str:
    largest = sorted(record["why"].items(), key=lambda term: -term[1])[:_TERMS_SHOWN]
    terms = ", ".join(f"{name} {weight:+.2f}" for name, weight in largest)
    who = record["speaker"] or record["role"] or record["trust"]
    told = (*caution(record).values(), f"{record['kind']} by {who}", terms)
    return "; ".join(each.removesuffix(".") for each in told if each)
