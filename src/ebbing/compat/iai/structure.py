"""Structural recall: records by role and value."""

from collections.abc import Mapping, Sequence

from ebbing.client import Calls
from ebbing.compat.iai import shapes
from ebbing.compat.reading import Json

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
    """Each role that a record meets is a term of its score."""

    def why(roles: Mapping[str, str]) -> Json:
        met = (role for role, value in query.items() if roles[role].casefold() == value.casefold())
        return dict.fromkeys(met, 1 / len(query))

    found = client.call("graph.match", roles=query, limit=_MOST_HITS, among=among)
    return [each["record"] | {"score": each["score"], "why": why(each["roles"])} for each in found]


def _rivals(client: Calls, kept: Sequence[Json]) -> list[Json]:
    """The records that dispute a hit, and are no hits themselves."""
    wanted = {each for hit in kept for each in hit["conflicts_with"]} - {hit["id"] for hit in kept}
    conflicts = client.call("review.conflicts") if wanted else []
    sides = {each[side]["id"]: each[side] for each in conflicts for side in ("earlier", "later")}
    return [record | {"score": 0.0, "why": {}} for id, record in sides.items() if id in wanted]
