"""Opening the fields that iai-memory seals."""

import base64
import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import zstandard
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

PREFIX, PASSPHRASE = "iai:enc:v1:", "IAI_MCP_CRYPTO_PASSPHRASE"
KEY_FILES = (".crypto.key", ".crypto.key.pre-rotate")
_COMPRESSED = b"\x01\x28\xb5\x2f\xfd"
_KEY_BYTES, _NONCE_BYTES, _ROUNDS = 32, 12, 600_000


class Keys:
    """Every key that a store in one of these folders may have used."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.folders = list(dict.fromkeys(folders))
        self.refused = 0  # how many fields none of them opened

    @cached_property
    def ciphers(self) -> list[AESGCM]:
        """Those of the key files, then that of the passphrase."""
        keys: list[bytes] = []
        for path in (folder / name for folder in self.folders for name in KEY_FILES):
            with suppress(OSError):
                raw = path.read_bytes()
                keys += (raw[at : at + _KEY_BYTES] for at in range(0, len(raw), _KEY_BYTES))
        if passphrase := os.environ.get(PASSPHRASE):
            salt = hashlib.sha256(b"default").digest()[:16]
            keys.append(hashlib.pbkdf2_hmac("sha256", os.fsencode(passphrase), salt, _ROUNDS))
        return [AESGCM(key) for key in keys if len(key) == _KEY_BYTES]

    def open(self, value: str | None, owner: str) -> str | None:
        """Return a field's text, or None if no key opens it. It may not be sealed at all."""
        if not value or not value.startswith(PREFIX):
            return value or ""
        for cipher in self.ciphers:
            with suppress(InvalidTag, ValueError, zstandard.ZstdError):
                sealed = base64.b64decode(value.removeprefix(PREFIX))
                plain = cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], owner.encode())
                if plain.startswith(_COMPRESSED):
                    plain = zstandard.decompress(plain[1:])
                return plain.decode(errors="replace")
        self.refused += 1
        return None

    def failure(self) -> str:
        """Say why fields stayed sealed, and what to do."""
        cause = "its key does not open them" if self.ciphers else "its key is missing"
        return (
            f"{self.refused:,} of iai-memory's entries stayed sealed, as {cause}. Put the key that "
            f"sealed them at {self.folders[0] / KEY_FILES[0]} or set {PASSPHRASE}, "
            "and import again."
        )
