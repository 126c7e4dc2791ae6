"""The update itself: back up, install beside, try, switch, restart."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ebbing.admin.updating.origins import Origin
from ebbing.admin.updating.programs import UpdateError, run
from ebbing.admin.updating.staging import Stage, staged
from ebbing.core import settings
from ebbing.core.address import is_listening
from ebbing.core.home import Home
from ebbing.core.keys.keyfile import HANDED_OVER
from ebbing.core.sealing import Key, key_file
from ebbing.core.system import own_command, start_detached

_UNCHANGED = "The old version stays installed."


@dataclass(frozen=True, slots=True)
class Updated:
    """What an update did. There is no `backup` of a new home, or of a store in PostgreSQL."""

    version: str
    backup: Path | None
    restarted: bool


def update(home: Home, origin: Origin, tell: Callable[[str], None]) -> Updated:
    """Install what the source has now. Whenever this fails or dies, a working version is left."""
    with staged(origin.installation) as stage:
        tell("Backing up")
        backup, env = _back_up(home), _with_the_key(home)
        try:
            tell("Installing the new version beside this one")
            origin.prepare(stage)
            version = stage.installed().distribution.version
            tell("Trying it")
            _try_out(home, stage, env)
            stage.check_undisturbed()
            was_running = is_listening(home)
            # From here on, whatever this process imported would be the new version's.
            origin.switch(stage)
        except UpdateError as error:
            raise UpdateError(f"{error} {_UNCHANGED}") from None
        if was_running and not _restart(home, env):
            origin.switch_back(stage)
            raise UpdateError(_after_going_back(_restart(home, env), backup))
    return Updated(version, backup, was_running)


def _back_up(home: Home) -> Path | None:
    if not home.store.exists():
        return None
    from ebbing.engine.context import Engine
    from ebbing.history.backups import back_up_automatically

    with closing(Engine(home, downloads=False)) as engine:
        return back_up_automatically(engine, settings.current(home))


def _with_the_key(home: Home) -> dict[str, str]:
    """Return an environment for the new version. The daemon may be alone in knowing the key."""
    if not home.key.exists() or key_file(home).keeping == "file":
        return dict(os.environ)
    return os.environ | {HANDED_OVER: Key.of(home).secret.hex()}


def _try_out(home: Home, stage: Stage, env: dict[str, str]) -> None:
    _, *trial = own_command("ebbing.server.trial", str(home.path), str(stage.folder))
    try:
        run("The new version does not work", stage.python, *trial, env=env)
    except UpdateError as error:
        raise UpdateError(f"{error} Report that, or wait for a later one.") from None


def _restart(home: Home, env: dict[str, str]) -> bool:
    """By the version that is installed now, in a process that ends its work even if we can't."""
    restart = start_detached("ebbing", "daemon", "restart", "--home", str(home.path), env=env)
    return restart.wait() == 0


def _after_going_back(is_running: bool, backup: Path | None) -> str:
    failed = f"The new version's daemon did not start. {_UNCHANGED}"
    if is_running:
        return f"{failed} It is running again; `ebbing daemon logs` may say more."
    restore = f", or `ebbing restore {backup}` for the store as it was" if backup else ""
    return f"{failed} It does not start either. Run `ebbing doctor`{restore}."
