"""A round: read what is new in each folder, reconcile it, send what each lacks, and erase."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from pydantic import ValidationError

from ebbing.core import problems
from ebbing.core.caller import Caller
from ebbing.core.errors import EbbingError, StoreError
from ebbing.core.records import Forgotten
from ebbing.core.syncing import Synced
from ebbing.engine.context import Context
from ebbing.history.forget import wipe_traces
from ebbing.intake.writer import Writer
from ebbing.store import erasure, records
from ebbing.store.replication.folder import DAMAGED, NEWER, OTHER_KEY, UNREADABLE
from ebbing.store.replication.journal import Page
from ebbing.sync import folders, outgoing
from ebbing.sync.folders import Folder
from ebbing.sync.incoming import Arrival, as_teammates, draft_of
from ebbing.sync.items import GREETING, ITEM, Greeting, Item, RecordRow
from ebbing.sync.reconciling import reconcile
from ebbing.text.plurals import counted

Advance = Callable[[int, int], None]
_SENT_AT_A_TIME = 10_000
_CURES = {
    DAMAGED: "If it stays so, run `ebbing sync FOLDER` on the device that wrote it, or delete it.",
    OTHER_KEY: "Have that device leave, and join with this folder's key. Then delete its files.",
    NEWER: "Upgrade Ebbing.",
    UNREADABLE: "Check its permissions, and that it is downloaded.",
}


def run(
    context: Context, only: Folder | None = None, advance: Advance | None = None
) -> list[Synced]:
    """Sync every folder of the user's. One that is named is read whole, whatever it held before."""
    caller = Caller(user=context.caller.user, source="sync", overrides=context.caller.overrides)
    context = replace(context, caller=caller)
    with context.engine.store.exclusive("sync", caller.user):
        with context.read() as (connection, projects):
            own = [each for each in folders.every(connection) if each.user == caller.user]
        rounds = [_Round(context, each) for each in own if only in (None, each)]
        for each in rounds:
            each.attempt(lambda each: each.receive(advance, afresh=only is not None))
            each.conflicts = reconcile(context)
        for each in rounds:
            each.attempt(_Round.send)
        if any(each.forgotten for each in rounds):
            wipe_traces(context)
    found = [problem for each in rounds for problem in each.problems]
    if found:
        problems.report(context.engine.home, "sync", found[0])
    else:
        problems.clear(context.engine.home, "sync")
    if rounds and all(each.has_failed for each in rounds):
        raise StoreError(found[-1])
    return [each.result(projects.name(each.folder.project)) for each in rounds]


def run_unwatched(context: Context) -> None:
    """Sync, if the user has a folder. `status` tells of a failure."""
    try:
        with context.read() as (connection, _):
            is_synced = context.caller.user in folders.users(connection)
        if is_synced:
            run(context)
    except EbbingError as error:
        problems.report(context.engine.home, "sync", str(error))


def pass_on(context: Context, forgotten: Forgotten) -> Forgotten:
    """Send a `forget` on at once, and count the records that a team loses by it."""
    with context.read() as (connection, _):
        shared = folders.were_exchanged(connection, forgotten.ids)
    if forgotten.count and not forgotten.dry_run:
        run_unwatched(context)
    return replace(forgotten, shared=shared)


@dataclass
class _Round:
    context: Context
    folder: Folder
    sent: set[str | None] = field(default_factory=set)
    received: set[str] = field(default_factory=set)
    forgotten: int = 0
    conflicts: int = 0
    repeated: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    has_failed: bool = False

    def attempt(self, step: Callable[["_Round"], None]) -> None:
        """A folder that fails stops no other."""
        try:
            if not self.has_failed:
                step(self)
        except (StoreError, OSError) as error:
            self.problems.append(problems.describe(error))
            self.has_failed = True

    def receive(self, advance: Advance | None, *, afresh: bool) -> None:
        journal, seen = self.folder.journal, self._stamps()
        if seen and not afresh and not journal.count():
            raise StoreError(
                f"The sync folder {self.folder.path} is empty. Mount it or, to fill it again, "
                "run `ebbing sync FOLDER`."
            )
        total = journal.count() if advance else 0
        for done, page in enumerate(journal.read(dict.fromkeys(seen, "") if afresh else seen)):
            path = f"{self.folder.path}/{page.name}"
            if page.fault in (DAMAGED, OTHER_KEY) and journal.is_own(page.name):
                self.problems.append(f"{path} was damaged. What it held is written again.")
                journal.discard(page.name)
                self._take(Page(page.name, None))
            elif page.fault:
                self.problems.append(f"{path} {page.fault}. {_CURES[page.fault]}")
            elif not self._take(page) and page.stamp and page.name not in seen:
                self.repeated.append(path)
            if advance:
                advance(min(done + 1, total), total)

    def send(self) -> None:
        journal, database = self.folder.journal, self.context.database
        with self.context.read() as (connection, _):
            level, lacking = outgoing.level(connection), outgoing.lacking(connection, self.folder)
            is_noted = level == folders.sent_up_to(connection, self.folder)
            while batch := list(islice(lacking, _SENT_AT_A_TIME)):
                if self.folder.project:  # first, so that no crash leaves one beyond `forget`
                    with database.write() as writing:
                        ids = (each.record for each in batch if each.record)
                        folders.note_exchanged(writing, self.folder, ids)
                journal.append({each.key: each.body for each in batch})
                self.sent.update(each.change for each in batch)
        if not is_noted:
            with database.write() as connection:
                folders.note_sent(connection, self.folder, level)
        if self.sent:
            self._read_own()
        left = self._forgotten_but_there()
        if own := {key for key, file in left if journal.is_own(file)}:
            journal.erase(own)
            self._read_own()
            left = self._forgotten_but_there()
        for device in sorted({file.partition("/")[0] for _, file in left}):
            writer = self._writers().get(device, "its writer")
            self.problems.append(
                f"{self.folder.path}/{device} holds forgotten text, sealed, until {writer} syncs. "
                "If that will never be, delete it."
            )

    def result(self, project: str | None) -> Synced:
        return Synced(
            folder=self.folder.path,
            project=project,
            others=tuple(sorted(self._writers().values())),
            sent=len(self.sent - {None}),
            received=len(self.received),
            forgotten=self.forgotten,
            conflicts=self.conflicts,
            repeated=tuple(self.repeated),
            problems=tuple(self.problems),
        )

    def _stamps(self) -> dict[str, str]:
        with self.context.read() as (connection, _):
            return folders.stamps(connection, self.folder)

    def _writers(self) -> dict[str, str]:
        with self.context.read() as (connection, _):
            return folders.writers(connection, self.folder)

    def _forgotten_but_there(self) -> list[tuple[str, str]]:
        with self.context.read() as (connection, _):
            return folders.forgotten_but_there(connection, self.folder)

    def _read_own(self) -> None:
        journal = self.folder.journal
        for page in journal.read(self._stamps()):
            if journal.is_own(page.name) and not page.fault:
                self._take(page)

    def _take(self, page: Page) -> bool:
        """Store a file's items, and note that it has them. False if it had nothing new."""
        context, folder = self.context, self.folder
        items, noted = self._understood(page)
        with context.read() as (connection, _):
            unknown = [key for key in noted if not folders.has(connection, folder, key)]
            new = [items[key] for key in unknown if key in items]
            drafts = [
                draft_of(item.columns(), folder.user)
                for item in new
                if isinstance(item, RecordRow)
                if not (
                    records.owner_of(connection, item.id)
                    or erasure.buried_because(connection, item.id)
                )
            ]
        writer = Writer.prepare(context, drafts)
        with context.change("sync") as change:
            arrival = Arrival(change, folder, writer)
            changes = arrival.store(new)
            folders.note_file(change.connection, folder, page.name, page.stamp, noted)
            for key, body in page.entries:
                if body and key.startswith(GREETING):
                    with suppress(ValidationError):
                        name = Greeting.model_validate_json(body).name
                        folders.note_writer(change.connection, folder, page.name, name)
        self.received |= changes
        self.forgotten += arrival.forgotten
        return bool(unknown)

    def _understood(self, page: Page) -> tuple[dict[str, Item], dict[str, str | None]]:
        """Return the items by key, and the change of each entry that needs no second reading."""
        items, noted, entries = dict[str, Item](), dict[str, str | None](), list(page.entries)
        for key, body in entries:
            if body is None or key.startswith(GREETING):
                noted[key] = None
                continue
            with suppress(ValidationError):
                item, project = ITEM.validate_json(body), self.folder.project
                items[key] = as_teammates(item, project) if project else item
                noted[key] = item.change.id
        if strange := len(entries) - len(noted):
            self.problems.append(
                f"{self.folder.path}/{page.name} has {counted(strange, 'item')} that this Ebbing "
                "can't read. Upgrade it, and run `ebbing sync FOLDER`."
            )
        return items, noted
