"""pgvector as a vector index: a table for each width, with an HNSW index."""

import json
import struct
from collections.abc import Iterable, Mapping, Sequence

from ebbing.core.arrays import Floats
from ebbing.store.nearest.protocol import Filter, Point, Space
from ebbing.store.postgres.connections import Connections, Link

_SET_UP = 0x6562_6269_6E68  # a lock
_BREADTH = 1_000  # candidates of a search, which is the most that pgvector takes
_SPACES = """CREATE EXTENSION IF NOT EXISTS vector;
    CREATE TABLE IF NOT EXISTS ebbing_spaces (
        owner bigint, width integer, state jsonb NOT NULL, PRIMARY KEY (owner, width))"""
_POINTS = """CREATE TABLE IF NOT EXISTS {table} (
    owner bigint, part bigint, at bigint NOT NULL, labels bigint[] NOT NULL,
    vector halfvec({width}) NOT NULL, PRIMARY KEY (owner, part))"""
_GRAPH = """CREATE INDEX IF NOT EXISTS {table}_hnsw ON {table}
    USING hnsw (vector halfvec_cosine_ops) WITH (m = 16, ef_construction = 100)"""


class PgVector:
    """For a user with few points, or a narrow filter, PostgreSQL's planner scans them exactly."""

    def __init__(self, url: str) -> None:
        self._connections = Connections(url, "vector_index", _prepare)

    def upsert(self, space: Space, points: Iterable[Point]) -> None:
        """Keep these points."""
        table = _table(space.width)
        with self._connections.borrow() as link, link.transaction():
            _create(link, table, _POINTS.format(table=table, width=space.width))
            link.execute(f"CREATE TEMPORARY TABLE arriving (LIKE {table}) ON COMMIT DROP")
            with link.cursor().copy("COPY arriving FROM STDIN (FORMAT binary)") as copy:
                copy.set_types(["bigint", "bigint", "bigint", "bigint[]", "bytea"])
                for part, vector, at, labels in points:
                    copy.write_row((space.owner, part, at, list(labels), _halfvec(vector)))
            link.execute(
                f"""INSERT INTO {table} SELECT * FROM arriving ON CONFLICT (owner, part) DO UPDATE
                    SET at = excluded.at, labels = excluded.labels, vector = excluded.vector""",
                prepare=False,
            )

    def remove(self, space: Space, parts: Sequence[int]) -> None:
        """Destroy these parts' points."""
        with self._connections.borrow() as link:
            if _exists(link, table := _table(space.width)):
                query = f"DELETE FROM {table} WHERE owner = %s AND part = ANY(%s::bigint[])"
                link.execute(query, (space.owner, list(parts)))

    def search(self, space: Space, vector: Floats, among: Filter, limit: int) -> list[int]:
        """The scan of the graph goes on until enough points have passed."""
        conditions = "".join(" AND labels && %s::bigint[]" for _ in among.groups)
        query = f"""SELECT part, vector <=> %s::halfvec AS distance FROM {_table(space.width)}
            WHERE owner = %s AND at BETWEEN %s AND %s{conditions} ORDER BY distance LIMIT %s"""
        given = json.dumps(vector.astype(float).round(5).tolist()), space.owner, *among[1:]
        with self._connections.borrow() as link:
            # A plan that was made for one user's size may not suit the next.
            found = link.execute(query, (*given, *map(list, among.groups), limit), prepare=False)
            return [part for part, _ in sorted(found, key=lambda each: each[1])]

    def state(self, space: Space) -> Mapping[str, int]:
        """Return what was last noted."""
        query = """SELECT state FROM ebbing_spaces
                   WHERE owner = %s AND width = %s AND to_regclass(%s) IS NOT NULL"""
        with self._connections.borrow() as link:
            found = link.execute(query, (*space, _table(space.width))).fetchone()
        return dict(found[0]) if found else {}

    def note(self, space: Space, state: Mapping[str, int]) -> None:
        """The graph is built after the first filling, which is several times faster."""
        table = _table(space.width)
        with self._connections.borrow() as link, link.transaction():
            _create(link, table, _POINTS.format(table=table, width=space.width))
            _create(link, f"{table}_hnsw", f"{_GRAPH.format(table=table)}; ANALYZE {table}")
            link.execute(
                """INSERT INTO ebbing_spaces VALUES (%s, %s, %s)
                   ON CONFLICT (owner, width) DO UPDATE SET state = excluded.state""",
                (*space, json.dumps(state)),
            )

    def clear(self, owner: int) -> None:
        """A table that this empties is dropped, so that its graph is built anew in one go."""
        tables = r"""SELECT tablename FROM pg_tables
                     WHERE schemaname = current_schema() AND tablename ~ '^ebbing_vectors_\d+$'"""
        with self._connections.borrow() as link, link.transaction():
            link.execute("SELECT pg_advisory_xact_lock(%s)", (_SET_UP,))
            link.execute("DELETE FROM ebbing_spaces WHERE owner = %s", (owner,))
            for (table,) in link.execute(tables).fetchall():
                has_any = f"SELECT 1 FROM {table} LIMIT 1"
                deleted = link.execute(f"DELETE FROM {table} WHERE owner = %s", (owner,)).rowcount
                if deleted and not link.execute(has_any).fetchone():
                    link.execute(f"LOCK {table}")
                    if not link.execute(has_any).fetchone():
                        link.execute(f"DROP TABLE {table}")

    def close(self) -> None:
        """End the connections."""
        self._connections.close()


def _prepare(link: Link) -> None:
    with link.transaction():
        _create(link, "ebbing_spaces", _SPACES)
    link.execute(f"SET hnsw.ef_search = {_BREADTH}; SET hnsw.iterative_scan = relaxed_order")


def _create(link: Link, name: str, statement: str) -> None:
    if not _exists(link, name):
        link.execute("SELECT pg_advisory_xact_lock(%s)", (_SET_UP,))
        link.execute(statement)


def _exists(link: Link, name: str) -> bool:
    return bool(link.execute("SELECT 1 WHERE to_regclass(%s) IS NOT NULL", (name,)).fetchone())


def _table(width: int) -> str:
    return f"ebbing_vectors_{width}"


def _halfvec(vector: Floats) -> bytes:
    return struct.pack(">HH", len(vector), 0) + vector.astype(">f2").tobytes()
