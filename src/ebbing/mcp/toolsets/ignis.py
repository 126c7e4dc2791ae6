"""Ignis Memory's five tools."""

from collections.abc import Callable
from typing import Any

from ebbing.client import Calls
from ebbing.compat.ignis.project import Project
from ebbing.compat.ignis.values import DEFAULT
from ebbing.mcp.guide import QUOTED, Offer
from ebbing.mcp.tool import Json, Tool, as_json, count, option, string

_WHERE = {
    "agent": option(DEFAULT, "Who is writing or asking."),
    "project": option(DEFAULT, "Agents in a project share everything."),
}


def _in_project(run: Callable[..., Any]) -> Callable[..., str]:
    def placed(calls: Calls, agent: str = DEFAULT, project: str = DEFAULT, **named: Any) -> Any:
        return run(Project(calls, agent, project), **named)

    return as_json(placed)


def _only(found: object, names: str) -> Json:
    return {name: getattr(found, name) for name in names.split()}


def _write(project: Project, content: str) -> Json:
    return {"status": "stored", **_only(project.write(content), "id times_seen confidence")}


def _recall(project: Project, query: str, limit: int = 5) -> list[Json]:
    names = "id content confidence score is_belief causal"
    found = project.recall(query, limit)
    return [_only(each, names + " caution" * bool(each.caution)) for each in found]


def _beliefs(project: Project) -> list[Json]:
    return [_only(each, "content causal confidence") for each in project.extract_beliefs()]


def _curate(project: Project) -> Json:
    project.curate()
    return {"status": "curated", "stats": project.stats()}


OFFER = Offer(
    [
        Tool(
            "mneme_write",
            "Keep a fact, word for word. Writing it again raises its confidence.",
            "adds",
            {"content": string("One statement that makes sense on its own.")},
            _WHERE,
            _in_project(_write),
        ),
        Tool(
            "mneme_recall",
            "Find facts and beliefs, by meaning and by words.",
            "reads",
            {"query": string("A question or a topic.")},
            _WHERE | {"limit": count(5, "Most results.")},
            _in_project(_recall),
        ),
        Tool(
            "mneme_beliefs",
            "Learn causes and effects from the new facts, and list all that are known.",
            "adds",
            {},
            _WHERE,
            _in_project(_beliefs),
        ),
        Tool(
            "mneme_curate",
            "Count repeats as one, and retire the facts that later ones replace.",
            "adds",
            {},
            _WHERE,
            _in_project(_curate),
        ),
        Tool(
            "mneme_stats",
            "Count a project's facts and beliefs.",
            "reads",
            {},
            _WHERE,
            _in_project(Project.stats),
        ),
    ],
    "This is the user's memory. Call mneme_recall before a task, and mneme_write with each lasting "
    f"fact or outcome. {QUOTED}",
)
