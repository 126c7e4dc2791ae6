"""`memory.packs`."""

from ebbing.ambient import ledger, packs
from ebbing.api import arguments as check
from ebbing.api.operation import Operations, operation
from ebbing.core.records import Ledger, ServedPack


class Packs(Operations):
    """What was injected, in any project, over about the last 90 days."""

    @operation("read")
    def start(self, conversation: str, *, compacted: bool = False) -> str:
        """Return what a hook would inject when a conversation starts, or after a compaction."""
        conversation = check.label(conversation, "conversation")
        if compacted:
            self._engine.usage.note_compacted(self._caller.user, conversation)
        return packs.for_start(self._context(), conversation)

    @operation("read", across_projects=True)
    def last(self, *, limit: int = 1, conversation: str | None = None) -> list[ServedPack]:
        """Return the latest packs that held something, newest first, with the reasons."""
        conversation = check.optional_label(conversation, "conversation")
        return ledger.last_packs(self._context(), conversation, check.whole(limit, "limit"))

    @operation("read", across_projects=True)
    def ledger(self) -> Ledger:
        """Count the packs, the silences and the tokens injected."""
        return ledger.ledger(self._context())
