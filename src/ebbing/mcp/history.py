"""The tool for the log of changes, and for what was replaced or is in conflict."""

from collections.abc import Callable
from dataclasses import replace

from ebbing.client import Calls, Client
from ebbing.core.errors import InputError
from ebbing.core.ids import SHORT
from ebbing.mcp.tool import Json, Tool, choice, need, quoted, string
from ebbing.text.chunks import clip
from ebbing.text.frame import frame, quote

_GIST_BYTES = 200


def _effects(effects: list[Json], lead: str = "", **labels: str | None) -> list[str]:
    return [
        quote(
            clip(each["record"]["text"], _GIST_BYTES),
            {**labels, "effect": lead + each["what"], "id": each["record"]["id"][:SHORT]},
        )
        for each in effects
    ]


def _log(client: Calls, since: str | None) -> str:
    items = []
    for change in client.call("history.log", since=since, limit=10):
        labels = {"change": change["id"][:SHORT], "by": change["actor"], "when": change["at"][:16]}
        labels["reverted"] = "yes" * change["reverted"]
        bare = quote(f"{change['operation']} {change['note']}", labels)
        items += _effects(change["effects"], **labels) or [bare]
    return frame(items) or "No changes."


def _diff(found: Json) -> str:
    shown = frame(_effects(found["undone"], "no longer ") + _effects(found["done"]))
    conflicts = _conflicts(found.get("conflicts", []))
    return "\n".join(filter(None, (shown or "No difference.", conflicts)))


def _conflicts(found: list[Json]) -> str:
    sides = ("earlier", "later")
    shown = quoted(each[side] | {"span": each[f"{side}_span"]} for each in found for side in sides)
    return shown and f"Conflicts, in pairs. Ask the user which holds.\n{shown}"


def _switch(client: Calls, name: str) -> str:
    """The session stays on a branch until it switches, merges or drops.

    Over HTTP there is no session: each call is on the branch that its URL names.
    """
    if name not in ("main", *(each["name"] for each in client.call("history.branches"))):
        client.call("history.branch", name=name)
    if not isinstance(client, Client) and name != (client.caller.branch or "main"):
        raise InputError(
            f"The branch is there, but calls stay on {client.caller.branch or 'main'}. "
            "Over HTTP, the user switches with `?branch=NAME` in the server's URL."
        )
    client.caller = replace(client.caller, branch=None if name == "main" else name)
    return f"Now on {name}."


def _end(client: Calls, action: str, name: str) -> str:
    result = client.call(f"history.{action}", name=name)
    if client.caller.branch == name:
        client.caller = replace(client.caller, branch=None)
    return _diff(result) if action == "merge" else "Dropped."


def _history(client: Calls, action: str, target: str | None = None) -> str:
    if action == "log":
        return _log(client, target)
    if action == "conflicts":
        return _conflicts(client.call("review.conflicts")[-10:]) or "There are no conflicts."
    need(action, target=target)
    call, name = client.call, str(target)
    actions: dict[str, Callable[[], str]] = {
        "diff": lambda: _diff(call("history.diff", since=name, limit=30)),
        "tag": lambda: f"Tagged {call('history.tag', name=name)['name']}.",
        "revert": lambda: _diff(call("history.revert", id=name)),
        "revert_to": lambda: _diff(call("history.revert", to=name)),
        "branch": lambda: _switch(client, name),
        "merge": lambda: _end(client, action, name),
        "drop": lambda: _end(client, action, name),
        "keep": lambda: quoted([call("review.settle", keep=name)]),
        "keep_both": lambda: quoted([call("review.settle", keep=name, both=True)]),
        "reinstate": lambda: quoted([call("reinstate", id=name)]),
        "share": lambda: call("move", id=name) and "Offered. The user accepts in `ebbing review`.",
    }
    return actions[action]()


TOOL = Tool(
    "history",
    "Memory's history, like git's. branch creates or switches. keep settles a conflict, reinstate "
    "undoes a replacement, share offers a memory to all projects.",
    "adds",
    {
        "action": choice(
            "log diff tag revert revert_to branch merge drop "
            "conflicts keep keep_both reinstate share"
        )
    },
    {"target": string("An id, tag, branch or time")},
    _history,
)
