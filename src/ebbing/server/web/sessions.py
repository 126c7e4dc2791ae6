"""The owner's way in: a one-time code buys a token that lasts as long as this process."""

import secrets
import time

from ebbing.core import clock
from ebbing.core.caller import DEFAULT_USER
from ebbing.core.errors import AccessError
from ebbing.core.tokens import Token
from ebbing.store.tokens import digest

_CODE_SECONDS = 600


class Sessions:
    """Nothing of these is ever written to disk."""

    def __init__(self) -> None:
        self._codes: dict[str, float] = {}
        self._tokens: dict[str, Token] = {}

    def new_code(self) -> str:
        """Return a code for a link's fragment."""
        code = secrets.token_urlsafe(24)
        self._codes[digest(code)] = time.monotonic() + _CODE_SECONDS
        return code

    def redeem(self, code: str) -> str:
        """Spend a code, and return the secret of an owner's token."""
        if self._codes.pop(digest(code), -1.0) < time.monotonic():
            raise AccessError("That link is used up. Run `ebbing dashboard` for a new one.")
        secret = secrets.token_urlsafe(32)
        self._tokens[digest(secret)] = Token(
            name="dashboard",
            user=DEFAULT_USER,
            projects=None,
            access="owner",
            created_at=clock.now(),
        )
        return secret

    def with_secret(self, secret: str) -> Token | None:
        """Return the token that a secret belongs to."""
        return self._tokens.get(digest(secret))
