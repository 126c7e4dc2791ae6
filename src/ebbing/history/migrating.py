"""Bringing in what was read of another memory system, as the lines of an export."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ebbing.core import clock
from ebbing.core.caller import DEFAULT_USER
from ebbing.core.errors import InputError
from ebbing.core.tally import Tally
from ebbing.engine.consent import Consent
from ebbing.engine.context import Context
from ebbing.engine.identity import enter_project, is_in_a_project
from ebbing.history.adopting import adopt_parameter
from ebbing.history.converting import Conversion
from ebbing.history.load import BATCH, load_batch
from ebbing.kinds import procedures
from ebbing.sources.peers.base import ANYONE, Findings, Peer, PeerRecord
from ebbing.store import erasure
from ebbing.store import vocabulary as word
from ebbing.store.changes import Change, mark_of
from ebbing.store.database import rows
from ebbing.text.scrub import scrub, well_formed

_NAMES_SHOWN = 5
_FREE_TEXT = ("text", "title", "name", "category", "speaker", "project", "agent", "role", "file")
_REPLACEMENTS = """SELECT l.source, l.target FROM live_links l
                   JOIN live_records r ON r.id = l.source
                   WHERE type = 'supersedes' AND start IS NULL AND user = ? AND r.source = ?
                   ORDER BY at"""


class OfOtherUsers(str):
    """The failure of a store that holds memories, but none of this user's."""


@dataclass(slots=True)
class Migrated:
    """What became of one system's store. `notes` counts what was not kept as it was."""

    system: str
    paths: list[str]
    added: int = 0
    known: int = 0
    withheld: int = 0  # forgotten, paused, excluded or empty
    kinds: dict[str, int] = field(default_factory=dict)  # of the added records
    projects: list[str] = field(default_factory=list)  # that they went to
    notes: dict[str, int] = field(default_factory=dict)


def migrate(
    context: Context,
    peer: Peer,
    paths: Sequence[Path],
    found: Findings,
    of_user: str | None,
    advance: Callable[[float], None],
) -> Migrated:
    """Store what is new among a system's findings. `advance` is told the share that is done."""
    context, tally = context.calling_as(folder=None), Tally()
    entries = _of_one_user(context, peer, found, of_user)
    allowed = _with_projects(context, [_scrubbed(entry) for entry in entries])
    with context.read() as (connection, _):
        converted = Conversion(connection, context.caller.user, peer.name, found)
        lines = converted.lines_of(allowed)
    for start in range(0, len(lines), BATCH):
        load_batch(context, lines[start : start + BATCH], tally, top_up=True)
        advance(min((start + BATCH) / len(lines), 1))
    with context.change("import") as change:
        # Or a double would come in once the host's own turn is forgotten.
        for each in converted.wordings.doubles:
            erasure.bury(change, each, "captured")
        _move_pins(change, peer)
    _save_profile(context, found)
    projects = {context.caller.project or line.project for line in converted.new}
    return Migrated(
        system=peer.title,
        paths=[well_formed(str(path)) for path in paths],
        added=tally.added,
        known=tally.known,
        withheld=tally.withheld + converted.withheld + len(entries) - len(allowed),
        kinds=dict(Counter(line.kind for line in converted.new).most_common()),
        projects=sorted(filter(None, projects)),
        notes={well_formed(note): count for note, count in found.notes.items() if count},
    )


def _of_one_user(
    context: Context, peer: Peer, found: Findings, wanted: str | None
) -> list[PeerRecord]:
    """A user is a wall, so a store that several share gives only one's memories."""
    users = Counter(entry.user for entry in found.entries if entry.user)
    if wanted == ANYONE:
        return found.entries
    if ANYONE in users or (wanted is not None and found.entries and not users):
        found.failures.append(
            f"These files of {peer.title} do not say whose each memory is. Name its other files "
            f"too, or take all with `--of-user '{ANYONE}'` (`of_user` in Python)."
        )
        found.ties, found.profile = [], {}
        return []
    if wanted is None:
        is_alone = len(users) == 1 and context.caller.user == DEFAULT_USER
        wanted = next(iter(users)) if is_alone else context.caller.user
    if others := [user for user, _ in users.most_common() if user != wanted]:
        names = well_formed(", ".join(others[:_NAMES_SHOWN])) + ", …" * (len(others) > _NAMES_SHOWN)
        if wanted in users:
            note = f"memories of other users ({names}), which were left out"
            found.notes[note] += users.total() - users[wanted]
        else:
            cure = "Say whose to take, with `--of-user NAME` (`of_user` in Python)."
            found.failures.append(
                OfOtherUsers(f"This store of {peer.title} keeps memories by user: {names}. {cure}")
            )
    theirs = {entry.key for entry in found.entries if entry.user not in (None, wanted)}
    found.ties = [tie for tie in found.ties if tie.source not in theirs]
    return [entry for entry in found.entries if entry.key not in theirs]


def _scrubbed(entry: PeerRecord) -> PeerRecord:
    """The loader scrubs too, but texts are compared before that, and it trusts a label."""
    changed: dict[str, Any] = {
        name: scrub(given) for name in _FREE_TEXT if (given := getattr(entry, name))
    }
    if entry.conversation:
        changed["conversation"] = well_formed(entry.conversation)
    if entry.kind in procedures.KINDS and not procedures.is_name(entry.name or ""):
        changed["name"] = re.sub(r"[\W_]+", "-", entry.name or "")[:64].strip("-") or entry.kind
    return replace(entry, **changed)


def _with_projects(context: Context, entries: Sequence[PeerRecord]) -> list[PeerRecord]:
    """Give each its project's name, and leave out what is empty or was not to be captured."""
    places: dict[tuple[str | None, str | None], tuple[str | None, Consent]] = {}
    allowed = []
    for entry in entries:
        if (place := (entry.project, entry.folder)) not in places:
            places[place] = _enter(context, *place)
        project, consent = places[place]
        at = clock.to_micros(entry.at)
        is_paused = entry.kind == "turn" and consent.silence_at(at, entry.conversation)
        if entry.text.strip() and not consent.excluded and not is_paused:
            allowed.append(replace(entry, project=project))
    return allowed


def _enter(context: Context, name: str | None, folder: str | None) -> tuple[str | None, Consent]:
    here = context.calling_as(folder=folder)
    if name and not is_in_a_project(here.caller):
        here = context.calling_as(project=name)
    consent = Consent.of(here)
    if not (here.caller.project or folder):  # `opt_in` is about places, and this names none
        return None, replace(consent, excluded=False)
    if consent.excluded or here.caller.project:
        return here.caller.project, consent
    project = enter_project(here)
    with context.read() as (_, projects):
        return projects.name(project), consent


def _move_pins(change: Change, peer: Peer) -> None:
    """A pin moves on to what replaces its record, as with a correction made here."""
    for new, old in rows(change.connection, _REPLACEMENTS, change.caller.user, peer.name):
        if mark_of(change.connection, old, word.PIN):
            change.mark(old, word.PIN, False)
            if mark_of(change.connection, new, word.PIN) is None:
                change.mark(new, word.PIN, True)


def _save_profile(context: Context, found: Findings) -> None:
    with context.change("profile") as change:
        for name, (origin, given) in found.profile.items():
            try:
                if adopt_parameter(change, origin, name, given):
                    found.notes["profile parameters, which `ebbing profile` now shows"] += 1
            except InputError:
                found.notes["profile parameters that were not understood"] += 1
