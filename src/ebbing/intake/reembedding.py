"""Moving a store to another embedding model. Recall uses the old one until the new is whole."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ebbing.core.errors import InputError, ModelError
from ebbing.core.generation import Embedding, Generation
from ebbing.core.system import file_lock
from ebbing.encoders import embedder as embedders
from ebbing.encoders import files
from ebbing.encoders.alignment import own_width
from ebbing.encoders.embedder import DEFAULT
from ebbing.engine.context import Context
from ebbing.store import cursors, generations, vectors
from ebbing.store.generations import Stored
from ebbing.text.languages import LANGUAGES

Progress = Callable[[str, int, int], None]
_BATCH = 256  # parts in one transaction


def embedding(context: Context) -> Embedding:
    """Say which model is in use, and how far a move has got."""
    with context.engine.database.read() as connection:
        coming = generations.find(connection, in_use=False)
        left = generations.parts_left(connection, coming.row) if coming else 0
    own = context.engine.generation()
    return Embedding(
        model=own.model,
        width=own.width,
        languages=tuple(cursors.load(context.engine.database, "languages")),
        moving_to=coming.generation.model if coming else None,
        parts_left=left,
    )


def reembed(context: Context, model: str | None, served_as: str | None, progress: Progress) -> None:
    """Move to a model or, given None, finish a move that was cut off."""
    engine = context.engine
    with file_lock(engine.home.run / "reembed.lock"):
        with engine.database.read() as connection:
            coming = generations.find(connection, in_use=False)
        if model is not None:
            progress("Preparing the model", 0, 1)
            wanted = embedders.new_generation(model, served_as, engine.home, context.settings)
            coming = _begin(context, wanted, coming)
        if coming is None:
            return
        _fill(context, coming, progress)
        # A sleep compares vectors of its own with the store's, so none may be under way.
        with file_lock(engine.home.run / "sleep.lock"), context.change("embed") as change:
            generations.switch(change.connection, coming.row)
    engine.database.empty_log(patient=False)


def _begin(context: Context, wanted: Generation, coming: Stored | None) -> Stored | None:
    def is_wanted(known: Generation) -> bool:
        width = own_width(known) if wanted.width else 0  # a server may have changed
        return replace(known, width=width, alignment=None) == wanted

    if coming and is_wanted(coming.generation):
        return coming
    is_in_use = is_wanted(context.engine.generation())
    if not is_in_use:
        wanted = embedders.aligned(wanted, context.engine.home, context.settings)
    with context.change("embed") as change:
        generations.drop(change.connection, in_use=False)
        return None if is_in_use else generations.add(change.connection, wanted, in_use=False)


def _fill(context: Context, coming: Stored, progress: Progress) -> None:
    database, (row, generation) = context.engine.database, coming
    embedder = embedders.get_embedder(
        context.engine.home, context.settings, download=True, generation=generation
    )
    if embedder is None:
        raise ModelError(f"{generation.model} can't be had. `ebbing status` says why.")
    with database.read() as connection:
        total, done, last = generations.parts_left(connection, row), 0, 0
    while True:
        with database.read() as connection:
            parts = vectors.texts_of(
                connection, generations.next_parts(connection, row, last, _BATCH)
            )
        if not parts:
            return
        made = vectors.quantize(embedder.embed([text for _, text in parts]))
        with context.change("embed") as change:
            vectors.add(
                change.connection,
                row,
                zip((part for part, _ in parts), map(bytes, made), strict=True),
            )
        done, last = done + len(parts), parts[-1][0]
        progress("Embedding", done, max(total, done))


def set_languages(
    context: Context, add: Sequence[str], remove: Sequence[str], progress: Progress
) -> None:
    """With any language beside English the multilingual model is used; with none, it is left."""
    database, now = context.engine.database, embedding(context)
    kept = [code for code in dict.fromkeys([*now.languages, *map(_code, add)]) if code != "en"]
    kept = [code for code in kept if code not in map(_code, remove)]
    if add and kept:
        reembed(context, files.MULTILINGUAL, None, progress)
    elif remove and not kept and files.MULTILINGUAL in (now.model, now.moving_to):
        reembed(context, DEFAULT.model, None, progress)
    cursors.save(database, dict.fromkeys(kept, True), "languages")


def _code(given: str) -> str:
    """Take "de", "de-AT" or "German"."""
    spelled = given.strip().lower().replace("_", "-").partition("-")[0]
    for code, name in LANGUAGES.items():
        if spelled in (code, name.lower()):
            return code
    raise InputError(f"There is no language `{given}`. Choose from: {', '.join(LANGUAGES)}.")
