"""`Memory`: the library's face, and the operations behind every other door."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Self, Unpack

from ebbing.ambient.packs import for_prompt
from ebbing.api import arguments as check
from ebbing.api.arguments import Filters
from ebbing.api.operation import Operations, operation
from ebbing.api.packs import Packs
from ebbing.api.pauses import Pauses
from ebbing.api.projects import Projects
from ebbing.core import clock, settings
from ebbing.core.caller import DEFAULT_USER, Caller
from ebbing.core.clock import Moment
from ebbing.core.errors import InputError, StoreError
from ebbing.core.home import Home
from ebbing.core.problems import log
from ebbing.core.records import Forgotten, RecallResult, Record, Stats, Turn
from ebbing.engine.context import Context, Engine
from ebbing.history import export, forget
from ebbing.intake import notes, writer
from ebbing.intake.turns import capture
from ebbing.recall import listing, retrieve
from ebbing.store import counts
from ebbing.store.changes import MUTE, PIN
from ebbing.text.scrub import well_formed

_CATCH_UP_BATCHES = 8


class Verbs(Operations):
    """The operations of a `Memory`, apart from its opening and closing."""

    @property
    def projects(self) -> Projects:
        """Name, merge, exclude and include projects."""
        return Projects(self._engine, self._caller)

    @property
    def pauses(self) -> Pauses:
        """Stop and restart capture."""
        return Pauses(self._engine, self._caller)

    @property
    def packs(self) -> Packs:
        """See what was injected, and what it cost."""
        return Packs(self._engine, self._caller)

    @operation("write")
    def remember(
        self, text: str, *, at: Moment | None = None, tags: Sequence[str] = (), pin: bool = False
    ) -> Record:
        """Store a note, word for word, as said at `at` (by default, now)."""
        when = clock.now() if at is None else clock.instant(at, "at")
        text, tags = check.text(text, "text"), check.labels(tags, "tags")
        return notes.remember(self._context(), text, when, tags, pin)

    @operation("write")
    def capture(self, turns: Sequence[Turn]) -> list[Record]:
        """Store a conversation's turns. Returns one record for each, in order."""
        return capture(self._context(), check.turns(turns)).records

    @operation("read")
    def recall(
        self,
        cue: str,
        *,
        limit: int | None = None,
        now: Moment | None = None,
        as_of: Moment | None = None,
        tokens: int | None = None,
        min_similarity: float | None = None,
        around: int = 0,
        **filters: Unpack[Filters],
    ) -> RecallResult:
        """Return the records that best match a cue, by meaning and by words.

        Args:
            cue: A question, a topic or a quotation.
            limit: How many hits at most. By default the setting `recall_limit`, which is 10.
            now: The clock and zone for recency, and for words such as "last week".
            as_of: Return what had been said by this time, and still held.
            tokens: A budget for the hits' texts. By default `recall_tokens`; 0 is none.
            min_similarity: The least cosine. By default `recall_min_similarity`; 0 is none.
            around: How many turns before and after each hit to return with it.
            **filters: See `Filters`.
        """
        cue, scope = check.text(cue, "cue"), check.scope(filters, as_of)
        when = clock.now() if now is None else clock.instant(now, "now")
        context = self._caught_up()
        usual = context.settings
        least = usual.recall_min_similarity if min_similarity is None else min_similarity
        wanted = retrieve.Wanted(
            limit=check.whole(usual.recall_limit if limit is None else limit, "limit"),
            tokens=check.whole(usual.recall_tokens if tokens is None else tokens, "tokens", 0),
            min_similarity=check.share(least, "min_similarity"),
            around=check.whole(around, "around", 0),
        )
        return retrieve.recall(context, cue, when, scope, wanted)

    @operation("read")
    def pack(
        self, prompt: str, *, conversation: str | None = None, now: Moment | None = None
    ) -> str:
        """Return what a hook would inject for a prompt: "" if nothing fits.

        A record is served to a conversation once.
        """
        prompt = check.text(prompt, "prompt")
        conversation = check.optional_label(conversation, "conversation")
        when = clock.now() if now is None else clock.instant(now, "now")
        return for_prompt(self._caught_up(), prompt, conversation, when)

    @operation("read")
    def search(self, words: str, *, limit: int = 20, **filters: Unpack[Filters]) -> list[Record]:
        """Return the records with all of these words and "quoted phrases", newest first."""
        words = well_formed(check.text(words, "words"))
        return listing.search(
            self._context(), words, check.scope(filters), check.whole(limit, "limit")
        )

    @operation("read")
    def recent(self, *, limit: int = 20, **filters: Unpack[Filters]) -> list[Record]:
        """Return the latest records, newest first."""
        return listing.recent(self._context(), check.scope(filters), check.whole(limit, "limit"))

    @operation("read")
    def get(self, id: str) -> Record:
        """Return a record, whole, by its id or a unique start of it."""
        with self._engine.database.read() as connection:
            return notes.read_record(connection, self._caller.user, id)

    @operation("write")
    def correct(self, id: str, text: str, *, at: Moment | None = None) -> Record:
        """Replace a record with new wording. The old one stays, and comes back as an anti-hit."""
        when = None if at is None else clock.instant(at, "at")
        return notes.correct(self._context(), id, check.text(text, "text"), when)

    @operation("write")
    def pin(self, id: str, *, pinned: bool = True) -> Record:
        """Put a record in the pack that starts each conversation, or take it out."""
        return notes.set_mark(self._context(), id, PIN, bool(pinned))

    @operation("write")
    def mute(self, id: str, *, muted: bool = True) -> Record:
        """Keep a record out of every pack, or let it back in. `recall` still finds it."""
        return notes.set_mark(self._context(), id, MUTE, bool(muted))

    @operation("destroy")
    def forget(
        self,
        id: str | Sequence[str] | None = None,
        *,
        conversation: str | None = None,
        project: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        all_projects: bool = False,
        dry_run: bool = False,
    ) -> Forgotten:
        """Destroy records for good: those with these ids, or those that meet every condition.

        Conditions reach this Memory's project alone, unless `project` or `all_projects` says more.
        """
        ids = () if id is None else check.labels(id, "id")
        if bool(ids) == any(each is not None for each in (conversation, project, since, until)):
            raise InputError(
                "Say what to forget: either ids, or a conversation, a project or a range of dates."
            )
        first, last = check.period(since, until)
        selection = forget.Selection(
            ids=ids,
            conversation=check.optional_label(conversation, "conversation"),
            project=check.optional_label(project, "project"),
            since=first,
            until=last,
            all_projects=all_projects,
        )
        return forget.forget(self._context(), selection, dry_run=dry_run)

    @operation("read")
    def stats(self) -> Stats:
        """Count the user's records, in every project."""
        with self._engine.database.read() as connection:
            return counts.stats(connection, self._caller.user)

    def export(self, *, project: str | None = None) -> Iterator[dict[str, Any]]:
        """Yield each record in the export format: of every project, unless one is named."""
        return export.export(self._context(), check.optional_label(project, "project"))

    def _caught_up(self) -> Context:
        """Begin a request by embedding some of what was stored while there was no model."""
        context = self._context()
        try:
            writer.fill_in_vectors(context, _CATCH_UP_BATCHES)
        except StoreError as error:  # a full disk must not stop a recall
            log.warning("vectors not filled in: %s", error)
        return context


class Memory(Verbs):
    """One user's memory, seen from one project. Thread-safe.

    When a call returns, what it wrote is durable and searchable, in every process.

    Args:
        home: The folder of the store. By default `EBBING_HOME`, else `~/.ebbing`.
        project: Writes go here, and reads see it and the global records. None is global.
        agent: A name to put on what this Memory writes.
        user: Whose memory it is. No user sees another's.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        project: str | None = None,
        agent: str | None = None,
        user: str = DEFAULT_USER,
    ) -> None:
        caller = Caller(
            user=check.label(user, "user"),
            project=check.optional_label(project, "project"),
            agent=check.optional_label(agent, "agent"),
            overrides=settings.environment_overrides(),
        )
        super().__init__(Engine(Home.locate(home)), caller)

    def close(self) -> None:
        """Let go of the store. Nothing is lost without this."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
