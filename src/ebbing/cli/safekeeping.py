"""Commands that make backups and restore them."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ebbing.cli.display import ago
from ebbing.cli.secrets import ask_secret, new_passphrase
from ebbing.cli.shell import Shell
from ebbing.cli.terminal import say, short_path, table
from ebbing.client import Daemon
from ebbing.core import settings
from ebbing.core.errors import InputError, SettingsError
from ebbing.core.home import Home
from ebbing.core.sealing import key_file
from ebbing.text.plurals import counted

if TYPE_CHECKING:
    from ebbing.history.backups.making import BackedUp
    from ebbing.history.backups.restoring import Restored


def backup(
    shell: Shell,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="By default, the next automatic one.")
    ] = None,
    passphrase: Annotated[
        bool, typer.Option("--passphrase", help="Seal it with one, not the key.")
    ] = False,
    drop_older: Annotated[
        bool,
        typer.Option("--drop-older", help="Then delete the automatic ones and replaced stores."),
    ] = False,
    list_: Annotated[bool, typer.Option("--list", help="Only list those.")] = False,
) -> None:
    """Write all memory to one sealed file, and check it. Safe while assistants are at work."""
    from ebbing.history.backups import making, rotation

    home, in_force = shell.home, _backup_settings(shell)
    if list_ or drop_older:
        rotation.check_mounted(home, in_force)
    older = rotation.older_copies(home, in_force)
    if list_:
        shell.answer({"files": older}, lambda _: _listed(older))
        return
    making.refuse_postgres(in_force, making.USE_PG_DUMP)
    if not home.store.exists():
        raise InputError(f"{home.path} has no store to back up. Name its home with --home.")
    if passphrase and not file:
        raise InputError("Automatic backups use the home's key. For a passphrase, name a FILE.")
    secret = new_passphrase() if passphrase else None
    shell.client.reach_daemon()
    engine = shell.client.engine()
    if file:
        made = making.back_up(engine, Path(os.path.realpath(file.expanduser())), secret)
    else:
        made = rotation.back_up_in_turn(engine, in_force)
    dropped = [path for path in older if drop_older and path != made.file]
    rotation.delete(dropped)
    shell.answer(made, lambda _: _backed_up(shell, made, len(dropped)))


def keeps_copies(shell: Shell) -> bool:
    """Tell whether there may be automatic backups or replaced stores, without loading anything."""
    home, variables = shell.home, settings.environment_overrides()
    with suppress(SettingsError):
        if settings.load(home, variables, ["backup_folder"]).backup_folder:
            return True
    return any(home.backups.glob("*")) or any(home.replaced_folders())


def _backup_settings(shell: Shell) -> settings.Settings:
    """Those alone, so that a mistake in another stops no backup."""
    from ebbing.engine.opening import settings_of

    return settings_of(
        shell.home,
        settings.environment_overrides(),
        "backup_folder",
        "backups_kept",
        "mirror_folder",
    )


def _listed(paths: list[Path]) -> None:
    if not paths:
        say("There are no automatic backups yet. `ebbing backup` makes one.")
        return
    times = (datetime.fromtimestamp(path.stat().st_mtime).astimezone() for path in paths)
    rows = zip(times, paths, strict=True)
    table([(ago(at), short_path(path), (_contents(path), "dim")) for at, path in rows])


def _contents(path: Path) -> str:
    """A repair's folder may hold no store."""
    if not path.is_dir():
        return ""
    if Home(path).store.exists():
        return "a replaced store"
    return "only " + (", ".join(sorted(each.name for each in path.iterdir())) or "an empty folder")


def _backed_up(shell: Shell, made: "BackedUp", dropped: int) -> None:
    what = f"{counted(made.records, 'record')} to {short_path(made.file)}"
    say(f"Backed up {what} ({made.bytes / 1e6:.1f} MB), and read it back.")
    if dropped:
        say(f"Deleted {dropped} older {'copy' if dropped == 1 else 'copies'}.")
    if ways := [way for way in made.opens_with if way != "key"]:
        say((f"On another machine it opens with your {' or '.join(ways)}.", "dim"))
    elif key_file(shell.home).keeping == "keychain":
        cure = "Run `ebbing key recovery` and back up again, or use --passphrase."
        say((f"It opens only with this machine's keychain. {cure}", "yellow"))
    else:
        cure = "Keep a copy of that apart, or run `ebbing key recovery` and back up again."
        say((f"It opens only with the key in {short_path(shell.home.key)}. {cure}", "yellow"))


def restore(
    shell: Shell,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="By default, the last automatic backup.")
    ] = None,
    with_forgotten: Annotated[
        bool, typer.Option("--with-forgotten", help="Also bring back what was forgotten since.")
    ] = False,
) -> None:
    """Put a backup in the store's place. What it replaces is kept."""
    from ebbing.history.backups import making, opening, restoring, rotation

    home, in_force = shell.home, _backup_settings(shell)
    making.refuse_postgres(in_force, "restore it with pg_restore")
    if not file:
        rotation.check_mounted(home, in_force)
    paths = (
        [Path(os.path.realpath(file.expanduser()))] if file else rotation.automatic(home, in_force)
    )
    if not paths:
        raise InputError("This home has no automatic backup. Name a backup's file.")
    source = opening.open_backup(home, paths[-1], lambda wanted: ask_secret(f"Its {wanted}"))
    if home.store.exists():
        what = f"{counted(source.manifest.records, 'record')}, made {ago(source.manifest.made)}"
        shell.confirm(f"Go back to this backup ({what}), and set all that is newer aside?")
    with Daemon(home).stopped():
        restored = restoring.restore(home, source, with_forgotten=with_forgotten)
    shell.answer(restored, lambda _: _restored(restored, in_force))


def _restored(restored: "Restored", in_force: settings.Settings) -> None:
    say(f"Restored {counted(restored.records, 'record')}, backed up {ago(restored.made)}.")
    if restored.still_forgotten:
        gone = counted(restored.still_forgotten, "record")
        say(f"Left out {gone} that you forgot since. --with-forgotten restores those too.")
    if not restored.withheld_is_known:
        say(("If you forgot something after this backup was made, forget it again.", "yellow"))
        say(("Pauses, tokens and sync folders may be as they were then, or missing.", "yellow"))
    for folder in restored.sync_folders:
        effect = "which will send to it, and bring in what happened since"
        say((f"It syncs through {short_path(folder)}, {effect}.", "yellow"))
    if in_force.mirror_folder:
        say((f"Patterns and skills will follow the files in {in_force.mirror_folder}.", "yellow"))
    if restored.has_new_key:
        say(("This home has a new key, in a plain file. `ebbing key keep` puts it away.", "dim"))
    if restored.kept_in:
        way_back = " To go back, restore that folder." * restored.withheld_is_known
        say((f"The store it replaced is in {short_path(restored.kept_in)}.{way_back}", "dim"))
        say(("`ebbing import` brings back the later turns that transcripts still hold.", "dim"))
    else:
        say(("Run `ebbing setup` to wire this machine's assistants.", "dim"))


COMMANDS = (backup, restore)
