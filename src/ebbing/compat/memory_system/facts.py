"""Facts. Each pattern and skill shows among them, under a key such as `skill:cut-release`."""

from ebbing.client import Calls
from ebbing.compat.memory_system import procedures
from ebbing.compat.reading import Json, caution
from ebbing.core.errors import NotFoundError

_UNKNOWN = "No fact has that key. `get_all_facts` lists them."


def save(client: Calls, key: str, value: str, category: str = "") -> Json:
    """`save_fact`."""
    fact = client.call("facts.set", key=key, value=value, category=category or None)
    return {"status": "saved", **_entry(fact)}


def append(client: Calls, key: str, value: str, category: str = "") -> Json:
    """`append_fact`."""
    fact = client.call("facts.append", key=key, value=value, category=category or None)
    return {"status": "saved", **_entry(fact)}


def get(client: Calls, key: str) -> Json:
    """`get_fact`."""
    try:
        return _entry(client.call("facts.get", key=key))
    except NotFoundError:
        return _index_entry(client, key)


def listing(client: Calls, category: str = "") -> Json:
    """`get_all_facts` and `get_facts_by_category`."""
    found = [_entry(each) for each in client.call("facts.all", category=category or None)]
    for kind in procedures.KINDS:
        found += _index(client, kind) if category in ("", kind) else []
    return {"count": len(found), "facts": found}


def delete(client: Calls, key: str) -> Json:
    """`delete_fact`. The entry of a pattern or a skill takes that with it."""
    try:
        client.call("facts.remove", key=key)
    except NotFoundError:
        kind = _index_entry(client, key)["category"]
        procedures.delete(kind, client, key.removeprefix(f"{kind}:"))
    return {"status": "deleted", "key": key}


def _entry(fact: Json) -> Json:
    own = {name: fact[name] for name in ("key", "value", "category", "project")}
    return own | {"timestamp": fact["at"]} | caution(fact)


def _index(client: Calls, kind: str) -> list[Json]:
    return [
        {
            "key": f"{kind}:{each['name']}",
            "value": each["description"],
            "category": kind,
            "project": each["project"],
            **{name: each[name] for name in ("timestamp", "caution") if name in each},
        }
        for each in procedures.listing(kind, client)[f"{kind}s"]
    ]


def _index_entry(client: Calls, key: str) -> Json:
    kind = key.partition(":")[0]
    for entry in _index(client, kind) if kind in procedures.KINDS else ():
        if entry["key"] == key:
            return entry
    raise NotFoundError(_UNKNOWN) from None
