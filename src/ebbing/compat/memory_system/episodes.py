"""Experiences and summaries, and the search over every kind."""

from collections.abc import Sequence
from typing import Any

from ebbing.client import Calls
from ebbing.compat.reading import Json, caution, own_id, share_of_words
from ebbing.core.errors import NotFoundError
from ebbing.text.chunks import excerpt

_THRESHOLD = 0.2  # the cosine that a result needs, unless it has a word of the query
_EXCERPT_BYTES = 1_200


def save_experience(client: Calls, question: str, answer: str, project: str = "") -> Json:
    """`save_experience`."""
    placed = client.placed(project=project.strip())
    return _saved(placed.call("experiences.save", question=question, answer=answer))


def create_summary(client: Calls, summary: str, project: str = "") -> Json:
    """`create_summary`."""
    placed = client.placed(project=project.strip())
    return _saved(placed.call("experiences.summarize", summary=summary))


def _saved(record: Json) -> Json:
    return {"status": "saved", "id": record["id"], "project": record["project"]}


def search_experiences(client: Calls, query: str, project: str = "", top_k: int = 5) -> Json:
    """`search_experiences`."""
    found = _read(client, project, "experiences.search", query=query, limit=top_k)
    return _listed(_fitting(found, query))


def smart_recall(client: Calls, query: str, project: str = "", top_k: int = 5) -> Json:
    """`smart_recall`: every kind of memory, with what the results replaced or are at odds with."""
    found = _read(client, project, "recall", cue=query, limit=top_k)
    hits = _fitting(found["hits"], query)
    wordings = {each["text"]: each for each in _fitting(found["anti_hits"], query) if hits}
    outdated = [_entry(each) for each in wordings.values()]
    degraded = {"degraded": found["degraded"]} if found["degraded"] else {}
    return _listed(hits) | {"outdated": outdated} | degraded


def recent_history(client: Calls, limit: int = 10, project: str = "") -> Json:
    """`get_recent_history`."""
    return _listed(_read(client, project, "experiences.recent", limit=limit))


def delete_memory(client: Calls, memory_id: str) -> Json:
    """`delete_memory`."""
    try:
        found = client.call("forget", id=own_id(memory_id))
    except NotFoundError:
        raise NotFoundError("No memory has that id. Find one with `smart_recall`.") from None
    return {"status": "deleted", "ids": found["ids"]}


def _read(client: Calls, project: str, operation: str, **arguments: Any) -> Any:
    """A chat assistant works in no folder, so with no project named it looks in all of them."""
    from ebbing.engine.identity import is_in_a_project  # too slow an import for the greeting

    placed = client.placed(project=project.strip())
    return placed.call(operation, all_projects=not is_in_a_project(placed.caller), **arguments)


def _fitting(hits: Sequence[Json], query: str) -> list[Json]:
    return [
        hit
        for hit in hits
        if hit["similarity"] is None
        or hit["similarity"] >= _THRESHOLD
        or share_of_words(hit, query)
    ]


def _listed(records: Sequence[Json]) -> Json:
    return {"count": len(records), "results": [_entry(record) for record in records]}


def _entry(record: Json) -> Json:
    return {
        "id": record["id"],
        "type": record["kind"],
        **_content(record),
        "project": record["project"],
        "timestamp": record["at"],
        **{name: record[name] for name in ("score", "similarity") if name in record},
        **caution(record),
    }


def _content(record: Json) -> Json:
    kind, text, name = record["kind"], record["text"], record["name"]
    if kind == "experience":
        return {"question": record["title"], "answer": text}
    if kind == "summary":
        return {"summary": text}
    if kind == "fact":
        value = text.removeprefix(f"{name}: ")
        return {"key": name, "value": value, "category": record["category"]}
    shown = excerpt(text, record["span"], _EXCERPT_BYTES)
    if kind in ("pattern", "skill"):
        return {"name": name, "description": record["title"], "content": shown}
    return {"content": shown, "by": record["speaker"] or record["role"] or record["trust"]}
