"""Counting what a user has stored."""

from collections import Counter

from ebbing.core import clock
from ebbing.core.records import Stats
from ebbing.store.changes import PIN, marks_of_type
from ebbing.store.database import Connection, rows, value
from ebbing.store.projects import Projects


def stats(connection: Connection, user: str) -> Stats:
    """Count the user's records in every way that `stats` reports."""
    projects = Projects.load(connection, user)
    kinds, by_project, agents = Counter[str](), Counter[str](), Counter[str]()
    groups = "SELECT kind, project, agent, count(*) FROM records WHERE user = ? GROUP BY 1, 2, 3"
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
            "SELECT count(DISTINCT conversation) FROM records WHERE conversation > ''"
        ),
        replaced=own(
            """SELECT count(DISTINCT target) FROM links JOIN records ON id = target
               WHERE type = 'supersedes' AND start IS NULL"""
        ),
        pinned=sum(own("SELECT count(*) FROM records WHERE id = ?", target) for target in pinned),
        forgotten=own(
            """SELECT count(*) FROM tombstones JOIN changes ON seq = change
               WHERE reason = 'forgotten'"""
        ),
        awaiting_vectors=own(
            """SELECT count(DISTINCT record) FROM awaiting_vectors
               CROSS JOIN parts ON parts.row = part CROSS JOIN records WHERE records.row = record"""
        ),
        kinds=dict(kinds.most_common()),
        projects=dict(by_project.most_common()),
        agents=dict(agents.most_common()),
        first_at=clock.from_micros(own("SELECT min(at) FROM records WHERE 1")) if kinds else None,
        last_at=clock.from_micros(own("SELECT max(at) FROM records WHERE 1")) if kinds else None,
        store_bytes=value(connection, "PRAGMA page_count") * value(connection, "PRAGMA page_size"),
    )
