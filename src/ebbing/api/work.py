"""`memory.directives`, `.state` and `.intentions`."""

from collections.abc import Mapping, Sequence
from typing import get_args

from ebbing.api import arguments as check
from ebbing.api.operation import Operations, operation
from ebbing.core import clock
from ebbing.core.clock import Moment
from ebbing.core.knowledge import WorkingState
from ebbing.core.records import Record
from ebbing.intake import notes
from ebbing.kinds import directives, intentions, state
from ebbing.recall import listing
from ebbing.store.vocabulary import DEADLINE


class Directives(Operations):
    """Standing orders, which open every conversation."""

    @operation("write")
    def add(self, text: str, *, everywhere: bool = False) -> Record:
        """Store a standing order. One from an assistant is `pending` until the user approves."""
        return directives.add(self._context(), check.text(text, "text"), everywhere=everywhere)

    @operation("read")
    def all(self) -> list[Record]:
        """Return those in force here, and the pending ones."""
        return directives.listing(self._context())

    @operation("owner")
    def approve(self, id: str) -> Record:
        """Put a pending directive in force."""
        return directives.approve(self._context(), id)

    @operation("owner")
    def remove(self, id: str) -> Record:
        """End a directive, or turn down a pending one."""
        return directives.remove(self._context(), id)


class State(Operations):
    """Where the work stands, which a conversation gets back after a compaction."""

    @operation("read")
    def get(self, *, conversation: str | None = None) -> WorkingState:
        """Return a conversation's state, or else the project's latest."""
        context, given = self._context(), check.optional_label(conversation, "conversation")
        return state.record_for(context, state.own_conversation(context, given))[1]

    @operation("write")
    def set(
        self,
        *,
        goal: str | None = None,
        focus: str | None = None,
        next_action: str | None = None,
        started: Mapping[str, str] | None = None,
        finished: Sequence[str] = (),
        conversation: str | None = None,
    ) -> WorkingState:
        """Change what is given, and keep the rest. "" clears a field.

        `started` gives background agents' tasks by name, and `finished` names those that are done.
        """
        given = {"goal": goal, "focus": focus, "next_action": next_action}
        fields = {name: check.text(text, name) for name, text in given.items() if text is not None}
        tasks = check.mapping(started or {}, "started", '{"name": "its task"}')
        context, named = self._context(), check.optional_label(conversation, "conversation")
        own = state.own_conversation(context, named)
        return state.update(context, own, fields, tasks, check.labels(finished, "finished"))

    @operation("write")
    def clear(self, *, conversation: str | None = None) -> WorkingState:
        """Empty the state."""
        agents = list(self.get(conversation=conversation).agents)
        return self.set(
            goal="", focus="", next_action="", finished=agents, conversation=conversation
        )

    @operation("read")
    def delta(self, *, since: Moment | None = None, limit: int = 12) -> list[Record]:
        """Return what other agents wrote here, newest first: by default, in the last day."""
        first = (
            clock.to_micros(clock.now()) - clock.DAY
            if since is None
            else check.period(since, None)[0]
        )
        return listing.written_by_others(self._context(), first, check.whole(limit, "limit"))


class Intentions(Operations):
    """Things to do."""

    @operation("write")
    def add(self, text: str, *, due: Moment | None = None, tags: Sequence[str] = ()) -> Record:
        """Store something to do. `due` is a time, or words such as "friday" or "in 3 days"."""
        context, marks = self._context(), {DEADLINE: check.time_to_come(due, "due")}
        text, tags = check.text(text, "text"), check.labels(tags, "tags")
        new = notes.draft(context, text, kind=intentions.KIND, tags=tags)
        return notes.save(context, intentions.KIND, new, marks)

    @operation("read")
    def all(self, *, status: intentions.Status = "pending") -> list[Record]:
        """Return intentions, the soonest due first."""
        check.one_of(status, "status", get_args(intentions.Status))
        return intentions.listing(self._context(), status)

    @operation("write")
    def fulfil(self, id: str, *, note: str | None = None) -> Record:
        """Mark an intention done, so that it surfaces no more. `note` says how."""
        note = None if note is None else check.text(note, "note")
        return intentions.fulfil(self._context(), id, note)
