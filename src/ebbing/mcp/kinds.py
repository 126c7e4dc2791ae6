"""The tools for facts, patterns and skills, intentions and the working state."""

import json
from typing import Any

from ebbing.client import Calls
from ebbing.core.ids import SHORT
from ebbing.mcp.tool import FLAG, STRING, Json, Tool, choice, dated_labels, need, quoted, string
from ebbing.text.frame import frame, quote


def _fact(
    client: Calls,
    action: str,
    key: str | None = None,
    value: str | None = None,
    category: str | None = None,
) -> str:
    if action == "list":
        return _facts(client.call("facts.all", category=category)) or "There are no facts."
    need(action, key=key)
    if action in ("set", "append"):
        need(action, value=value)
        return _facts([client.call(f"facts.{action}", key=key, value=value, category=category)])
    found = client.call(f"facts.{action}", key=key)
    return "Removed." if action == "remove" else _facts(found if action == "history" else [found])


def _facts(found: list[Json]) -> str:
    def item(fact: Json) -> str:
        value = fact["value"]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        until = fact["valid_to"] and fact["valid_to"][:10]
        labels = {"category": fact["category"], "when": fact["at"][:10], "until": until}
        labels["by"] = fact["author"] and f"teammate {fact['author']}"
        return quote(f"{fact['key']}: {text}", labels)

    return frame(map(item, found))


def _skill(
    client: Calls,
    action: str,
    name: str | None = None,
    content: str | None = None,
    description: str | None = None,
    pattern: bool = False,
) -> str:
    group = "patterns" if pattern else "skills"
    if action == "list":
        found = client.call("skills.all") + client.call("patterns.all")
        items = (quote(each["title"] or each["text"][:200], dated_labels(each)) for each in found)
        return frame(items) or "There are no skills or patterns."
    need(action, name=name)
    if action == "write":
        need(action, content=content)
        saved = client.call(f"{group}.write", name=name, content=content, description=description)
        return f"Saved as {saved['id'][:SHORT]}."
    record = client.call(f"{group}.{action}", name=name)
    return (
        "Removed." if action == "remove" else frame([quote(record["text"], dated_labels(record))])
    )


def _intend(
    client: Calls, text: str | None = None, due: str | None = None, done: str | None = None
) -> str:
    if done:
        client.call("intentions.fulfil", id=done, note=text)
        return "Fulfilled."
    if text or due:
        need("intend", text=text)
        return quoted([client.call("intentions.add", text=text, due=due)])
    return quoted(client.call("intentions.all")) or "Nothing is pending."


def _state(client: Calls, **changes: Any) -> str:
    state = client.call("state.set" if changes else "state.get", **changes)
    own = {name: value for name, value in state.items() if value and name != "at"}
    shown = frame([quote(json.dumps(own, ensure_ascii=False), {"note": "working state"})])
    news = "" if changes else quoted(client.call("state.delta"))
    return (shown if own else "No working state.") + (news and f"\nOther agents lately:\n{news}")


TOOLS = (
    Tool(
        "fact",
        "Exact values by key. append builds a list.",
        "adds",
        {"action": choice("set append get list history remove")},
        {"key": STRING, "value": STRING, "category": STRING},
        _fact,
    ),
    Tool(
        "skill",
        "Named Markdown workflows, or with pattern short rules.",
        "adds",
        {"action": choice("list read write remove")},
        {
            "name": STRING,
            "content": STRING,
            "description": string("When it applies"),
            "pattern": FLAG,
        },
        _skill,
    ),
    Tool(
        "intend",
        "Add a to-do, which resurfaces when due or relevant. No arguments: list them.",
        "adds",
        {},
        {"text": STRING, "due": string("Date, or like friday"), "done": string("Id to fulfil")},
        _intend,
    ),
    Tool(
        "state",
        "Set working state, which survives compaction. No arguments: read it and agents' news.",
        "adds",
        {},
        {
            "goal": STRING,
            "focus": STRING,
            "next_action": STRING,
            "started": {"type": "object", "description": "Background agent: task"},
            "finished": {"type": "array", "items": STRING},
        },
        _state,
    ),
)
