"""Making a backup while the store is in use."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ebbing.core import clock, settings
from ebbing.core.errors import InputError, SettingsError, StoreError, from_os_error
from ebbing.core.home import Home
from ebbing.core.ids import random_id
from ebbing.core.keys import ciphers
from ebbing.core.keys.keyfile import public_key_of
from ebbing.core.keys.recovery import Recovery
from ebbing.core.sealing import Key, key_file
from ebbing.core.swapping import in_use
from ebbing.core.system import file_lock, replace_file, sync_file, sync_folder
from ebbing.core.version import VERSION
from ebbing.engine.context import Engine
from ebbing.history.backups import archive
from ebbing.history.backups.archive import Header, Manifest, Member, Reader
from ebbing.store.database import Database, value
from ebbing.store.formats import check_present
from ebbing.store.salvage import damaged_pages

USE_PG_DUMP = "back it up with pg_dump, and keep its key apart"
SCRATCH = ".partial"  # in the name of whatever a backup that was killed leaves


@dataclass(frozen=True, slots=True)
class BackedUp:
    """A backup that was written and read back."""

    file: Path
    made: datetime
    records: int
    bytes: int
    opens_with: list[str]  # of "key", "passphrase" and "recovery key"


def refuse_postgres(in_force: settings.Settings, what: str) -> None:
    """Refuse what only a store in the home can do."""
    if in_force.store:
        raise InputError(
            f"The store is in PostgreSQL, so {what}. To be without it, run "
            "`ebbing store move embedded`."
        )


def back_up(engine: Engine, path: Path, passphrase: str | None = None) -> BackedUp:
    """Write every user's memory to one file. What was there stays until the new one is checked."""
    home = engine.home
    refuse_postgres(engine.settings, USE_PG_DUMP)
    _check_target(home, path)
    with in_use(home):
        secret = Key.new() if passphrase else engine.key
        header = _header(home, secret, passphrase)
    key = header.key(secret)
    with file_lock(home.run / "backup.lock"), _scratch(path) as (partial, copies):
        records = _copy_store(engine, copies[Member.STORE], key)
        if not engine.usage.copy_to(copies[Member.USAGE], key.derive("usage")):
            del copies[Member.USAGE]
        recovery = Recovery.of(home)
        manifest = Manifest(
            made=clock.now(),
            version=VERSION,
            records=records,
            settings=_settings_of(home),
            recovery=recovery.public.hex() if recovery else "",
        )
        partial.touch(0o600)
        with partial.open("wb") as file:
            archive.write(file, header, key, manifest, copies)
            file.flush()
            sync_file(file.fileno())
        with Reader.open(partial) as written:
            written.unpack(key, {})
        replace_file(partial, path)
        sync_folder(path.parent)
    ways = {"key": not passphrase, "passphrase": header.passphrase, "recovery key": header.recovery}
    opens_with = [way for way, works in ways.items() if works]
    return BackedUp(path, manifest.made, records, path.stat().st_size, opens_with)


def _check_target(home: Home, path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'ebbing.backup'}.")
    if path.name == "-" or not path.parent.is_dir():
        raise InputError(f"No file can be made at {path}. Name a file in a folder that exists.")
    # The store's own files are not even opened, which would drop SQLite's locks on them.
    is_ours = home.holds(path) and path.name.startswith((home.store.name, home.usage.name))
    is_other = path.exists() and not (
        path.is_file() and not is_ours and (not path.stat().st_size or archive.is_backup(path))
    )
    if is_ours or is_other:
        raise InputError(f"{path} is not a backup, and would be overwritten. Name another file.")


def _header(home: Home, secret: Key, passphrase: str | None) -> Header:
    """The backup opens by whatever gives the home's key, unless it has a passphrase of its own."""
    header = Header(salt=random_id(), public=public_key_of(secret.secret).hex())
    if passphrase:
        header.passphrase = ciphers.seal_with_passphrase(passphrase, secret.secret).hex()
        return header
    if (kept := key_file(home)).keeping == "passphrase":
        header.passphrase = kept.content.hex()
    if recovery := Recovery.of(home):
        header.recovery = ciphers.seal_to(recovery.public, header.key(secret).secret).hex()
    return header


@contextmanager
def _scratch(path: Path) -> Iterator[tuple[Path, dict[Member, Path]]]:
    """Beside the backup, as the home's disk may be the one that is full."""
    partial = path.with_name(f".{path.name}{SCRATCH}")
    copies = {each: Path(f"{partial}-{each:d}") for each in (Member.STORE, Member.USAGE)}
    made = [partial, *(Path(f"{c}{end}") for c in copies.values() for end in ("", "-wal", "-shm"))]
    try:
        partial.unlink(missing_ok=True)
        yield partial, copies
    except OSError as error:
        raise from_os_error(OSError(error.errno, error.strerror, str(path))) from error
    finally:
        for each in made:
            with suppress(OSError):
                each.unlink()


def _copy_store(engine: Engine, path: Path, key: Key) -> int:
    """A damaged store makes no backup, which would in time push the sound ones out."""
    engine.store.common.copy_to(path, key.derive("store"))
    with closing(Database(path, key.derive("store"))) as copy:
        if damaged_pages(copy):
            raise StoreError("The store is damaged, so no backup was made. Run `ebbing doctor`.")
        with copy.read() as connection:
            check_present(connection)
            return int(value(connection, "SELECT count(*) FROM records"))


def _settings_of(home: Home) -> dict[str, settings.Value]:
    try:
        return archive.portable(settings.read_config(home))
    except SettingsError:
        return {}
