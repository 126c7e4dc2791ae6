"""`memory.sync`."""

import os
from collections.abc import Callable
from pathlib import Path

from ebbing.api import arguments as check
from ebbing.api.operation import Operations
from ebbing.core.errors import InputError
from ebbing.core.syncing import Synced, SyncFolder
from ebbing.sync import folders, joining, rounds
from ebbing.sync.folders import Folder

Place = str | os.PathLike[str]


def _whole_path(folder: Place) -> Path:
    """Return the one spelling of a folder's path."""
    if (
        not isinstance(folder, str | os.PathLike)
        or not (given := os.fspath(folder))
        or "\0" in given
    ):
        raise InputError("`folder` is not a usable path. Name a folder.")
    return Path(os.path.realpath(os.path.expanduser(given)))


class Sync(Operations):
    """One memory on several machines, through a folder. It names files, so no server offers it."""

    def add(self, folder: Place, *, key: str | None = None, name: str | None = None) -> SyncFolder:
        """Start using a folder. A Memory with a project shares only that one, with a team.

        Args:
            folder: One that Syncthing, Dropbox, a network share or git carries.
            key: To join a folder that another device has started.
            name: What the others see. By default, the login name in a team, else the machine's.
        """
        key = None if key is None else check.text(key, "key")
        name = None if name is None else check.line(name, "name")
        return self._described(joining.add(self._context(), _whole_path(folder), key, name))

    def run(
        self, folder: Place | None = None, *, progress: Callable[[int, int], None] | None = None
    ) -> list[Synced]:
        """Sync every folder now. One that is named is read whole, which finds any damage."""
        context = self._context()
        only = None if folder is None else joining.known(context, _whole_path(folder))
        return rounds.run(context, only, progress)

    def folders(self) -> list[SyncFolder]:
        """Return the folders in use."""
        with self._context().read() as (connection, _):
            found = folders.every(connection)
        return [self._described(each) for each in found if each.user == self._caller.user]

    def key(self, folder: Place) -> str:
        """Return the key with which another device joins a folder."""
        return joining.known(self._context(), _whole_path(folder)).key

    def leave(self, folder: Place) -> SyncFolder:
        """Stop using a folder. Nothing is deleted, here or there."""
        found = joining.known(self._context(), _whole_path(folder))
        joining.leave(self._context(), found)
        return self._described(found)

    def _described(self, folder: Folder) -> SyncFolder:
        with self._context().read() as (_, projects):
            project = projects.name(folder.project)
        return SyncFolder(folder=folder.path, project=project, name=folder.name, key=folder.key)
