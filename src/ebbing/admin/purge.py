"""Deleting a home."""

import shutil
from contextlib import suppress

from ebbing.core.home import Home


def purge(home: Home) -> None:
    """Delete Ebbing's own files, and the folder if it holds no others."""
    for folder in (home.spool, home.receipts, home.run):
        if folder.is_dir():
            shutil.rmtree(folder)
    # The key goes last: a purge that is cut short must not leave a store that nothing can open.
    for pattern in ("ebbing*.db*", "usage.db*", "daemon.log*", "config.toml", "ebbing.key"):
        for path in home.path.glob(pattern):
            path.unlink()
    with suppress(OSError):
        home.path.rmdir()
