"""Ebbing's events and its log of changes, as iai's events."""

import json
from collections.abc import Iterable
from datetime import datetime

from ebbing.client import Calls
from ebbing.compat.reading import Json
from ebbing.core import clock
from ebbing.core.errors import InputError
from ebbing.core.ids import derived_id

# iai's kinds, each with those of Ebbing's that tell of the same.
KINDS = {
    "s4_contradiction": ("conflict", "replaced", "belief_contradicted"),
    "curiosity_question": ("conflict",),
    "session_started": ("session_started",),
    "profile_tuned": ("profile_tuned",),
    "cls_consolidation_run": ("slept", "napped"),
    "schema_induction_run": ("slept", "napped"),
    "rem_cycle_completed": ("slept",),
    "llm_health": ("llm_called", "llm_failed"),
    "recall_source": ("recalled",),
    "retrieval_reinforced": ("reinforced",),
}
_NEVER_HAPPEN = (
    *("trajectory_metric", "curiosity_silent_log", "crypto_key_rotated", "embed_construct"),
    *("hippo_compacted", "recall_timing", "first_turn_recall", "retrieval_weight_tuned"),
    "embed_nonfinite_rejected",
)
_OWN = {"state_changed", "step_failed", "opened", "muted", "feedback"}.union(*KINDS.values())
_CHANGING_NOTHING = ("recalled", "opened", "state_changed")
_NAMING_A_RECORD = ("earlier", "later", "belief", "by", "record")
_MOST = 1_000


def time(given: str | None, name: str) -> str | None:
    """Check a time under the name that the tool has for it. An empty one is none."""
    if given:
        clock.instant(given, name)
    return given or None


def newest_first(entries: Iterable[Json], field: str) -> list[Json]:
    """Sort by a time, which may have any offset."""
    return sorted(entries, key=lambda each: datetime.fromisoformat(each[field]), reverse=True)


def query(
    client: Calls, kind: str, since: str = "", severity: str | None = None, limit: int = 100
) -> Json:
    """`events_query`. A correction counts as a contradiction."""
    if kind not in (*KINDS, *_NEVER_HAPPEN, *_OWN):
        known = ", ".join([*KINDS, *sorted(_OWN - KINDS.keys())])
        raise InputError(f"There is no such kind of event. Use one of: {known}.")
    most = int(min(limit, _MOST))
    wanted = {"since": time(since, "since"), "limit": most}
    found = [
        _event(each)
        for own in KINDS.get(kind, [kind])
        for each in client.call("events", kind=own, severity=severity, **wanted)
    ]
    if kind == "s4_contradiction" and severity in (None, "info"):
        found += map(_change, client.call("history.log", operation="correct", **wanted))
    events = [each | {"kind": kind} for each in newest_first(found, "ts")[:most]]
    return {"events": events, "count": len(events)}


def after(client: Calls, since: str, limit: int) -> list[Json]:
    """Return what was changed or learned after a time, newest first."""
    first = clock.instant(since, "changed_since")
    found = [_change(each) for each in client.call("history.log", since=first, limit=limit)]
    found += [
        _event(each)
        for each in client.call("events", since=first, limit=_MOST)
        if each["kind"] not in _CHANGING_NOTHING and datetime.fromisoformat(each["at"]) > first
    ]
    return newest_first(found, "ts")[: int(limit)]


def _event(event: Json) -> Json:
    details = event["details"]
    named = [details[name] for name in _NAMING_A_RECORD if name in details]
    return {
        "id": derived_id("event", event["at"], event["kind"], json.dumps(details)),
        "kind": event["kind"],
        "severity": event["severity"],
        "domain": None,
        "ts": event["at"],
        "data": {"event": event["kind"], **details},
        "session_id": details.get("conversation"),
        "source_ids": named + details.get("records", []),
    }


def _change(change: Json) -> Json:
    records = [each["record"] for each in change["effects"]]
    effects = [{"what": e["what"], "record_id": e["record"]["id"]} for e in change["effects"]]
    return {
        "id": change["id"],
        "kind": change["operation"],
        "severity": "info",
        "domain": records[0]["project"] if records else None,
        "ts": change["at"],
        "data": {
            "event": change["operation"],
            "effects": effects,
            **{name: change[name] for name in ("count", "actor", "reverted")},
        },
        "session_id": records[0]["conversation"] if records else None,
        "source_ids": list(dict.fromkeys(record["id"] for record in records)),
    }
