"""Structural recall: records by role and value."""

from collections.abc import Mapping, Sequence

from ebbing.client import Calls
from ebbing.compat.iai import shapes
from ebbing.compat.iai.shapes import Json

_MOST_HITS, _MOST_RECORDS = 50, 50_000


def recall(
    client: Calls,
    structure_query: Mapping[str, str] | None = None,
    budget_tokens: int = 2_000,
    max_records: int = 5_000,
) -> Json:
    """`memory_recall_structural`. With no roles, the hits are the latest records."""
    query = {role.upper(): value for role, value in (structure_query or {}).items()}
    if query:
        found = _matches(client, query, min(max_records, _MOST_RECORDS))
    else:
        latest = client.call("recent", limit=min(max_records, _MOST_HITS))
        found = [each | {"score": 0.0, "why": {}} for each in latest if not each["valid_to"]]
    kept = shapes.within_budget(found, budget_tokens)
    return {
        "hits": shapes.hits(client, kept),
        "anti_hits": shapes.hits(client, _rivals(client, kept)),
        "budget_used": shapes.tokens(kept),
        "structural_query_size": len(query),
    }


def _matches(client: Calls, query: Mapping[str, str], among: int) -> list[Json]:
    """Ebbing reads a record's tier from its kind, so one that a tag gives is looked up apart."""
    sizes = {"limit": _MOST_HITS, "among": among}
    found = client.call("graph.match", roles=query, **sizes)
    if tier := query.get("TIER", "").strip().lower():
        as_notes = {**query, "TIER": "episodic"}
        found += client.call("graph.match", roles=as_notes, tags=[shapes.TIER_TAG + tier], **sizes)
    scored = {each["record"]["id"]: _scored(each, query) for each in found}
    best = sorted(scored.values(), key=lambda each: -each["score"])
    return [each for each in best if each["score"]][:_MOST_HITS]


def _scored(match: Json, query: Mapping[str, str]) -> Json:
    record: Json = match["record"]
    roles = match["roles"] | {"TIER": shapes.tier(record)}
    met = [role for role, value in query.items() if roles[role].casefold() == value.casefold()]
    why = dict.fromkeys(met, 1 / len(query))
    return record | {"score": round(len(met) / len(query), 3), "why": why, "roles": roles}


def _rivals(client: Calls, kept: Sequence[Json]) -> list[Json]:
    """The records that dispute a hit, and are no hits themselves."""
    wanted = {each for hit in kept for each in hit["conflicts_with"]} - {hit["id"] for hit in kept}
    conflicts = client.call("review.conflicts") if wanted else []
    sides = {each[side]["id"]: each[side] for each in conflicts for side in ("earlier", "later")}
    return [record | {"score": 0.0, "why": {}} for id, record in sides.items() if id in wanted]
