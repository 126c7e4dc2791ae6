"""Telling what was said in a Hermes message from what Hermes itself wrote under that role."""

import re

UNATTENDED = ("subagent", "cron")  # platforms on which no person writes the prompts

# With these Hermes begins a turn of its own, so the reply answers nobody.
_OWN_TURN = re.compile(
    r"\[IMPORTANT: (?:Background process |Watch patterns |You are running as a scheduled )"
    r"|\[ASYNC DELEGATION |\[Session was just handed off |\[SYSTEM: (?!The user has invoked)"
    r"|Review the conversation above and (?:consider saving to memory if"
    r"|update the skill library\. Be |update two things:\s+\*\*Memory)"
)
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY", "[PRIOR CONTEXT")
# These come within a turn, whose reply still answers the user.
_ASIDES = (
    *_SUMMARIES,
    "[System: ",
    "[System note:",
    "[Your active task list was preserved",
    "[IMPORTANT: MCP servers have been reloaded",
    "[Continuing toward ",
    "You've reached the maximum number of tool-calling iterations",
    "Continue from the compressed conversation context above.",
)
_LEADING_NOTES = re.compile(
    r"\A(?:\[(?:System note:|Note: model was just switched|USER INITIATED SKILLS RELOAD:)"
    r".*?\](?:\s*\n|\Z))+",
    re.DOTALL,
)
_SKILL = re.compile(r"\[(?:IMPORTANT|SYSTEM): The user has invoked the [^\n]*")
# A bundle has the user's words before its skills; one skill has them after its body.
_IN_BUNDLE = re.compile(r"\nUser instruction: (.*?)(?:\n\n\[Loaded as part of |\Z)", re.DOTALL)
_AFTER_SKILL = re.compile(
    r"\A.*alongside the skill invocation: (.*?)(?:\n\n\[Runtime note:|\Z)", re.DOTALL
)


def is_own_turn(prompt: str) -> bool:
    """Tell whether Hermes, and not a person, began a turn."""
    return bool(_OWN_TURN.match(_LEADING_NOTES.sub("", prompt)))


def is_summary(text: str) -> bool:
    """Tell whether a message is the one that compaction puts between those it keeps."""
    return text.startswith(_SUMMARIES)


def spoken(role: object, text: str) -> str:
    """Return the part of a message that the user or the assistant said, which may be none."""
    if role != "user":
        return "" if is_summary(text) or text.strip() == "[SILENT]" else text
    text = _LEADING_NOTES.sub("", text)
    if skill := _SKILL.match(text):
        found = (_IN_BUNDLE if " skill bundle," in skill[0] else _AFTER_SKILL).search(text)
        return found[1].strip() if found else ""
    return "" if text.startswith(_ASIDES) or is_own_turn(text) else text
