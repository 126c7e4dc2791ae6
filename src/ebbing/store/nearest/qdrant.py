"""Qdrant as a vector index: a collection for each width, with each user as a tenant."""

import threading
import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice

from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import UnexpectedResponse

from ebbing.core import clock
from ebbing.core.arrays import Floats
from ebbing.core.errors import StoreError
from ebbing.core.settings import without_password
from ebbing.store.nearest.protocol import Filter, Point, Space

_PREFIX, _BATCH, _BREADTH = "ebbing_vectors_", 500, 512
_NOTE = 0  # the part that stands for a space's note, which has no vector
_INDEXED: dict[str, models.PayloadFieldSchema] = {
    "owner": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True),
    "labels": models.PayloadSchemaType.INTEGER,
    "at": models.PayloadSchemaType.INTEGER,
}


class Qdrant:
    """A server at a URL or, given a folder, the client's local mode, which one process may open."""

    def __init__(self, place: str, api_key: str | None) -> None:
        self._place, self._api_key, self._is_server = place, api_key, "://" in place
        self._client: QdrantClient | None = None
        self._lock: AbstractContextManager[object] = (
            nullcontext() if self._is_server else threading.RLock()
        )

    def upsert(self, space: Space, points: Iterable[Point]) -> None:
        """Keep these points."""
        made = (
            models.PointStruct(
                id=_id(space, part),
                vector={"text": vector.tolist()},
                payload={"owner": str(space.owner), "part": part, "at": at, "labels": labels},
            )
            for part, vector, at, labels in points
        )
        with self._using() as client:
            name = self._collection(client, space)
        while batch := list(islice(made, _BATCH)):
            with self._using() as client:
                client.upsert(name, batch)

    def remove(self, space: Space, parts: Sequence[int]) -> None:
        """Destroy these parts' points."""
        with self._using() as client:
            ids = models.PointIdsList(points=[_id(space, part) for part in parts])
            client.delete(self._collection(client, space), ids)

    def search(self, space: Space, vector: Floats, among: Filter, limit: int) -> list[int]:
        """Qdrant applies the filter while it walks its graph."""
        passing = [_of(space.owner)]
        for group in among.groups:
            wanted = models.MatchAny(any=list(group))
            passing.append(models.FieldCondition(key="labels", match=wanted))
        if (among.since, among.until) != (-clock.NEVER, clock.NEVER):
            period = models.Range(gte=among.since, lte=among.until)
            passing.append(models.FieldCondition(key="at", range=period))
        with self._using() as client:
            found = client.query_points(
                f"{_PREFIX}{space.width}",
                vector.tolist(),
                using="text",
                query_filter=models.Filter(must=[*passing]),
                search_params=models.SearchParams(hnsw_ef=_BREADTH) if self._is_server else None,
                limit=limit,
                with_payload=["part"],
            )
        return [point.payload["part"] for point in found.points if point.payload]

    def state(self, space: Space) -> Mapping[str, int]:
        """Return what was last noted."""
        with self._using() as client:
            found = client.retrieve(self._collection(client, space), [_id(space, _NOTE)])
        return dict((found[0].payload or {})["state"]) if found else {}

    def note(self, space: Space, state: Mapping[str, int]) -> None:
        """Keep a note among the points, so that they are lost together."""
        payload = {"owner": str(space.owner), "state": dict(state)}
        point = models.PointStruct(id=_id(space, _NOTE), vector={}, payload=payload)
        with self._using() as client:
            client.upsert(self._collection(client, space), [point])

    def clear(self, owner: int) -> None:
        """Destroy an owner's points."""
        own = models.FilterSelector(filter=models.Filter(must=[_of(owner)]))
        with self._using() as client:
            for each in client.get_collections().collections:
                if each.name.startswith(_PREFIX):
                    client.delete(each.name, own)

    def close(self) -> None:
        """End the connection."""
        if self._client:
            self._client.close()

    def _collection(self, client: QdrantClient, space: Space) -> str:
        name = f"{_PREFIX}{space.width}"
        if not client.collection_exists(name):
            shape = models.VectorParams(size=space.width, distance=models.Distance.COSINE)
            client.create_collection(name, {"text": shape})
            for field, schema in _INDEXED.items() if self._is_server else ():
                client.create_payload_index(name, field, schema)
        return name

    @contextmanager
    def _using(self) -> Iterator[QdrantClient]:
        try:
            with self._lock:
                self._client = self._client or self._connect()
                yield self._client
        except Exception as error:  # the client has many, and they may quote the key
            cure = "can't be reached. Start it, or check `vector_index`."
            if isinstance(error, UnexpectedResponse) and error.status_code in (401, 403):
                cure = "refused. Put its API key in the file that `vector_index_key_file` names."
            elif not self._is_server:
                cure = "can't be opened. Only one process may use a folder; run a server for more."
            raise StoreError(f"Qdrant at {without_password(self._place)} {cure}") from None

    def _connect(self) -> QdrantClient:
        if not self._is_server:
            return QdrantClient(path=self._place, force_disable_check_same_thread=True)
        with warnings.catch_warnings(action="ignore"):  # of a key without TLS, which the docs cover
            return QdrantClient(self._place, api_key=self._api_key, check_compatibility=False)


def _id(space: Space, part: int) -> str:
    return str(uuid.UUID(int=space.owner % 2**64 << 64 | part))


def _of(owner: int) -> models.FieldCondition:
    return models.FieldCondition(key="owner", match=models.MatchValue(value=str(owner)))
