"""Changing a home's key, where it is kept, and the way back to it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ebbing.admin.wiring import reseal_receipts
from ebbing.client import Daemon
from ebbing.core import problems, settings
from ebbing.core.errors import DaemonError, InputError, LockedError, StoreError
from ebbing.core.files import write_atomically
from ebbing.core.home import Home
from ebbing.core.keys import ciphers, recovery
from ebbing.core.keys.keyfile import Keeping, KeyFile, public_key_of
from ebbing.core.keys.recovery import Recovery
from ebbing.core.sealing import Key, key_file
from ebbing.core.swapping import in_use, renew_stamp, swap
from ebbing.engine import opening
from ebbing.history.backups.making import refuse_postgres
from ebbing.history.backups.restoring import place_to_keep
from ebbing.store.database import Database
from ebbing.store.formats import delete_migration_backups


@dataclass(frozen=True, slots=True)
class KeyStatus:
    """Where a home's key is, and what guards against its loss."""

    file: Path
    kept: Keeping
    locked: bool
    has_recovery_key: bool


def status(home: Home) -> KeyStatus:
    """Say how the key is kept."""
    try:
        Key.of(home)
        is_locked = False
    except LockedError:
        is_locked = True
    return KeyStatus(home.key, key_file(home).keeping, is_locked, Recovery.of(home) is not None)


def check_has_key(home: Home) -> None:
    """Refuse a folder that is no home yet, as its name is probably mistyped."""
    if not any(path.exists() for path in (home.key, home.store, home.recovery, home.staged)):
        raise InputError(f"{home.path} has no key yet. Check --home, or run `ebbing setup`.")


def rotate(home: Home, passphrase: str = "") -> None:
    """Seal the databases with a new key, which is kept as the old one was."""
    refuse_postgres(_store_settings(home), "its key can't be changed here")
    _change(home, _unlock_here(home, passphrase), passphrase, rotates=True)


def keep(home: Home, keeping: Keeping, passphrase: str = "") -> bool:
    """Keep the key in a file, in the keychain or behind a passphrase. Returns whether it is new.

    One that is put away is new, or earlier copies and passphrases would still open the store.
    """
    in_force = _store_settings(home)
    named = in_force.store_key_file
    if keeping != "file" and named and Path(named).expanduser().resolve() == home.key.resolve():
        raise InputError(f"`store_key_file` names {home.key}. Name a copy of it there first.")
    rotates = keeping != "file" and not in_force.store
    _change(home, keeping, passphrase, rotates=rotates)
    return rotates


def _change(home: Home, keeping: Keeping, passphrase: str, *, rotates: bool) -> None:
    Key.of(home)  # while the daemon can still give it
    with Daemon(home).stopped():
        with swap(home) as staging:
            before, key = key_file(home), Key.of(home)
            key = _stage_new_key(home, staging, key) if rotates else key
            after = KeyFile.keep(home, key.secret, keeping, passphrase)
            write_atomically(staging / home.key.name, bytes(after))
        home.locked.unlink(missing_ok=True)
        if after != before:
            before.let_go(home)
        if rotates:
            delete_migration_backups(home.path)
            reseal_receipts(home)
    if keeping == "passphrase":
        _hand_to_the_daemon(home)


def _stage_new_key(home: Home, staging: Path, old: Key) -> Key:
    new = Key.new([old, *old.former])
    _reseal(home.store, staging, old, new, "store")
    _reseal(home.usage, staging, old, new, "usage")
    write_atomically(staging / home.former_keys.name, new.sealed_former_keys())
    if way_back := Recovery.of(home):
        _write_recovery(staging / home.recovery.name, way_back.public, new)
    return new


def unlock(home: Home, passphrase: str = "") -> None:
    """Give the key to the daemon, which has it for every other program until it stops."""
    _unlock_here(home, passphrase)
    _hand_to_the_daemon(home)


def _unlock_here(home: Home, passphrase: str) -> Keeping:
    """Let this process have the key. Returns how that is kept."""
    if (kept := key_file(home)).keeping == "passphrase":
        kept.unlock(passphrase)
    home.locked.unlink(missing_ok=True)
    return kept.keeping


def lock(home: Home) -> None:
    """Take the key from the daemon, and from every program that has the home open."""
    if key_file(home).keeping != "passphrase":
        raise InputError("Only a passphrase locks. Set one with `ebbing key keep passphrase`.")
    home.create()
    home.locked.touch(0o600)
    renew_stamp(home)
    Daemon(home).stop()


@contextmanager
def new_recovery_key(home: Home) -> Iterator[str]:
    """Yield a recovery key to show. Only then does it take the place of the one before."""
    Key.of(home)
    yield (text := recovery.new_recovery_key())
    with in_use(home):  # so that the key is not rotated meanwhile
        public = ciphers.public_key(recovery.private_key(text) or b"")
        _write_recovery(home.recovery, public, Key.of(home))


def check_recoverable(home: Home) -> Recovery:
    """Return the way back to the key, if there is one."""
    if way_back := Recovery.of(home):
        return way_back
    raise InputError(
        f"{home.recovery} is missing or damaged, so no recovery key opens this home. Put back your "
        "copy of the key, or run `ebbing restore FILE --home NEW`."
    )


def recover(home: Home, recovery_key: str) -> None:
    """Write the key file again. One that holds another key is kept in `replaced`."""
    way_back = check_recoverable(home)
    if not recovery_key.strip():
        raise InputError("No recovery key was given. Type it, or pipe it in.")
    if (private := recovery.private_key(recovery_key)) is None:
        raise InputError("That recovery key has a typo, or is cut short. Check it, and try again.")
    if (secret := ciphers.unseal_as(private, way_back.sealed)) is None:
        raise InputError("That recovery key is another home's, or was replaced. Give the latest.")
    is_other = True
    with suppress(StoreError, FileNotFoundError):
        is_other = KeyFile.read(home.key).public != public_key_of(secret)
    kept_in = place_to_keep(home) if is_other else None
    with Daemon(home).stopped(), swap(home, kept_in) as staging:
        write_atomically(staging / home.key.name, bytes(KeyFile.plain(secret)))
    home.locked.unlink(missing_ok=True)
    problems.clear(home, "daemon")


def _reseal(path: Path, staging: Path, old: Key, new: Key, purpose: str) -> None:
    if path.exists():
        with closing(Database(path, old.derive(purpose))) as database:
            database.copy_to(staging / path.name, new.derive(purpose))


def _write_recovery(path: Path, public: bytes, key: Key) -> None:
    write_atomically(path, bytes(Recovery.to(public, key.secret)))


def _store_settings(home: Home) -> settings.Settings:
    return opening.settings_of(home, settings.environment_overrides())


def _hand_to_the_daemon(home: Home) -> None:
    if Daemon(home).start() is None:
        raise DaemonError(
            "The daemon did not start, and so can't hold the key. Run `ebbing doctor`."
        )
