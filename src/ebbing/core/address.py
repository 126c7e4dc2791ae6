"""Where a home's daemon listens."""

import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ebbing.core.files import write_atomically
from ebbing.core.home import Home
from ebbing.core.version import VERSION

_LONGEST_SOCKET_PATH = 100  # bytes; the limit is 104 on macOS and 108 on Linux
_SOCKET, _SHORT_FOLDER = "daemon.sock", "ebbing-socket-"


@dataclass(frozen=True, slots=True)
class Address:
    """What a daemon published when it started. It may have died since."""

    path: Path
    version: str

    @classmethod
    def of(cls, home: Home) -> "Address | None":
        """Read the home's address file."""
        try:
            path, version, owner = os.fsdecode(home.address.read_bytes()).split("\n", 2)
        except (OSError, ValueError):
            return None
        # A copy of a home carries the address of the original's daemon.
        return cls(Path(path), version) if owner == str(home.path) else None

    def connect(self, timeout: float | None) -> socket.socket:
        """Connect, or raise OSError."""
        if self.path.stat().st_uid != os.getuid():
            raise PermissionError("the socket is another user's")
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(timeout)
            connection.connect(str(self.path))
        except OSError:
            connection.close()
            raise
        return connection


def is_listening(home: Home) -> bool:
    """Tell whether something accepts connections at the home's address."""
    address = Address.of(home)
    with suppress(OSError):
        if address:
            address.connect(1).close()
            return True
    return False


@contextmanager
def listen(home: Home) -> Iterator[socket.socket]:
    """Bind a private socket and publish its address. Hold the daemon's lock first."""
    if stale := Address.of(home):  # of a daemon that was killed
        _remove_socket(stale.path)
    path = home.run / _SOCKET
    if len(os.fsencode(path)) > _LONGEST_SOCKET_PATH or "\n" in str(path):
        path = Path(tempfile.mkdtemp(prefix=_SHORT_FOLDER, dir="/tmp"), _SOCKET)
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        path.chmod(0o600)
        listener.listen(128)
        write_atomically(
            home.address, os.fsencode(f"{path}\n{VERSION}\n{home.path}"), durable=False
        )
        own = home.address.stat()
        try:
            yield listener
        finally:
            # A home that was deleted and made anew may have a new daemon by now.
            is_ours = home.address.exists() and os.path.samestat(home.address.stat(), own)
            if is_ours or path.parent != home.run:
                _remove_socket(path)
            if is_ours:
                home.address.unlink()


def _remove_socket(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
        if path.parent.name.startswith(_SHORT_FOLDER):
            path.parent.rmdir()
