"""The home's key, and authenticated encryption for what lies outside the databases."""

import hmac
import os
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ebbing.core.errors import StoreError
from ebbing.core.files import write_atomically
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
        with suppress(ValueError):
            secret = bytes.fromhex(home.key.read_text("utf-8-sig"))
            if len(secret) == _KEY_BYTES:
                return cls(secret)
        raise StoreError(f"The key {home.key} is not 64 hex digits. Put your copy back.")

    def derive(self, purpose: str) -> bytes:
        """Return the 256-bit key for one purpose."""
        return hmac.digest(self._secret, f"ebbing {purpose}".encode(), "sha256")

    def seal(self, purpose: str, plain: bytes) -> bytes:
        """Encrypt with AES-256-GCM: a format byte, the nonce, then ciphertext and tag."""
        nonce = os.urandom(_NONCE_BYTES)
        return _FORMAT + nonce + AESGCM(self.derive(purpose)).encrypt(nonce, plain, _FORMAT)

    def unseal(self, purpose: str, sealed: bytes) -> bytes | None:
        """Decrypt, or return None if the bytes were damaged or sealed with another key."""
        nonce, body = sealed[1 : 1 + _NONCE_BYTES], sealed[1 + _NONCE_BYTES :]
        try:
            return AESGCM(self.derive(purpose)).decrypt(nonce, body, sealed[:1])
        except (InvalidTag, ValueError):
            return None
