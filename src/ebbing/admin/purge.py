"""Deleting a home."""

from contextlib import suppress

from ebbing.core.home import Home

# The key goes last: a purge that is cut short must not leave a store that nothing can open.
_OWN_FILES = (
    "spool/*.sealed",
    "spool/*.bad",
    "receipts/" + "[0-9a-f]" * 32,
    "run/problems/*",
    "run/daemon.*",
    "run/*.lock",
    "cache/*.db*",
    "cache/*.used",
    "run/address",
    "run/download-again-at",
    "ebbing*.db*",
    "usage.db*",
    "daemon.log*",
    "config.toml",
    "ebbing.key",
)


def purge(home: Home) -> bool:
    """Delete Ebbing's own files, and the folders that hold no others. False if it is no home."""
    if not (home.key.exists() or home.store.exists()):
        return False
    for pattern in _OWN_FILES:
        for path in home.path.glob(pattern):
            path.unlink()
    for folder in (
        home.spool,
        home.receipts,
        home.cache,
        home.run / "problems",
        home.run,
        home.path,
    ):
        with suppress(OSError):
            folder.rmdir()
    return True
