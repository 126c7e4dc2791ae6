"""Moving a record between projects, and what is offered for every project."""

import json
from dataclasses import replace

from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.ids import SHORT
from ebbing.core.knowledge import Offer
from ebbing.core.records import Record
from ebbing.engine.context import Context
from ebbing.engine.identity import enter_project
from ebbing.intake import notes
from ebbing.intake.marking import apply_marks
from ebbing.kinds import directives
from ebbing.store import named, records
from ebbing.store.changes import Change, marks_of_type
from ebbing.store.database import column
from ebbing.store.fetching import fetch_ids, latest_wording, read_record
from ebbing.store.projects import Projects
from ebbing.store.vocabulary import EVIDENCE, OFFER, PIN, SCOPE

_DERIVED_FROM = """SELECT id FROM live_links l JOIN records ON id = l.source WHERE trust = 'derived'
    AND type = 'evidence' AND target IN (SELECT value FROM json_each(?))"""
_WITH_EARLIER_WORDINGS = """
    WITH RECURSIVE chain (id) AS (SELECT ?1 UNION SELECT target FROM chain
        JOIN live_links ON source = id AND type = 'supersedes' AND start IS NULL
        WHERE (SELECT operation FROM changes WHERE seq = change) != 'sleep')
    SELECT r.id FROM chain JOIN live_records r USING (id)
    WHERE coalesce(scope, '') IN (SELECT value FROM json_each(?2))"""


def move(context: Context, record_id: str, to: str | None) -> Record:
    """Move a record to a project, or to all. An assistant can only offer it for all."""
    caller = context.caller
    with context.read() as (connection, projects):
        record = latest_wording(connection, caller.user, record_id)
        if not record.id.startswith(record_id.lower()):
            raise InputError(f"That record is replaced. Move its successor, {record.id[:SHORT]}.")
        if to is not None and caller.folder is not None:
            projects.named(to)  # at a command line, an unknown name is a typing error
    if record.trust == "derived":
        raise InputError(f"A {record.kind} goes where its evidence is. Move that instead.")
    if caller.trust != "user" and (to is not None or record.kind == directives.KIND):
        raise InputError("Only the user may move that. Ask them to run `ebbing move`.")
    project = None if to is None else enter_project(context.calling_as(project=to))
    with context.change("move" if caller.trust == "user" else "offer") as change:
        if caller.trust == "user":
            _move(change, record, project)
        elif record.project:
            change.mark(record.id, OFFER, f"0:{len(record.text)}")
        return read_record(change.connection, caller.user, record.id)


def _move(change: Change, record: Record, project: str | None) -> None:
    connection, user = change.connection, change.caller.user
    projects = Projects.load(connection, user)
    if projects.name(project) == record.project:
        return
    moving = [record]
    if record.name is not None:
        there: named.Scopes = projects.members(project) if project else [None]
        if named.of_kind(connection, user, record.kind, there, record.name):
            raise InputError(f"A {record.kind} named {record.name} is there already. Remove one.")
        namesakes = named.of_kind(connection, user, record.kind, None, record.name)
        moving = [each for each in namesakes if each.project == record.project]
    if record.kind == directives.KIND and record.project and not record.pending:
        directives.check_room(connection, user, project)
    scope = records.scope_of(connection, record.id)
    here = json.dumps(projects.members(scope) if scope else [""])
    chains = [column(connection, _WITH_EARLIER_WORDINGS, each.id, here) for each in moving]
    ids = [each for chain in chains for each in chain]
    for each in {*ids, *column(connection, _DERIVED_FROM, json.dumps(ids))}:
        change.mark(each, SCOPE, project or "")


def offers(context: Context) -> list[Offer]:
    """Return what awaits an answer, from every project, oldest first."""
    with context.read() as (connection, _):
        spans = {id: span for id, span in marks_of_type(connection, OFFER).items() if span}
        own = [id for id in spans if records.owner_of(connection, id) == context.caller.user]
        found = fetch_ids(connection, context.caller.user, own)
    return [
        Offer(text=record.text[slice(*map(int, spans[record.id].split(":")))], record=record)
        for record in sorted(found.values(), key=lambda record: record.at)
        if record.project and record.state == "stored" and not (record.valid_to or record.flagged)
    ]


def answer(context: Context, record_id: str, *, accept: bool) -> Record:
    """Answer an offer. Of a longer text, only the offered words become a record for all.

    The user's own preference is pinned too: "I prefer short answers" resembles no prompt.
    """
    with context.read() as (connection, _):
        record = read_record(connection, context.caller.user, record_id)
    offer = next((each for each in offers(context) if each.record.id == record.id), None)
    if offer is None:
        raise NotFoundError(f"The record {record_id} is not on offer. `ebbing review` lists them.")

    def close(change: Change, quote: str | None = None) -> None:
        change.mark(record.id, OFFER, "")
        if quote:
            change.link(quote, EVIDENCE, record.id)
        if accept and record.trust == "user":
            accepted = read_record(change.connection, context.caller.user, quote or record.id)
            apply_marks(change, accepted, {PIN: True})

    if accept and offer.text != record.text.strip():
        new = notes.draft(context, offer.text, everywhere=True, at=record.at)
        new = replace(new, speaker=record.speaker)
        return notes.save(context, "approve", new, then=lambda change: close(change, new.id))
    with context.change("approve" if accept else "decline") as change:
        close(change)
        if accept:
            _move(change, record, None)
        return read_record(change.connection, context.caller.user, record.id)
