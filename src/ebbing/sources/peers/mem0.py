"""Mem0: its local Qdrant has what holds now and whose it is; its history has earlier wordings."""

import datetime
import io
import pickle
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from typing_extensions import override

from ebbing.sources.peers.base import (
    ANYONE,
    Findings,
    Peer,
    PeerRecord,
    label,
    moment,
    strings,
    words,
)
from ebbing.sources.peers.files import Row, StoreFile

_READ = {"data", "hash", "text_lemmatized", "created_at", "updated_at"}
_READ |= {"user_id", "agent_id", "run_id", "actor_id", "role"}
_TIMES = ("date", "datetime", "timedelta", "timezone")


class _Inert:
    """Stands for each of Qdrant's classes. It keeps their fields, and does nothing."""

    state: Any = None

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        self.state = state


class _PointUnpickler(pickle.Unpickler):
    """A pickle may name any function to call. This one imports none."""

    def find_class(self, module: str, name: str, /) -> Any:
        if module.startswith("qdrant_client.") or (module, name) == ("uuid", "UUID"):
            return type("Model", (_Inert,), {})  # a class of its own, as a pickle can alter one
        if module == "datetime" and name in _TIMES:
            return getattr(datetime, name)
        raise ValueError("not a plain point")


class Mem0(Peer):
    """Usually in `~/.mem0` and `/tmp/qdrant`."""

    name, title, usual_names = "mem0", "Mem0", (".mem0/history.db", "collection/*/storage.sqlite")

    @override
    def recognises(self, file: StoreFile) -> bool:
        return file.has("history", "memory_id", "new_memory") or file.has("points", "id", "point")

    @override
    def read_all(self, files: Sequence[StoreFile], found: Findings) -> None:
        events: dict[str, list[PeerRecord | None]] = defaultdict(list)
        held: dict[str, PeerRecord] = {}
        for file in files:
            with found.reading(file):
                _read_history(file, events, found)
                _read_points(file, held, found)
        for key in {**events, **held}:
            if events[key][-1:] == [None] and key not in held:
                found.notes["memories that were deleted there"] += 1
                continue
            wordings = list(filter(None, events[key]))
            if now := held.get(key):
                earlier = [each for each in wordings if each.at <= now.at]
                wordings = [replace(now, text=each.text, at=each.at) for each in earlier] + [now]
            elif held:  # whose it is can't be told, and it must not reach another user
                found.notes["memories that only the history has; import that alone for them"] += 1
                continue
            else:
                found.notes["memories of any user, as Qdrant's folder was not named"] += 1
                wordings = [replace(each, user=ANYONE) for each in wordings]
            found.entries += wordings


def _read_history(
    file: StoreFile, events: dict[str, list[PeerRecord | None]], found: Findings
) -> None:
    """A deletion is None."""
    for row in file.rows("history"):
        with found.row(file):
            key = words(row["memory_id"])
            if row.get("event") == "DELETE" or row.get("is_deleted"):
                events[key].append(None)
            else:
                at = found.time(file, row.get("updated_at"), row.get("created_at"))
                text, role = words(row["new_memory"]), label(row.get("role"))
                events[key].append(PeerRecord(key=key, text=text, at=at, role=role))


def _read_points(file: StoreFile, held: dict[str, PeerRecord], found: Findings) -> None:
    if file.path.parent.name == "mem0migrations":
        return
    for row in file.rows("points"):
        with found.row(file):
            point = _unpickled(row["point"])
            key, payload = str(point["id"]), point["payload"]
            if "linked_memory_ids" in payload and "entity_type" in payload:
                continue  # its index of names
            own = {name: value for name, value in payload.items() if name not in _READ}
            held[key] = PeerRecord(
                key=key,
                text=words(payload["data"]),
                at=found.time(file, payload.get("updated_at"), payload.get("created_at")),
                user=label(payload.get("user_id")),
                agent=label(payload.get("agent_id")),
                conversation=label(payload.get("run_id")),
                speaker=label(payload.get("actor_id")),
                role=label(payload.get("role")),
                category=label(own.get("category") or own.get("memory_type")),
                tags=strings(own.get("tags")) + strings(own.get("categories")),
                meta={"metadata": own} if own else {},
                marks=found.ending(moment(own.get("expiration_date"))),
            )


def _unpickled(point: bytes) -> Row:
    try:
        return dict(_PointUnpickler(io.BytesIO(point)).load().state["__dict__"])
    except (pickle.UnpicklingError, EOFError, MemoryError) as error:
        raise ValueError("not a point") from error
