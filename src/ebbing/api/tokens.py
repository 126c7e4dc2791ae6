"""`memory.tokens`."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

from ebbing.api import arguments as check
from ebbing.api.operation import Operations, operation
from ebbing.core import clock
from ebbing.core.errors import InputError, NotFoundError
from ebbing.core.tokens import Token
from ebbing.store import tokens

Grantable = Literal["read", "write", "destroy"]


class Tokens(Operations):
    """Who may use this home over HTTP."""

    @operation("owner")
    def create(
        self,
        name: str,
        *,
        user: str | None = None,
        projects: Sequence[str] = (),
        access: Grantable = "write",
    ) -> Token:
        """Make a token. Only this result has its secret.

        Args:
            name: What to call it. What it writes has this as its `agent`, unless it names another.
            user: Whose memory it opens. By default, the caller's.
            projects: Confine it to these, without the global records. By default it has all.
            access: "read"; "write", which also reads; or "destroy", which also forgets.
        """
        check.one_of(access, "access", get_args(Grantable))
        made = Token(
            name=check.line(name, "name"),
            user=check.optional_label(user, "user") or self._caller.user,
            projects=tuple(dict.fromkeys(check.labels(projects, "projects"))) or None,
            access=access,
            created_at=clock.now(),
        )
        secret = f"ebb_{secrets.token_urlsafe(32)}"
        with self._engine.store.common.write() as connection:
            if not tokens.add(connection, made, secret):
                raise InputError(f"A token is named {name} already. Revoke it, or name this apart.")
        return replace(made, token=secret)

    @operation("owner")
    def all(self) -> list[Token]:
        """Return every user's tokens, by name."""
        with self._engine.store.common.read() as connection:
            return tokens.every(connection)

    @operation("owner")
    def revoke(self, name: str) -> Token:
        """End a token, from its next request on."""
        with self._engine.store.common.write() as connection:
            if found := tokens.remove(connection, check.label(name, "name")):
                return found
        raise NotFoundError(f"No token is named {name}. `ebbing token list` lists them.")
