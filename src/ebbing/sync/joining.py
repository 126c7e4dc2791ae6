"""Starting a folder, joining one, and leaving it."""

import getpass
import os
import socket
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from ebbing.core import clock, problems
from ebbing.core.errors import InputError, NotFoundError, from_os_error
from ebbing.core.ids import derived_id, random_id
from ebbing.engine.context import Context
from ebbing.engine.identity import enter_project
from ebbing.store.database import value
from ebbing.store.projects import Projects, add_aliases
from ebbing.store.replication.folder import OTHER_KEY, FolderJournal
from ebbing.sync import folders
from ebbing.sync.folders import Folder
from ebbing.sync.items import GREETING, Greeting
from ebbing.sync.keys import FolderKey
from ebbing.text.scrub import well_formed

_WHERE_FROM = "`ebbing sync FOLDER --show-key` prints it on a device that has joined."


def find(context: Context, path: Path) -> Folder | None:
    """Return the user's folder at this path, if it is in use."""
    with context.read() as (connection, _):
        found = [each for each in folders.every(connection) if each.path == str(path)]
    if found and found[0].user != context.caller.user:
        raise InputError(f"Another user of this home syncs through {path}. Use another home.")
    return found[0] if found else None


def known(context: Context, path: Path) -> Folder:
    """Like `find`, for one that must be."""
    if folder := find(context, path):
        return folder
    raise NotFoundError(f"This memory does not sync through {path}. `ebbing status` lists folders.")


def add(context: Context, path: Path, key: str | None, name: str | None) -> Folder:
    """Start a folder or, with its key, join it. A caller that names a project shares only that."""
    given = FolderKey.read(key) if key is not None else None
    if folder := find(context, path):
        _check_same(context, folder, given, name)
        if context.caller.project and folder.since != -clock.NEVER:
            with context.database.write() as connection:
                folders.share_all(connection, folder)
        return known(context, path)
    if str(path) != well_formed(str(path)) or context.engine.home.path in (path, *path.parents):
        raise InputError(f"{well_formed(str(path))} can't be a sync folder. Choose another.")
    try:
        own, project = _join(context, path, given) if given else _start(context, path)
    except OSError as error:
        raise from_os_error(error) from error
    user = context.caller.user
    device = derived_id("device", context.engine.store.identity, user, own.text)[:12]
    name = name or (getpass.getuser() if project else socket.gethostname())
    # Who names no project agrees to share nothing older, as may yet come from their other devices.
    since = -clock.NEVER if context.caller.project else clock.to_micros(clock.now())
    folder = Folder(random_id(), user, str(path), own.text, device, name, project, since)
    with context.database.write() as connection:
        members = Projects.load(connection, user).members(project) if project else []
        for other in folders.every(connection):
            if other.key == folder.key or (other.user == user and other.project in members):
                raise InputError(f"That goes through {other.path} already. Leave that first.")
        folders.add(connection, folder)
    return folder


def leave(context: Context, folder: Folder) -> None:
    """Stop using a folder. Its files and this store's records stay as they are."""
    with (
        context.engine.store.exclusive("sync", folder.user),
        context.database.write() as connection,
    ):
        folders.remove(connection, folder)
    problems.clear(context.engine.home, "sync")


def _check_same(context: Context, folder: Folder, key: FolderKey | None, name: str | None) -> None:
    wanted = context.caller.project
    with context.read() as (_, projects):
        is_other = wanted and folder.project not in projects.members_named([wanted])
    if is_other or (key and key.text != folder.key) or name not in (None, folder.name):
        raise InputError(
            f"This memory syncs through {folder.path} already, with another key, project or name. "
            "Leave those out, or first run `ebbing sync FOLDER --leave`."
        )


def _start(context: Context, path: Path) -> tuple[FolderKey, str | None]:
    with context.read() as (_, projects):
        project = projects.named(name) if (name := context.caller.project) else None
    if path.is_file() or not path.parent.is_dir():
        raise InputError(f"No folder can be made at {path}. Check the path.")
    path.mkdir(exist_ok=True)
    key = FolderKey.new(is_teams=project is not None)
    if FolderJournal(path, key.sealing, "").count():
        raise InputError(f"{path} is in use. To join, give its key with --key. {_WHERE_FROM}")
    return key, project


def _join(context: Context, path: Path, key: FolderKey) -> tuple[FolderKey, str | None]:
    greeting = _greeting(path, key)
    if not key.is_teams:
        if context.caller.project:
            raise InputError(
                "That key is for one person's devices, and syncs everything. Name no project, or "
                "ask for a team's key."
            )
        return key, None
    name = context.caller.project or _project_for(context, greeting)
    project = enter_project(context.calling_as(project=name))
    assert project is not None
    with context.change("project") as change:  # so that a clone of the repository finds it
        taken = Projects.load(change.connection, context.caller.user).aliases
        remotes = (("remote", remote) for remote in greeting.remotes)
        add_aliases(change, project, [alias for alias in remotes if alias not in taken])
    return key, project


def _greeting(path: Path, key: FolderKey) -> Greeting:
    faults = set()
    for page in FolderJournal(path, key.sealing, "").read({}) if os.path.isdir(path) else ():
        faults.add(page.fault)
        for name, body in page.entries:
            if body and name.startswith(GREETING):
                with suppress(ValidationError):
                    return Greeting.model_validate_json(body)
    if OTHER_KEY in faults and None not in faults:
        raise InputError(f"That is not the key of {path}. {_WHERE_FROM}")
    raise InputError(
        f"No whole sync file has arrived in {path} yet. Check the path, or wait for the copying."
    )


def _project_for(context: Context, greeting: Greeting) -> str:
    """What the user has stored is shared only if they name it."""
    with context.read() as (connection, projects):
        aliases = [
            *(("remote", each) for each in greeting.remotes),
            ("name", greeting.project or ""),
        ]
        own = next((projects.aliases[each] for each in aliases if each in projects.aliases), None)
        query = "SELECT 1 FROM placed_records WHERE scope = ? AND author IS NULL LIMIT 1"
        is_used = own and any(value(connection, query, each) for each in projects.members(own))
    name = projects.name(own) or greeting.project or "shared"
    if is_used:
        raise InputError(
            f"You have memories of your own in the project {name}. To share them too, add "
            f"`--project {name}`; to keep them private, name another project there."
        )
    return name
