"""A record's tier: that of its kind, unless a tag such as `tier:semantic` names another."""

from collections.abc import Iterable

TAG, USUAL = "tier:", "episodic"
_OF_KIND = {
    **dict.fromkeys(("fact", "summary", "belief", "insight"), "semantic"),
    **dict.fromkeys(("pattern", "skill", "directive", "action", "intention"), "procedural"),
    "state": "working",
}


def tier_of(kind: str, tags: Iterable[str]) -> str:
    """Return the tier of a record with this kind and these tags."""
    named = (tag.removeprefix(TAG) for tag in tags if tag.startswith(TAG))
    return next(named, _OF_KIND.get(kind, USUAL))
