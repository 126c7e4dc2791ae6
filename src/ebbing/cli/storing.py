"""Commands about where the store is, and its vector index."""

from functools import partial
from typing import Annotated

import typer

from ebbing.cli.shell import Shell, add_commands, group
from ebbing.cli.terminal import progress_bar, say, short_path, table
from ebbing.core import settings
from ebbing.text.plurals import counted

_TO = "A postgresql:// URL; `postgres` for the one in EBBING_STORE; or `embedded`."


def move(shell: Shell, to: Annotated[str, typer.Argument(help=_TO, metavar="TO")]) -> None:
    """Move every user's memory, and all tokens, to PostgreSQL or back."""
    from ebbing.admin import moving

    there = settings.without_password(moving.postgres_of(shell.home, to).store)
    source, target = [there, short_path(shell.home.store)][:: 1 if to == moving.EMBEDDED else -1]
    shell.confirm(f"Move the store from {source} to {target}, and empty the first?")
    with progress_bar() as show:
        moved = moving.move(shell.home, to, partial(show, "Moving"))

    def show_moved(_: object) -> None:
        what = f"{counted(moved.records, 'record')} of {counted(moved.users, 'user')}"
        say(f"Moved {what} to {target}.")
        if to != moving.EMBEDDED:
            key = moving.postgres_of(shell.home, to).store_key_file or shell.home.key
            say(f"It can't be read without {short_path(key)}. Keep a copy; each node needs it.")
        elif settings.variable("store") in settings.environment_overrides():
            say(("Unset EBBING_STORE, which still names PostgreSQL.", "yellow"))

    shell.answer(moved, show_moved)


def reindex(shell: Shell) -> None:
    """Fill the vector index anew from the store, for every user."""
    from ebbing.engine import vector_index

    engine, count = shell.client.engine(), 0
    users, context = engine.store.users(), engine.context(shell.client.caller)
    with progress_bar() as show:
        for done, user in enumerate(users or [context.caller.user]):
            show("Indexing", done, len(users))
            count += vector_index.rebuild(context.calling_as(user=user))
    shell.answer({"vectors": count}, lambda _: say(f"Indexed {counted(count, 'vector')}."))


def _store(shell: Shell) -> None:
    """Show where the store is, move it, or rebuild its vector index."""
    engine = shell.client.engine()
    found = {
        "store": settings.without_password(engine.settings.store) or str(shell.home.store),
        "vector_index": settings.without_password(engine.settings.vector_index) or "RAM",
        "users": len(engine.store.users()),
    }
    rows = [(name.replace("_", " ").capitalize(), str(text)) for name, text in found.items()]
    shell.answer(found, lambda _: table(rows))


store = group(_store)
add_commands(store, move, reindex)
