"""Writing files so that a crash leaves the old content or the new, never a mix."""

import os
import stat
import tempfile
from pathlib import Path


def private_folder(path: Path) -> Path:
    """Make a folder that only its owner can enter, if it is missing."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Replace a file, keeping its mode and any link to it. A new file is private."""
    target = path.resolve()
    descriptor, scratch = tempfile.mkstemp(dir=target.parent, prefix=".ebbing-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            if durable:
                os.fsync(descriptor)
        if target.exists():
            Path(scratch).chmod(stat.S_IMODE(target.stat().st_mode))
        Path(scratch).replace(target)
    except OSError as error:
        Path(scratch).unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error
    if durable:
        _sync_folder(target.parent)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def decode(content: bytes) -> tuple[str, str]:
    """Return a text file's content, and the codec that writes it back byte for byte.

    A byte order mark stays in the text, as U+FEFF.
    """
    codec = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(content[:2], "utf-8")
    return content.decode(codec), codec
