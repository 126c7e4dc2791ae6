"""Checks that what is stored can be found: the model, and all that is derived from records."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from ebbing.admin import models
from ebbing.admin.doctor import store
from ebbing.admin.doctor.exam import Exam, opened
from ebbing.admin.doctor.findings import Found, NotCheckedError, Repair, check, fault, warning
from ebbing.core.errors import StoreError
from ebbing.core.generation import Generation
from ebbing.core.home import Home
from ebbing.encoders import local, remote
from ebbing.encoders.embedder import DEFAULT, Embedder
from ebbing.engine import opening
from ebbing.engine import vector_index as index
from ebbing.intake.reindexing import cut_anew
from ebbing.intake.writer import fill_in_vectors
from ebbing.store import generations
from ebbing.store import vectors as stored_vectors
from ebbing.store.database import Connection, column, renew_epoch, rows, value
from ebbing.store.nearest.keeping import Keeper
from ebbing.store.salvage.rebuilding import queue_missing_vectors
from ebbing.text.plurals import counted

_PATIENCE = 5.0  # seconds, for an embedder at a URL
_SAMPLED, _LEAST_COSINE = 8, 0.9
_WITHOUT_PARTS = """SELECT count(*) FROM records r WHERE NOT EXISTS (
    SELECT 1 FROM parts WHERE record = r.row) AND text != '' """
_UNUSABLE = """SELECT row FROM parts p WHERE row NOT IN (SELECT part FROM awaiting_vectors)
    AND NOT EXISTS (SELECT 1 FROM vectors v JOIN generations g ON g.row = generation AND in_use
        WHERE part = p.row AND length(vector) = width AND vector != zeroblob(width))"""
_ASTRAY = {
    "edges": "NOT (abs(weight) < 1e9 AND source IN {0} AND target IN {0})",
    "topic_members": "record NOT IN {0}",
    "topic_words": "record NOT IN {0}",
}
_RECORDS = "(SELECT row FROM records)"


def _generation(exam: Exam) -> Generation:
    with exam.read() as connection:
        found = generations.find(connection)
    return found.generation if found else DEFAULT


def _embedder(exam: Exam) -> Embedder | None:
    own = _generation(exam)
    if remote.is_url(own.model):
        hurried = replace(exam.settings, embedder_timeout=_PATIENCE)
        remote.Remote(own, exam.home, hurried).verify()
        return None
    encoder = local.load(own, exam.home, exam.settings, download=False)
    return Embedder(own, encoder) if encoder else None


@check(store.schema)
def model(exam: Exam) -> Found:
    """The store's model is on disk and runs on this processor, or its server answers."""
    own, exam.embedder = _generation(exam), _embedder(exam)
    exam.told.add("model")
    if exam.embedder or remote.is_url(own.model):
        yield own.model
    else:
        yield warning(
            "The model is not on disk, so recall goes by words alone. Run `ebbing models fetch`.",
            Repair("Download the model", partial(_fetch, exam.home)),
        )
    with exam.read() as connection:
        if moving := generations.find(connection, in_use=False):
            left = generations.parts_left(connection, moving.row)
            yield warning(models.unfinished_move(moving.generation.model, left))


def _fetch(home: Home) -> None:
    with opened(home) as context:
        allowed = replace(context.settings, downloads=True)
        local.fetch(context.generation(), home, allowed, insist=True)


@check(store.schema)
def parts(exam: Exam) -> Found:
    """Every record is cut into parts, by which alone it is found."""
    with exam.read() as connection:
        count = value(connection, _WITHOUT_PARTS)
    if count:
        yield fault(
            f"The index of words lacks {counted(count, 'record')}. "
            "Run `ebbing doctor --fix` to build it anew.",
            Repair("Index every record anew", partial(_embed, exam.home, cut_anew)),
        )


@check(parts)
def vectors(exam: Exam) -> Found:
    """Every part has a usable vector, or is in line for one."""
    with exam.read() as connection:
        unusable = len(column(connection, _UNUSABLE))
        waiting = value(connection, "SELECT count(*) FROM awaiting_vectors")
    exam.counts["awaiting vectors"] = waiting
    dropping = _dropping(f"part IN ({_UNUSABLE})")
    repair = Repair(
        "Make the missing vectors", partial(_embed, exam.home, dropping), is_harmless=True
    )
    cure = "Run `ebbing doctor --auto`."
    if unusable:
        yield fault(f"The vector is lost for {counted(unusable, 'passage')}. {cure}", repair)
    elif waiting and exam.embedder:
        yield warning(f"There is no vector yet for {counted(waiting, 'passage')}. {cure}", repair)


def _embed(home: Home, first: Callable[[Connection], object]) -> None:
    """Make a change, and then every vector that is missing."""
    with opened(home) as context:
        with context.database.write() as connection:
            first(connection)
            queue_missing_vectors(connection)
            renew_epoch(connection)
        while fill_in_vectors(context):
            pass


def _dropping(condition: str) -> Callable[[Connection], object]:
    query = f"DELETE FROM vectors WHERE generation = ? AND {condition}"
    return lambda connection: connection.execute(query, (generations.row_in_use(connection),))


@check(model, vectors)
def model_identity(exam: Exam) -> Found:
    """The model still gives the vectors that are stored. A server is held to that by `model`."""
    query = """SELECT part, vector FROM vectors WHERE generation = ?1 AND seq IN (
        SELECT (SELECT min(seq) FROM vectors WHERE seq >= value) FROM json_each(?2))"""
    with exam.read() as connection:
        last = value(connection, "SELECT max(seq) FROM vectors") or 0
        spread = str(np.linspace(0, last, _SAMPLED, dtype=int).tolist())
        stored = dict(rows(connection, query, generations.row_in_use(connection), spread))
        texts = dict(stored_vectors.texts_of(connection, list(stored)))
    if not (exam.embedder and texts):
        raise NotCheckedError
    made = exam.embedder.embed(list(texts.values()))
    known = np.array([np.frombuffer(stored[part], np.int8) for part in texts], np.float32)
    cosines = (made * known).sum(axis=1) / np.linalg.norm(known, axis=1)
    if not np.median(cosines) > _LEAST_COSINE:  # also if it is not a number
        yield fault(
            "The model does not give the vectors that are stored, so recall ranks badly. "
            "Put back the model's files, or run `ebbing doctor --fix`.",
            Repair("Make every vector anew", partial(_embed, exam.home, _dropping("true"))),
        )


@check(store.schema)
def graph(exam: Exam) -> Found:
    """Edges and topics, which sway the ranking, have finite weights and lead to records."""
    with exam.read() as connection:
        count = sum(value(connection, query) for query in _for_astray("SELECT count(*)"))
    if count:
        yield warning(
            f"The graph has {counted(count, 'broken entry')}. Run `ebbing doctor --auto`.",
            Repair("Drop the graph's broken entries", partial(_prune, exam.home), is_harmless=True),
        )


def _for_astray(verb: str) -> list[str]:
    return [f"{verb} FROM {table} WHERE {test.format(_RECORDS)}" for table, test in _ASTRAY.items()]


def _prune(home: Home) -> None:
    with opened(home) as context, context.database.write() as connection:
        connection.execute(";".join(_for_astray("DELETE")))


@check(store.schema)
def vector_index(exam: Exam) -> Found:
    """An index outside this process answers, and is level with the store."""
    named = exam.settings.vector_index
    if named.startswith("qdrant:") and "://" not in named and exam.daemon:
        yield from exam.recorded("vector-index")  # only one process can open Qdrant's folder
    elif outside := opening.open_vector_index(exam.settings):
        exam.told.add("vector-index")
        own = opening.open_store(exam.home, exam.key, exam.settings)
        with closing(outside), closing(own):
            try:
                keeper = Keeper(outside, exam.database, exam.user, own.identity.encode())
                is_level = keeper.is_level()
            except StoreError as error:
                yield warning(str(error))  # recall scans the store meanwhile
                return
        if not (is_level or exam.daemon):
            yield warning(
                "The vector index is behind the store. Run `ebbing store reindex`.",
                Repair("Level the vector index", partial(_level, exam.home)),
            )


def _level(home: Home) -> None:
    with opened(home) as context:
        index.level(context)


CHECKS = (model, parts, vectors, model_identity, graph, vector_index)
