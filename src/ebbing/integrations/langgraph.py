"""A store for LangGraph. An item is the fact `langgraph/NAMESPACE…/KEY`, whose value is JSON."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote

from anyio.to_thread import run_sync

from ebbing.api import arguments as check
from ebbing.api.memory import Memory
from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.knowledge import Fact
from ebbing.integrations import matching, reading, scrubbed_json
from ebbing.integrations.extra import needing

with needing("langchain"):
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        get_text_at_path,
    )

__all__ = ["EbbingStore"]

_ROOT = "langgraph/"
# A second fact, named as the item with this ending, has the fields that `index` chose.
_CHOSEN = "#index"
# A fact's category says what a query is compared with: the value, those fields, or nothing.
_BY_VALUE, _BY_CHOSEN, _UNRANKED = "langgraph", "langgraph, by index", "langgraph, unranked"
_FIRST_HITS, _GROWTH = 200, 8
_LONGEST_NAME = 500 - len(_CHOSEN)


class EbbingStore(BaseStore):
    """Items in the memory's project, searched with Ebbing's own model.

    A value that is overwritten stays in the fact's history. `delete` destroys them all, so a token
    needs destroy access for it.
    """

    def __init__(self, memory: Memory) -> None:
        self.memory = reading.checked(memory)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run operations. As in LangGraph's own stores, reads don't see the same batch's writes."""
        ops = list(ops)
        puts = {_name(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        values = {name: _json(op.value) for name, op in puts.items() if op.value is not None}
        results = [self._read(op) for op in ops]
        for name, op in puts.items():
            if name in values:
                self._put(name, values[name], op.index)
            else:
                self._delete(name)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """Run operations in a thread."""
        return await run_sync(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return self._get(_name(op.namespace, op.key))
        if isinstance(op, SearchOp):
            return self._search(op)
        return self._namespaces(op) if isinstance(op, ListNamespacesOp) else None

    def _put(self, name: str, value: str, index: Sequence[str] | bool | None) -> None:
        category = _BY_VALUE if index is None or index is True else _UNRANKED
        paths = () if isinstance(index, bool | None) else check.labels(index, "index")
        texts = (text for path in paths for text in get_text_at_path(json.loads(value), path))
        if (chosen := "\n".join(texts)).strip():
            category = _BY_CHOSEN
            self.memory.facts.set(name + _CHOSEN, chosen, category=category)
        elif self._held(name + _CHOSEN):  # or recall would go on finding the earlier fields
            with suppress(NotFoundError):
                self.memory.facts.remove(name + _CHOSEN)
        self.memory.facts.set(name, value, category=category)

    def _delete(self, name: str) -> None:
        if ids := [each.id for key in (name, name + _CHOSEN) for each in self._versions(key)]:
            try:
                self.memory.forget(ids)
            except NotFoundError:  # another delete came first, for some of them at least
                self._delete(name)

    def _versions(self, name: str) -> list[Fact]:
        """Return each value that a name has had in the memory's own project, newest first."""
        try:
            found = self.memory.facts.history(name)
        except NotFoundError:
            return []
        return [each for each in found if reading.is_own(self.memory, each)]

    def _held(self, name: str) -> Fact | None:
        try:
            found = self.memory.facts.get(name)
        except NotFoundError:
            return None
        return found if reading.is_own(self.memory, found) else None

    def _get(self, name: str) -> Item | None:
        if (held := self._held(name)) and (versions := self._versions(name)):
            return _item(name, str(held.value), versions[-1].at, held.at)
        return None

    def _listed(self, prefix: Sequence[str]) -> list[tuple[str, str | None, Item]]:
        """Return the name, category and item of all under a prefix, the last updated first."""
        start = _name(prefix, "")
        found = self.memory.search(f'"{start}"', kind="fact", limit=reading.ALL)
        own = [(each.name or "", each) for each in found if reading.is_own(self.memory, each)]
        created = {name: each.at for name, each in own}
        held = {name: each for name, each in reversed(own) if each.valid_to is None}
        return [
            (name, each.category, _item(name, each.text[len(name) + 2 :], created[name], each.at))
            for name, each in own
            if held.get(name) is each and name.startswith(start) and not name.endswith(_CHOSEN)
        ]

    def _search(self, op: SearchOp) -> list[SearchItem]:
        first, count = check.whole(op.offset, "offset", 0), check.whole(op.limit, "limit", 0)
        if not isinstance(op.filter, Mapping | None):
            raise InputError('`filter` must be like {"city": "Turin"} or {"age": {"$gt": 3}}.')
        listed = self._listed(op.namespace_prefix)
        listed = [each for each in listed if matching.meets(each[2].value, op.filter or {})]
        ranked = {
            name + _CHOSEN * (category == _BY_CHOSEN): item
            for name, category, item in listed
            if op.query and category != _UNRANKED
        }
        scores = dict(islice(self._nearest(op.query or "", ranked), first + count))
        items = list(dict.fromkeys([*scores, *(item for *_, item in listed)]))
        return [
            SearchItem(i.namespace, i.key, i.value, i.created_at, i.updated_at, scores.get(i))
            for i in items[first : first + count]
        ]

    def _nearest(self, query: str, by_name: Mapping[str, Item]) -> Iterator[tuple[Item, float]]:
        """Yield items, nearest first. Recall knows no namespaces, so ask for more until done."""
        left, limit = dict(by_name), _FIRST_HITS
        while left:
            hits = reading.hits_for(
                self.memory, query, limit=limit, kind="fact", faded=True, tokens=0, min_similarity=0
            )
            scored = [(h.score if h.similarity is None else h.similarity, h) for h in hits]
            for score, hit in sorted(scored, key=lambda pair: -pair[0]):
                if item := left.pop(hit.name or "", None):
                    yield item, score
            if len(hits) < limit:
                return
            limit *= _GROWTH

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        first, count = check.whole(op.offset, "offset", 0), check.whole(op.limit, "limit", 0)
        found = {
            item.namespace[: op.max_depth]
            for *_, item in self._listed(())
            if all(matching.has_end(item.namespace, *each) for each in op.match_conditions or ())
        }
        return sorted(found)[first : first + count]


def _name(namespace: Sequence[str], key: str) -> str:
    if isinstance(namespace, str):
        raise InputError('A namespace is a tuple of labels, such as ("users",).')
    name = _ROOT + "/".join(
        re.sub(r"[^\w@.+-]", lambda sign: quote(sign[0], "", errors="surrogatepass"), label)
        for label in (*namespace, key)
    )
    if len(name) > _LONGEST_NAME:
        raise InputError(f"Namespace and key take over {_LONGEST_NAME} characters. Shorten them.")
    return name


def _json(value: object) -> str:
    if not isinstance(value, Mapping):
        raise InputError('A value must be a mapping, such as {"text": "…"}.')
    return scrubbed_json.dumps(dict(value))


def _item(name: str, text: str, created: datetime, updated: datetime) -> Item:
    """A fact that someone has since corrected in plain words reads as {"text": those words}."""
    *namespace, key = (unquote(each, errors="surrogatepass") for each in name.split("/")[1:])
    value: Any = None
    with suppress(ValueError):
        value = json.loads(text)
    return Item(
        value=value if isinstance(value, dict) else {"text": text},
        key=key,
        namespace=tuple(namespace),
        created_at=created.astimezone(UTC),
        updated_at=updated.astimezone(UTC),
    )
