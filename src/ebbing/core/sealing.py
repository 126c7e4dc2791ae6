"""The home's key, and what it seals outside the databases."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ebbing.core.errors import StoreError
from ebbing.core.files import read_secret, write_atomically
from ebbing.core.home import Home
from ebbing.core.keys import ciphers, keyfile
from ebbing.core.keys.ciphers import KEY_BYTES, Sealer
from ebbing.core.keys.keyfile import KeyFile
from ebbing.core.swapping import in_use
from ebbing.core.system import file_lock

_FORMER = "former keys"


class Key:
    """A home's key. Each purpose gets a key of its own, derived from it."""

    def __init__(self, secret: bytes, former: Sequence["Key"] = ()) -> None:
        self.secret, self.former = secret, former  # those that rotations replaced, latest first

    @classmethod
    def new(cls, former: Sequence["Key"] = ()) -> "Key":
        """Make a key."""
        return cls(os.urandom(KEY_BYTES), former)

    @classmethod
    def of(cls, home: Home) -> "Key":
        """Get the home's key, or make one if the home is new."""
        return cls.with_former(key_file(home).secret(home), home)

    @classmethod
    def with_former(cls, secret: bytes, home: Home) -> "Key":
        """Return a key, with those that the home had before it."""
        key = cls(secret)
        with suppress(FileNotFoundError):
            joined = key.unseal(_FORMER, home.former_keys.read_bytes()) or b""
            starts = range(0, len(joined), KEY_BYTES)
            key.former = [cls(joined[start : start + KEY_BYTES]) for start in starts]
        return key

    @classmethod
    def in_file(cls, path: Path) -> "Key":
        """Read a key that is written as 64 hex digits."""
        if secret := keyfile.hex_key(read_secret(path)):
            return cls(secret)
        raise StoreError(f"The key {path} is not 64 hex digits. Put your copy back.")

    def sealed_former_keys(self) -> bytes:
        """Return what `ebbing.former` holds, so that older backups still open."""
        return self.seal(_FORMER, b"".join(each.secret for each in self.former))

    def derive(self, purpose: str) -> bytes:
        """Return the 256-bit key for one purpose."""
        return keyfile.derive(self.secret, purpose)

    def sealer(self, purpose: str) -> Sealer:
        """Return what seals many things for one purpose."""
        return Sealer(self.derive(purpose))

    def seal(self, purpose: str, plain: bytes) -> bytes:
        """Seal one thing."""
        return self.sealer(purpose).seal(plain)

    def unseal(self, purpose: str, sealed: bytes) -> bytes | None:
        """Open one thing that this key, a former one or the `Inbox` of either has sealed."""
        for key in (self, *self.former):
            plain = key.sealer(purpose).unseal(sealed)
            if plain is None:
                plain = ciphers.unseal_as(key.derive("inbox"), sealed, purpose.encode())
            if plain is not None:
                return plain
        return None


class Inbox:
    """Seals things for a home's key, even while that is locked."""

    def __init__(self, home: Home) -> None:
        self._public = key_file(home).public

    def seal(self, purpose: str, plain: bytes) -> bytes:
        """Seal one thing."""
        return ciphers.seal_to(self._public, plain, purpose.encode())


def key_file(home: Home) -> KeyFile:
    """Read the home's key file. A new home gets one."""
    if home.staged.exists():
        with in_use(home):
            pass
    # The key is looked for last: a process that makes them all makes the key first.
    if (home.store.exists() or home.recovery.exists()) and not home.key.exists():
        raise StoreError(
            f"The key {home.key} is missing, and the store can't be read without it. Put your "
            "copy back, run `ebbing key recover`, or choose a new home with --home."
        )
    if not home.key.exists():
        home.create()
        with in_use(home), file_lock(home.run / "key.lock"):
            if not home.key.exists():
                write_atomically(home.key, bytes(KeyFile.plain(Key.new().secret)))
    return KeyFile.read(home.key)
