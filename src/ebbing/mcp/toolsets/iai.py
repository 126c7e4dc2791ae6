"""iai-memory's fifteen tools."""

from ebbing.compat.iai import events, learning, recalling, structure, writing
from ebbing.core.profile import PARAMETERS
from ebbing.mcp.guide import QUOTED, Offer
from ebbing.mcp.tool import STRING, Tool, as_json, choice, count, option, string

_GUIDE = f"""\
Ebbing is the user's memory across assistants and conversations. Use its tools unasked:
- Before a task that may depend on the user's projects, preferences or past, and before asking \
what they may have said already, call `memory_recall`.
- Before relying on something that may have changed, call `claim_check`.
- When the user states a lasting fact, preference or decision, call `memory_capture`.
- When a memory has become wrong, call `memory_contradict`. An anti-hit was replaced or is disputed.
{QUOTED}"""

_SESSION = string("The conversation, for the event log")
_EMBEDDING = {"type": "array", "items": {"type": "number"}, "description": "Leave it out"}
_BUDGET = "For the hits' texts. The first hit may exceed it"
# Neither is an enum, as a word that is not listed counts as the default.
_STATUS = string(f"{', '.join(writing.STATUSES)} or unknown") | {"default": "unknown"}
_SALIENCE = string(f"{', '.join(writing.SALIENCES)} or unflagged") | {"default": "unflagged"}

_FINDING = (
    Tool(
        "memory_recall",
        "Find what was said before, word for word, by meaning. anti_hits are the records that "
        "the hits replaced or are at odds with.",
        "reads",
        {"cue": string("A question, a topic or a quotation")},
        {
            "budget_tokens": count(recalling.BUDGET, _BUDGET, 0),
            "session_id": _SESSION,
            "cue_embedding": _EMBEDDING,
            "language": string("The cue's, such as de. A hint tells if the model can't read it"),
        },
        as_json(recalling.recall),
    ),
    Tool(
        "memory_search",
        "Search conversations and ingested files by words and meaning, for short excerpts.",
        "reads",
        {"query": STRING},
        {"k": count(8, "How many hits; at most 24 are given")},
        as_json(recalling.search),
    ),
    Tool(
        "memory_temporal_recall",
        "Find what memory held at a time, or what has changed since one. Times are ISO 8601.",
        "reads",
        {},
        {
            "cue": string("Without one, the hits are the latest records"),
            "as_of": string("Only what had been said by then"),
            "changed_since": string("List the changes after this"),
            "limit": count(10, "Of hits, and of changes"),
        },
        as_json(recalling.recall_in_time),
    ),
    Tool(
        "memory_recall_structural",
        "Find records by role and value. A score is the share of the roles that a record meets.",
        "reads",
        {},
        {
            "structure_query": {
                "type": "object",
                "additionalProperties": STRING,
                "description": 'Such as {"ROLE": "user", "WHEN": "2031-04-09"}. Other roles: '
                "WHERE, PROJECT, COMMUNITY_ID, TEMPORAL_POSITION, ACTOR, OBJECT, INTENT, MODALITY, "
                "LANG, SESSION_ID, TIER, VALENCE, CERTAINTY, SOURCE, TOPIC, PARENT_ID",
            },
            "budget_tokens": count(2_000, _BUDGET, 0),
            "max_records": count(5_000, "How many of the latest records to compare"),
        },
        as_json(structure.recall),
    ),
    Tool(
        "claim_check",
        "Compare a statement with memory: CURRENT, CONTRADICTED, UNCONFIRMED or NO_EVIDENCE.",
        "reads",
        {"cue": string("The claim, as a sentence")},
        {"session_id": _SESSION, "budget_tokens": count(recalling.BUDGET, _BUDGET, 0)},
        as_json(recalling.check_claim),
    ),
    Tool(
        "episodes_recent",
        "List what the user said last, in any project, newest first.",
        "reads",
        {},
        {"n": count(10, "How many", 0), "session_id": string("Only this conversation")},
        as_json(recalling.recent_turns),
    ),
)

_WRITING = (
    Tool(
        "memory_capture",
        "Store something that was said, word for word, and note where the work stands. "
        "It can't make a standing directive.",
        "adds",
        {"text": STRING},
        {
            "cue": string("Other words that should find it"),
            "tier": option("episodic", "The kind of memory", enum=list(writing.TIERS)),
            "session_id": string("The conversation"),
            "role": STRING | choice("user assistant system") | {"default": "user"},
            "epistemic_status": _STATUS,
            "salience_level": _SALIENCE,
            "goal": string("Like focus and next_action, it comes back after a compaction"),
            "focus": STRING,
            "next_action": STRING,
            "agent_id": string("A background agent that has started"),
            "agent_role": STRING,
            "agent_expected_artifact": STRING,
            "agent_model": STRING,
            "agent_complete_id": string("A background agent that has finished"),
        },
        as_json(writing.capture),
    ),
    Tool(
        "memory_contradict",
        "Replace a wrong or outdated record. The old one is kept, and returns as an anti-hit.",
        "adds",
        {"id": string("Its record_id"), "new_fact": STRING},
        {"cue_embedding": _EMBEDDING, "epistemic_status": _STATUS},
        as_json(writing.contradict),
    ),
    Tool(
        "memory_reinforce",
        "Say that some records were of use together, which strengthens the link of each pair.",
        "adds",
        {"ids": {"type": "array", "items": STRING, "maxItems": 20}},
        {"session_id": _SESSION},
        as_json(writing.reinforce),
    ),
)

_LEARNING = (
    Tool(
        "memory_consolidate",
        "Learn now from all that is new: changes, lessons, links and topics. It can take minutes, "
        "and happens by itself when the machine is idle.",
        "adds",
        {},
        {"session_id": _SESSION},
        as_json(learning.consolidate),
    ),
    Tool(
        "profile_get_set",
        "Read or set the knobs that fit recall to the user. get without a knob lists them all.",
        "adds",
        {"operation": STRING | choice("get set")},
        {
            "knob": string(", ".join(PARAMETERS)),
            "value": {"description": "For set. A knob that was set is no longer learned"},
        },
        as_json(learning.profile),
    ),
    Tool(
        "curiosity_pending",
        "List questions for the user about records that can't both hold.",
        "reads",
        {},
        {"session_id": string("Only those about this conversation")},
        as_json(learning.questions),
    ),
    Tool(
        "schema_list",
        "List the lessons, requests and sequences of tools that keep coming back.",
        "reads",
        {},
        {
            "domain": string("A word of the schema or of its topic; or lesson, request or tools"),
            "confidence_min": {"type": "number", "default": 0.0},
        },
        as_json(learning.schemas),
    ),
    Tool(
        "events_query",
        "List what memory did or met, newest first. Events hold ids and counts, and no text.",
        "reads",
        {"kind": string(", ".join(events.KINDS))},
        {
            "since": string("ISO 8601"),
            "severity": STRING | choice("info warning critical"),
            "limit": count(100, "At most 1,000 are given"),
        },
        as_json(events.query),
    ),
    Tool(
        "topology",
        "Measure the graph that sleep builds among the N records: clustering C, path length L and "
        "small-world index sigma.",
        "reads",
        {},
        {},
        as_json(learning.topology),
    ),
)

OFFER = Offer((*_FINDING, *_WRITING, *_LEARNING), _GUIDE)
