"""The default toolset. A tool is a name, a description and some of an operation's arguments."""

from typing import Any

from ebbing.client import Calls
from ebbing.core.errors import InputError
from ebbing.core.ids import SHORT
from ebbing.mcp import history, kinds
from ebbing.mcp.tool import FLAG, STRING, Tool, choice, dated_labels, quoted, string
from ebbing.text.frame import frame, quote
from ebbing.text.labels import DEGRADED
from ebbing.text.plurals import counted

_PAGE_CHARACTERS = 20_000


def _recall(client: Calls, query: str, exact: bool = False, **more: Any) -> str:
    if exact:
        more.pop("around", None)
        until = more.pop("as_of", None)
        found = client.call("search", words=query, **{"until": until, "limit": 10} | more)
        return quoted(found) or "No memory has those words."
    result = client.call("recall", cue=query, **more)
    turns = [turn for hit in result["hits"] for turn in (*hit["before"], hit, *hit["after"])]
    once = {record["id"]: record for record in turns} | {hit["id"]: hit for hit in result["hits"]}
    more_found = (
        each for each in result["anti_hits"] + result["lessons"] if each["id"] not in once
    )
    shown = quoted([*once.values(), *more_found])
    note = DEGRADED.get(result["degraded"], "")
    return f"{shown}\n{note}".strip() or "Nothing in memory matches."


def _remember(
    client: Calls, text: str, question: str | None = None, kind: str = "note", **more: Any
) -> str:
    everywhere = more.pop("everywhere", False)
    if (given := [name for name in more if more[name]]) and (question or kind != "note"):
        raise InputError(f"`{given[0]}` goes only with a plain note. Leave it out.")
    if kind == "directive":
        record = client.call("directives.add", text=text)
    elif question:
        record = client.call("experiences.save", question=question, answer=text)
    elif kind == "summary":
        record = client.call("experiences.summarize", summary=text)
    else:
        more["epistemic_status"] = more.pop("status", None)
        record = client.call("remember", text=text, **more)
    if is_offered := everywhere and record["project"] and kind != "directive":
        client.call("move", id=record["id"])
    waits = " It awaits the user's word in `ebbing review`." * bool(is_offered or record["pending"])
    return f"Remembered as {record['id'][:SHORT]}.{waits}"


def _correct(client: Calls, **arguments: Any) -> str:
    return f"Replaced by {client.call('correct', **arguments)['id'][:SHORT]}."


def _recent(client: Calls, limit: int = 10, **more: Any) -> str:
    return quoted(client.call("recent", limit=limit, **more)) or "Memory is empty."


def _show(client: Calls, id: str, offset: int = 0) -> str:
    record, stop = client.call("get", id=id), offset + _PAGE_CHARACTERS
    page = frame([quote(record["text"][offset:stop], dated_labels(record))])
    return page + (
        f"\nThere is more: call again with offset {stop}." * (stop < len(record["text"]))
    )


def _forget(client: Calls, ids: list[str]) -> str:
    return f"Forgot {counted(client.call('forget', id=ids)['count'], 'record')}."


def _check(client: Calls, claim: str) -> str:
    result = client.call("check", claim=claim)
    parts = (result["verdict"], quoted(result["evidence"][:4]), DEGRADED.get(result["degraded"]))
    return "\n".join(filter(None, parts))


_LIMIT = {"type": "integer", "minimum": 1, "maximum": 50}

TOOLS = (
    Tool(
        "recall",
        "Search earlier conversations and notes by meaning. Use it before asking the user "
        "something they may have said. Dates are ISO 8601.",
        "reads",
        {"query": STRING},
        {
            "limit": _LIMIT,
            "exact": FLAG,
            "since": STRING,
            "until": STRING,
            "as_of": string("What held then"),
            "role": choice("user assistant"),
            "agent": STRING,
            "kind": STRING,
            "around": {"type": "integer", "minimum": 0, "maximum": 3},
            "all_projects": FLAG,
        },
        _recall,
    ),
    Tool(
        "remember",
        "Save one conclusion that makes sense on its own. The conversation is saved anyway. A "
        "directive, or everywhere, awaits the user's approval.",
        "adds",
        {"text": STRING},
        {
            "question": string("What it answers"),
            "kind": choice("note summary directive"),
            "status": choice("fact estimate hypothesis opinion"),
            "salience": choice("notable critical"),
            "expires": STRING,
            "everywhere": FLAG,
            "tags": {"type": "array", "items": STRING},
        },
        _remember,
    ),
    Tool(
        "correct",
        "Replace a wrong or outdated memory. The old wording is kept.",
        "adds",
        {"id": STRING, "text": STRING},
        {},
        _correct,
    ),
    Tool(
        "check",
        "Is a claim supported, contradicted, outdated or unknown?",
        "reads",
        {"claim": STRING},
        {},
        _check,
    ),
    Tool(
        "recent",
        "List the latest memories.",
        "reads",
        {},
        {"limit": _LIMIT, "since": STRING, "until": STRING, "kind": STRING},
        _recent,
    ),
    Tool(
        "show",
        "Read in full a memory that was cut short.",
        "reads",
        {"id": STRING},
        {"offset": {"type": "integer", "minimum": 0}},
        _show,
    ),
    Tool(
        "forget",
        "Destroy memories for good. Only when the user asks.",
        "destroys",
        {"ids": {"type": "array", "items": STRING, "minItems": 1, "maxItems": 10}},
        {},
        _forget,
    ),
    *kinds.TOOLS,
    history.TOOL,
)
HARMLESS = tuple(tool.name for tool in TOOLS if tool.effect != "destroys")
