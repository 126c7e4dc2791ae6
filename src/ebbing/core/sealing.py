"""The home's key, and authenticated encryption for what lies outside the databases."""

import hmac
import os
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ebbing.core.errors import StoreError
from ebbing.core.files import read_secret, write_atomically
from ebbing.core.home import Home
from ebbing.core.system import file_lock

_KEY_BYTES = 32
_NONCE_BYTES = 12
_FORMAT = b"\x01"


class Key:
    """A home's key. Each purpose gets a key of its own, derived from it."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    @classmethod
    def of(cls, home: Home) -> "Key":
        """Read the home's key, or make one if the home is new."""
        # The store is looked for first: a process that makes both makes the key first.
        if home.store.exists() and not home.key.exists():
            raise StoreError(
                f"The key {home.key} is missing, and the store can't be read without it. "
                "Put your copy back, or choose a new home with --home."
            )
        if not home.key.exists():
            home.create()
            with file_lock(home.run / "open.lock"):
                if not home.key.exists():
                    write_atomically(home.key, os.urandom(_KEY_BYTES).hex().encode() + b"\n")
        return cls.in_file(home.key)

    @classmethod
    def in_file(cls, path: Path) -> "Key":
        """Read a key that is written as 64 hex digits."""
        with suppress(ValueError):
            secret = bytes.fromhex(read_secret(path))
            if len(secret) == _KEY_BYTES:
                return cls(secret)
        raise StoreError(f"The key {path} is not 64 hex digits. Put your copy back.")

    def derive(self, purpose: str) -> bytes:
        """Return the 256-bit key for one purpose."""
        return hmac.digest(self._secret, f"ebbing {purpose}".encode(), "sha256")

    def sealer(self, purpose: str) -> "Sealer":
        """Return what seals many things for one purpose."""
        return Sealer(self.derive(purpose))

    def seal(self, purpose: str, plain: bytes) -> bytes:
        """Seal one thing."""
        return self.sealer(purpose).seal(plain)

    def unseal(self, purpose: str, sealed: bytes) -> bytes | None:
        """Open one thing."""
        return self.sealer(purpose).unseal(sealed)


class Sealer:
    """AES-256-GCM: a format byte, the nonce, then ciphertext and tag."""

    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(key)

    def seal(self, plain: bytes, place: bytes = b"") -> bytes:
        """Encrypt, so that it opens only for the same `place`."""
        nonce = os.urandom(_NONCE_BYTES)
        return _FORMAT + nonce + self._cipher.encrypt(nonce, plain, _FORMAT + place)

    def unseal(self, sealed: bytes, place: bytes = b"") -> bytes | None:
        """Decrypt, or return None if the bytes were damaged or sealed with another key."""
        nonce, body = sealed[1 : 1 + _NONCE_BYTES], sealed[1 + _NONCE_BYTES :]
        try:
            return self._cipher.decrypt(nonce, body, sealed[:1] + place)
        except (InvalidTag, ValueError):
            return None
