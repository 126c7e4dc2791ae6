"""IMI's tools. The first six have a long name too."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ebbing.client import Calls
from ebbing.compat.imi import encoding, intending, measuring, navigating
from ebbing.compat.imi.values import EdgeType, Zoom
from ebbing.core.settings import listed
from ebbing.mcp.guide import QUOTED, Offer
from ebbing.mcp.tool import STRING, Tool, as_json, choice, count, option, string

_TAGS = option("", "Labels, separated by commas.")
_IDS = {"type": "array", "items": STRING, "description": "Memories' ids."}
_SHARE = {"minimum": 0, "maximum": 1}


def _with_tags(run: Callable[..., Any]) -> Callable[..., str]:
    def split(calls: Calls, tags: str = "", **named: Any) -> Any:
        return run(calls, tags=listed(tags), **named)

    return as_json(split)


_BY_LONG_NAME = {
    "imi_encode": Tool(
        "im_enc",
        "Keep an experience, word for word.",
        "adds",
        {"experience": string("What happened, and what helped.")},
        {
            "tags": _TAGS,
            "source": option("", "Where it came from."),
            "context_hint": option("", "What it is about. This is searched too."),
            "occurred_at": option("", "When it happened, in ISO 8601."),
            "resolves_intent": option("", "The id of an intention that it fulfils."),
            "expires_in_days": option(0.0, "Destroy it after so long. 0: never.", minimum=0),
            "salience": option(0.0, "How much it matters. 0: as its text suggests.", **_SHARE),
            "surprise": option(0.0, "How unexpected it was, which raises salience.", **_SHARE),
        },
        _with_tags(encoding.encode),
    ),
    "imi_navigate": Tool(
        "im_nav",
        "Find memories by meaning, words, newness and links.",
        "reads",
        {"query": string("A question or a topic.")},
        {
            "top_k": count(10, "Most memories."),
            "zoom": option("medium", "How much of each to show.", enum=[z.value for z in Zoom]),
            "context": option("", "More words to search by."),
            "relevance_weight": option(-1.0, "How much newness counts, up to 1. -1: by the query."),
            "positional_optimize": option(True, "Put the best at both ends of the list."),
            "mode": option(
                "semantic",
                "lexical: has every word. hierarchical: by topic. utility: what served well.",
                enum=[mode.value for mode in navigating.Mode],
            ),
        },
        as_json(navigating.navigate),
    ),
    "imi_dream": Tool(
        "im_drm",
        "Learn topics, causes and links from the new memories.",
        "adds",
        {},
        {},
        as_json(measuring.dream),
    ),
    "imi_search_actions": Tool(
        "im_sact",
        "Find what helped before.",
        "reads",
        {"action_query": string("A trouble, or an action.")},
        {"top_k": count(5, "Most actions.")},
        as_json(navigating.search_actions),
    ),
    "imi_stats": Tool(
        "im_sts", "Count memories and links.", "reads", {}, {}, as_json(measuring.stats)
    ),
    "imi_graph_link": Tool(
        "im_glnk",
        "Link two memories.",
        "adds",
        {"source_id": string("For a causal link, the cause."), "target_id": STRING},
        {
            "edge_type": option("causal", "The kind of link.", enum=[e.value for e in EdgeType]),
            "label": option("", "A few words on the link."),
        },
        as_json(encoding.link),
    ),
}
_OTHERS = [
    Tool(
        "im_complete",
        "Find the memory that a half-remembered fragment came from.",
        "reads",
        {"fragment": STRING},
        {"threshold": option(0.0, "The least share of its words. 0: most of them.", **_SHARE)},
        as_json(navigating.complete),
    ),
    Tool(
        "im_int",
        "Keep something to do.",
        "adds",
        {"content": string("What to do."), "context": string("Why, or under what conditions.")},
        {
            "project": option("", "A label to list it by."),
            "deadline": option("", 'A time, or words such as "friday".'),
            "confidence": option(0.85, "How firm the intention is.", **_SHARE),
            "tags": _TAGS,
            "source": option("", "Where it came from."),
        },
        _with_tags(intending.intend),
    ),
    Tool(
        "im_int_fulfill",
        "Mark an intention done.",
        "adds",
        {"intent_id": STRING},
        {
            "fulfilled_by": option("", "The id of the memory that tells how."),
            "notes": option("", "Remarks to keep with it."),
        },
        as_json(intending.fulfil),
    ),
    Tool(
        "im_int_list",
        "List intentions, the soonest due first.",
        "reads",
        {},
        {
            "project": option("", "Only those with this label."),
            "status": option("pending", "pending, fulfilled or all."),
            "top_k": count(10, "Most intentions."),
        },
        as_json(intending.listing),
    ),
    Tool(
        "im_feedback",
        "Say whether memories were of use, which moves their salience and rank.",
        "adds",
        {"node_ids": _IDS, "outcome": STRING | choice("positive negative neutral")},
        {
            "context": option("", "What they were used for. It is kept with each."),
            "magnitude": option(0.5, "How strongly.", **_SHARE),
        },
        as_json(encoding.feedback),
    ),
    Tool(
        "im_mw_update",
        "Say how work that relied on memories went. The mode `utility` ranks by that.",
        "adds",
        {"node_ids": _IDS, "outcome": STRING | choice("success failure")},
        {"session_id": option("", "The conversation, for the event log.")},
        as_json(encoding.update_worth),
    ),
    Tool(
        "im_perf",
        "Tell how fast searches have been, and whether the store is well.",
        "reads",
        {},
        {},
        as_json(measuring.performance),
    ),
]
OFFER = Offer(
    [
        *_BY_LONG_NAME.values(),
        *_OTHERS,
        *(replace(tool, name=name) for name, tool in _BY_LONG_NAME.items()),
    ],
    "This is the user's memory. Call im_nav before a task and im_sact when in trouble, and im_enc "
    f"with each lasting fact or outcome. Each imi_ tool is another name of an im_ one. {QUOTED}",
)
