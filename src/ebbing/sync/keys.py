"""A folder's key, as people pass it on. It says what it opens, and notices a typing error."""

import hashlib
import os
import re
from base64 import b32decode, b32encode
from typing import NamedTuple

from ebbing.core.errors import InputError
from ebbing.core.sealing import Key

_WRITTEN = re.compile(r"ebbing-(own|team)-([a-z2-7]{56})")


class FolderKey(NamedTuple):
    """A team's key opens one project. One's own opens everything."""

    is_teams: bool
    secret: bytes

    @classmethod
    def new(cls, *, is_teams: bool) -> "FolderKey":
        """Make one."""
        return cls(is_teams, os.urandom(32))

    @classmethod
    def read(cls, text: str) -> "FolderKey":
        """Undo `text`."""
        if match := _WRITTEN.fullmatch(spelled := "".join(text.lower().split())):
            key = cls(match[1] == "team", b32decode(match[2].upper())[:32])
            if key.text == spelled:
                return key
        raise InputError(
            "That key is cut short or mistyped. Copy it again from "
            "`ebbing sync FOLDER --show-key`, on a device that has joined."
        )

    @property
    def text(self) -> str:
        """Its kind, then its secret and three bytes that check both."""
        check = hashlib.sha256(self._material).digest()[:3]
        kind = "team" if self.is_teams else "own"
        return f"ebbing-{kind}-{b32encode(self.secret + check).decode().lower()}"

    @property
    def sealing(self) -> Key:
        """What seals the files. The kind is part of it, so neither can pass for the other."""
        return Key(self._material)

    @property
    def _material(self) -> bytes:
        return bytes([self.is_teams]) + self.secret
