"""Ignis Memory: facts, and the beliefs drawn from them."""

from dataclasses import replace

from typing_extensions import override

from ebbing.sources.peers.base import (
    Findings,
    Peer,
    PeerRecord,
    Tie,
    label,
    mapping,
    picked,
    strings,
    words,
)
from ebbing.sources.peers.files import Row, StoreFile


class Ignis(Peer):
    """Usually in `~/.mneme`."""

    name, title, usual_names = "ignis", "Ignis Memory", (".mneme/memory.db",)

    @override
    def recognises(self, file: StoreFile) -> bool:
        return file.has("facts", "id", "content", "scope_agent", "scope_project")

    @override
    def read(self, file: StoreFile, found: Findings) -> None:
        for row in file.rows("facts", without=("embedding",)):
            with found.row(file):
                fact, given = _entry(file, row, "fact", found), mapping(row.get("metadata"))
                meta = picked(
                    {**row, "metadata": given}, "times_seen", "last_confirmed", "metadata"
                )
                found.entries.append(replace(fact, tags=strings(given.get("tags")), meta=meta))
                if kept := label(row.get("superseded_by")):  # a duplicate, and no correction
                    found.ties.append(Tie(fact.key, "repeats", f"fact:{kept}"))
        drawn = set()
        for row in file.rows("beliefs"):
            with found.row(file):
                belief, causal = _entry(file, row, "belief", found), row.get("causal")
                if (lesson := (belief.user, belief.text, row.get("evidence"))) in drawn:
                    found.notes["copies of a belief, which were left out"] += 1
                    continue
                drawn.add(lesson)
                title = causal if isinstance(causal, str) and causal != belief.text else None
                meta = picked(row, "confirmed_count")
                found.entries.append(replace(belief, kind="belief", title=title or None, meta=meta))
                for each in strings(row.get("evidence")):
                    found.ties.append(Tie(belief.key, "evidence", f"fact:{each}"))
                for each in strings(row.get("contradicted_by")):
                    found.ties.append(Tie(f"fact:{each}", "counters", belief.key))


def _entry(file: StoreFile, row: Row, table: str, found: Findings) -> PeerRecord:
    return PeerRecord(
        key=f"{table}:{row['id']}",
        text=words(row["content"]),
        at=found.time(file, row.get("created"), row.get("extracted_at")),
        user=label(row.get("scope_user")),
        project=label(row.get("scope_project"), "default"),
        agent=label(row.get("scope_agent"), "default"),
        conversation=label(row.get("scope_session"), "default"),
        marks={"confidence": row.get("confidence"), "pin": bool(row.get("pinned")) or None},
    )
