"""Records as IMI's nodes."""

from collections.abc import Sequence
from datetime import datetime

from ebbing.client import Calls
from ebbing.compat.imi.values import AffectiveTag, Affordance, MemoryNode, Zoom
from ebbing.compat.reading import Json
from ebbing.core.errors import InputError, NotFoundError

SEMANTIC = ("belief", "insight")  # kinds; with the topics, they are IMI's patterns
_MOST_AFFORDANCES = 4


def summary(record: Json, zoom: Zoom = Zoom.MEDIUM, cue: str = "") -> str:
    """Return some of a record's own words: those that a cue matched, if it is a hit."""
    from ebbing.text.zoom import zoomed

    start, stop = record.get("span") or (0, len(record["text"]))
    return zoomed(record["text"], (start, stop), cue[:1_000], zoom.value)


def seconds(moment: str) -> float:
    """Return a time as epoch seconds."""
    return datetime.fromisoformat(moment).timestamp()


def lookup(calls: Calls, node_id: str) -> Json | None:
    """Return a record, or None for whatever is not the id of one in use."""
    try:
        record: Json = calls.call("get", id=node_id)
    except (InputError, NotFoundError):
        return None
    return record if record["state"] == "stored" else None


def read_nodes(calls: Calls, records: Sequence[Json]) -> list[MemoryNode]:
    """Return these records with their affect and their actions."""
    actions = calls.call("actions", evidence=[record["id"] for record in records])
    return [_node(record, calls.call("affect", id=record["id"]), actions) for record in records]


def _node(record: Json, affect: Json, actions: Sequence[Json]) -> MemoryNode:
    # A record that only tells of the trouble is evidence too, but the action is not its own.
    own = [
        Affordance(each["action"], each["confidence"], each["conditions"] or "")
        for each in actions
        if record["id"] in each["evidence"][: None if each["action"] in record["text"] else 1]
    ]
    return MemoryNode(
        id=record["id"],
        original=record["text"],
        summary_orbital=summary(record, Zoom.ORBITAL),
        summary_medium=summary(record),
        summary_detailed=summary(record, Zoom.DETAILED),
        tags=record["tags"],
        source=str(record["metadata"].get("source", "")),
        created_at=seconds(record["at"]),
        affect=AffectiveTag(affect["salience"], affect["valence"], affect["arousal"]),
        affordances=own[:_MOST_AFFORDANCES],
        mass=affect["mass"],
        access_count=affect["uses"],
    )
