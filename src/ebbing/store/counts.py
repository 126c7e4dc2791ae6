"""Counting what a user has stored."""

from collections import Counter

from ebbing.core import clock
from ebbing.core.records import Stats
from ebbing.store.changes import marks_of_type
from ebbing.store.database import Connection, rows, value
from ebbing.store.projects import Projects
from ebbing.store.vocabulary import PIN


def stats(connection: Connection, user: str) -> Stats:
    """Count the user's records in every way that `stats` reports."""
    projects = Projects.load(connection, user)
    kinds, by_project, agents = Counter[str](), Counter[str](), Counter[str]()
    groups = "SELECT kind, scope, agent, count(*) FROM live_records WHERE user = ? GROUP BY 1, 2, 3"
    for kind, project, agent, count in rows(connection, groups, user):
        kinds[kind] += count
        by_project[projects.name(project) or ""] += count
        if agent:
            agents[agent] += count

    def own(query: str, *values: object) -> int:
        return int(value(connection, f"{query} AND user = ?", *values, user) or 0)

    pinned = [target for target, on in marks_of_type(connection, PIN).items() if on]
    return Stats(
        records=kinds.total(),
        conversations=own(
            "SELECT count(DISTINCT conversation) FROM live_records WHERE conversation > ''"
        ),
        replaced=own(
            """SELECT count(DISTINCT target) FROM live_links JOIN live_records ON id = target
               WHERE type = 'supersedes' AND start IS NULL"""
        ),
        hidden=own("SELECT count(*) FROM placed_records WHERE NOT is_live"),
        conflicts=own("SELECT count(*) FROM open_conflicts JOIN records ON id = target WHERE 1"),
        pinned=sum(own("SELECT count(*) FROM records WHERE id = ?", target) for target in pinned),
        forgotten=own(
            """SELECT count(*) FROM tombstones JOIN changes ON seq = change
               WHERE reason = 'forgotten'"""
        ),
        awaiting_vectors=awaiting_vectors(connection, user),
        kinds=dict(kinds.most_common()),
        projects=dict(by_project.most_common()),
        agents=dict(agents.most_common()),
        first_at=clock.from_micros(own("SELECT min(at) FROM records WHERE 1")) if kinds else None,
        last_at=clock.from_micros(own("SELECT max(at) FROM records WHERE 1")) if kinds else None,
        store_bytes=value(connection, "PRAGMA page_count") * value(connection, "PRAGMA page_size"),
    )


def awaiting_vectors(connection: Connection, user: str) -> int:
    """Count the user's records that have a part without a vector."""
    query = """SELECT count(DISTINCT record) FROM awaiting_vectors
               CROSS JOIN parts ON parts.row = part
               CROSS JOIN records WHERE records.row = record AND user = ?"""
    return int(value(connection, query, user))
