"""claude-mem: prompts, its model's observations, and summaries of sessions."""

from dataclasses import replace

from typing_extensions import override

from ebbing.sources.peers.base import Findings, Peer, PeerRecord, label, picked, strings, words
from ebbing.sources.peers.files import Row, StoreFile

_SUMMARY = ("investigated", "learned", "completed", "next_steps", "notes")
_FILES = ("files_read", "files_modified", "files_edited")
_SESSION_IDS = ("memory_session_id", "sdk_session_id", "content_session_id", "claude_session_id")


class ClaudeMem(Peer):
    """Usually in `~/.claude-mem`."""

    name, title, usual_names = "claude-mem", "claude-mem", ("claude-mem.db",)

    @override
    def recognises(self, file: StoreFile) -> bool:
        return file.has("sdk_sessions", "project") and file.has("observations", "project")

    @override
    def read(self, file: StoreFile, found: Findings) -> None:
        sessions = {
            row.get(name): row for row in file.rows("sdk_sessions") for name in _SESSION_IDS
        }
        folders = {}
        for row in file.rows("tool_uses", without=("tool_input", "tool_response")):
            folders[row.get("project")] = row.get("cwd")
            found.notes["raw tool calls, which were left out"] += 1
        for table, complete in (
            ("user_prompts", _prompt),
            ("observations", _observation),
            ("session_summaries", _summary),
        ):
            for row in file.rows(table):
                with found.row(file):
                    own = next(iter(picked(row, *_SESSION_IDS).values()), "")
                    session = sessions.get(own, {})
                    project = row.get("project") or session.get("project")
                    entry = PeerRecord(
                        # Its ids are small numbers, which the store of another machine has too.
                        key=f"{table}:{row['id']}:{row.get('created_at_epoch')}",
                        text="",
                        at=found.time(file, row.get("created_at_epoch"), row.get("created_at")),
                        project=label(row.get("merged_into_project") or project),
                        folder=label(folders.get(row.get("merged_into_project") or project)),
                        agent=label(session.get("platform_source")) or "claude",
                        conversation=label(
                            session.get("content_session_id") or session.get("claude_session_id")
                        ),
                        meta=picked({name: strings(row.get(name)) for name in _FILES}, *_FILES),
                    )
                    found.entries.append(complete(entry, row))


def _prompt(entry: PeerRecord, row: Row) -> PeerRecord:
    return replace(entry, text=words(row["prompt_text"]), kind="turn", role="user", trust="user")


def _observation(entry: PeerRecord, row: Row) -> PeerRecord:
    facts = "\n".join(f"- {fact}" for fact in strings(row.get("facts")))
    parts = picked({**row, "facts": facts}, "subtitle", "narrative", "text", "facts").values()
    title = label(row.get("title"))
    return replace(
        entry,
        text="\n\n".join(dict.fromkeys(parts)) or words(title),
        title=title if parts else None,
        category=label(row.get("type")),
        tags=strings(row.get("concepts")),
    )


def _summary(entry: PeerRecord, row: Row) -> PeerRecord:
    parts = picked(row, "request", *_SUMMARY).items()
    text = "\n".join(f"{name.replace('_', ' ').capitalize()}: {said}" for name, said in parts)
    return replace(entry, text=text, kind="summary")
