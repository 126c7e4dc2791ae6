"""IMI's intentions. Their `project` is a label, as it is there, and no project of Ebbing's."""

from collections.abc import Sequence

from ebbing.client import Calls
from ebbing.compat.imi.nodes import lookup, seconds
from ebbing.compat.imi.values import check_details
from ebbing.compat.reading import Json
from ebbing.compat.scales import between, how_many
from ebbing.core.errors import InputError, NotFoundError


def intend(
    calls: Calls,
    content: str,
    context: str,
    project: str = "",
    deadline: str = "",
    confidence: float = 0.85,
    tags: Sequence[str] = (),
    source: str = "",
) -> Json:
    """Store something to do."""
    confidence = between(confidence, "confidence")
    details = {"context": context, "project": project, "deadline": deadline, "source": source}
    check_details(**details)
    tags = list(dict.fromkeys([project.lower(), *tags] if project.strip() else tags))
    try:
        made = calls.call("intentions.add", text=content, due=deadline or None, tags=tags)
    except InputError as error:
        raise InputError(str(error).replace("`due`", "`deadline`")) from None
    calls.call("rate", id=made["id"], confidence=confidence)
    details = {name: given for name, given in details.items() if given}
    return _described(calls.call("annotate", id=made["id"], metadata=details))


def require(calls: Calls, intent_id: str) -> None:
    """Refuse an id that is no intention's."""
    if (lookup(calls, intent_id) or {}).get("kind") != "intention":
        raise NotFoundError("No intention has that id. `im_int_list` lists them.")


def fulfil(calls: Calls, intent_id: str, fulfilled_by: str = "", notes: str = "") -> Json:
    """Mark an intention done, and link it to the memory that tells how, if that is named."""
    require(calls, intent_id)
    details = {"fulfilled_by": fulfilled_by, "notes": notes}
    check_details(**details)
    done = calls.call("intentions.fulfil", id=intent_id)["id"]
    if details := {name: given for name, given in details.items() if given}:
        calls.call("annotate", id=done, metadata=details)
    cause = lookup(calls, fulfilled_by) if fulfilled_by else None
    if is_linked := bool(cause and cause["id"] != done):
        calls.call("graph.link", source=fulfilled_by, target=done, label="fulfills")
    return {
        "status": "fulfilled",
        "intent_id": done,
        "fulfilled_by": fulfilled_by,
        "edge_created": is_linked,
    }


def listing(calls: Calls, project: str = "", status: str = "pending", top_k: int = 10) -> Json:
    """List intentions, the soonest due first."""
    most = how_many(top_k, "top_k")
    found = [_described(each) for each in calls.call("intentions.all", status=status or "all")]
    wanted = project.lower()
    found = [
        each
        for each in found
        if not project or (wanted == each["project"].lower() or wanted in each["tags"][:1])
    ]
    return {
        "total": len(found),
        "filtered": len(found[:most]),
        "status": status,
        "project": project,
        "intentions": found[:most],
    }


def _described(record: Json) -> Json:
    details, due = record["metadata"], record["due_at"]
    return {
        "id": record["id"],
        "content": record["text"],
        "context": details.get("context") or record["title"] or "",
        "project": str(details.get("project") or ""),
        "deadline": details.get("deadline") or due or "",
        "deadline_ts": due and seconds(due),
        "status": "fulfilled" if record["done_at"] else "pending",
        "confidence": record["confidence"],
        "tags": record["tags"],
        "created_at": seconds(record["at"]),
    } | {name: details[name] for name in ("fulfilled_by", "notes") if name in details}
