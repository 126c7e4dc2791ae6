"""The eighteen roles of a record, each filled from the record itself."""

import re

from ebbing.core.records import Record
from ebbing.core.tiers import tier_of
from ebbing.text.languages import language_of
from ebbing.text.phrases import entities, phrases
from ebbing.text.statements import is_question

ROLES = (
    *("WHEN", "WHERE", "ROLE", "PROJECT", "COMMUNITY_ID", "TEMPORAL_POSITION", "ACTOR", "OBJECT"),
    *("INTENT", "MODALITY", "LANG", "SESSION_ID", "TIER", "VALENCE", "CERTAINTY", "SOURCE"),
    *("TOPIC", "PARENT_ID"),
)
NOTHING = "none"
_PLACE = re.compile(r"\b(?:in|at|on) (?:the )?((?:[A-Z]|[\w.-]+/)[\w./-]*\w|staging|production)")
_NO_PLACE = re.compile(r"(?i)\w*day|(?:jan|febr)uary|march|april|may|ju(?:ne|ly)|august|\w+ber")
_REQUEST = re.compile(
    r"(?i)\W*(?:please|let['\u2019]?s|(?:can|could|would) you"
    r"|\w+(?<!ed)(?<!s) (?:the|an?|my|this|all|me)\b)"
)
_HEDGE = re.compile(r"(?i)\b(?:maybe|might|perhaps|probably|possibly|i (?:think|guess)|not sure)\b")


def own_roles(record: Record, valence: float) -> dict[str, str]:
    """Return the roles that a record's fields and text give."""
    text = record.text[:2_000]
    place = next((each for each in _PLACE.findall(text) if not _NO_PLACE.fullmatch(each)), None)
    longest = max((text[a:b] for a, b in phrases(text[:300])), key=len, default=None)
    hedged = "hypothesis" if _HEDGE.search(text) else "fact"
    roles = {
        "WHEN": record.at.date().isoformat(),
        "WHERE": place,
        "ROLE": record.role or record.trust,
        "PROJECT": record.project or "global",
        "ACTOR": record.speaker or (record.role != "user" and record.agent) or record.role,
        "OBJECT": record.name or next((e for e in entities(text) if e != place), longest),
        "INTENT": "request"
        if _REQUEST.match(text)
        else "question"
        if is_question(text)
        else "statement",
        "MODALITY": "code" if "```" in text else "link" if "://" in text else "text",
        "LANG": language_of(text),
        "SESSION_ID": record.conversation,
        "TIER": tier_of(record.kind, record.tags),
        "VALENCE": "neutral" if abs(valence) < 0.2 else "positive" if valence > 0 else "negative",
        "CERTAINTY": record.epistemic_status or hedged,
        "SOURCE": record.source,
    }
    return {role: value or NOTHING for role, value in roles.items()}
