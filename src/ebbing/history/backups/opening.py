"""Opening a backup, or a store that was set aside, with whichever secret fits."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ebbing.core.errors import InputError, LockedError, StoreError
from ebbing.core.home import Home
from ebbing.core.keys import ciphers, recovery
from ebbing.core.keys.keyfile import hex_key, public_key_of
from ebbing.core.sealing import Key
from ebbing.core.version import VERSION
from ebbing.history.backups.archive import Header, Manifest, Member, Reader, is_backup
from ebbing.store.database import Database, value

Ask = Callable[[str], str]  # given what is wanted, such as "passphrase"


@dataclass(frozen=True, slots=True)
class Opened:
    """A source to restore from, which has been checked."""

    path: Path
    manifest: Manifest
    key: Key  # of this one alone
    secret: Key | None = None  # what that comes from, which may once have been a home's key
    is_bare: bool = False  # a store's own file
    regained: Key | None = None  # the home's own, if a recovery key was given that leads to it

    def unpack(self, folder: Path) -> dict[Member, Database]:
        """Put copies of its databases in a folder, and open them."""
        paths = {each: folder / f"unpacked-{each:d}" for each in (Member.STORE, Member.USAGE)}
        key = self.key
        if self.is_bare:
            with closing(Database(self.path, key.derive("store"))) as bare:
                bare.copy_to(paths[Member.STORE], key.derive("store"))
        else:
            with Reader.open(self.path) as reader, ExitStack() as files:
                targets = {each: files.enter_context(paths[each].open("wb")) for each in paths}
                reader.unpack(key, targets)
        return {
            member: Database(path, key.derive(member.name.lower()), durable=False)
            for member, path in paths.items()
            if path.exists() and path.stat().st_size
        }


def usable_key(home: Home) -> Key | None:
    """Return the home's key, or None if it is missing or garbled."""
    try:
        return Key.of(home) if home.key.exists() or home.staged.exists() else None
    except LockedError as error:
        raise LockedError(f"{error} Or restore into another folder, with --home.") from None
    except StoreError:
        return None


def open_backup(home: Home, path: Path, ask: Ask | None = None) -> Opened:
    """Check a whole file. `ask` is called if no key that the home has, or once had, opens it."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is not a file. Save the backup to one, and name that.")
    own = usable_key(home)
    keys = [own, *own.former] if own else []
    if (bare := path / home.store.name if path.is_dir() else path).suffix == ".db":
        if home.holds(bare) and bare.name in (home.store.name, home.usage.name):
            raise InputError(f"{path} is the store itself. Name a backup.")
        if opened := _open_bare(bare, keys):
            return opened
        if path.is_dir():
            return _open_replaced(Home(path), ask)
    with Reader.open(path) as reader:
        header = reader.header
        if secret := next((key for key in keys if _is_named(header, key.secret)), None):
            return Opened(path, reader.unpack(key := header.key(secret), {}), key, secret)
        given = ask(_wanted(header)) if ask else ""
        key, secret = _keys_from(given, header, path)
        return Opened(path, reader.unpack(key, {}), key, secret, regained=_regained(home, given))


def verify(home: Home, path: Path) -> None:
    """Raise an error unless the file is a whole backup that this home's key opens."""
    open_backup(home, path)


def _is_named(header: Header, secret: bytes) -> bool:
    return public_key_of(secret).hex() == header.public


def _wanted(header: Header) -> str:
    ways = ["passphrase"] * bool(header.passphrase) + ["recovery key"] * bool(header.recovery)
    return " or ".join(ways) or "key (the 64 hex digits in its home's ebbing.key)"


def _keys_from(given: str, header: Header, path: Path) -> tuple[Key, Key | None]:
    wanted = _wanted(header)
    if not given:
        raise InputError(f"{path} does not open with this home's key. Give its {wanted}.")
    private = recovery.private_key(given)
    if own := private and ciphers.unseal_as(private, bytes.fromhex(header.recovery)):
        return Key(own), None
    for secret in (
        hex_key(given.strip()),
        ciphers.unseal_with_passphrase(given, bytes.fromhex(header.passphrase)),
    ):
        if secret and _is_named(header, secret):
            return header.key(Key(secret)), Key(secret)
    raise InputError(f"That does not open {path}. Give its {wanted}.")


def _regained(home: Home, given: str) -> Key | None:
    way_back, private = recovery.Recovery.of(home), recovery.private_key(given)
    secret = way_back and private and ciphers.unseal_as(private, way_back.sealed)
    return Key.with_former(secret, home) if secret else None


def _open_replaced(folder: Home, ask: Ask | None) -> Opened:
    """A store that was set aside when its key was lost has its way back beside it."""
    if not folder.store.exists():
        raise InputError(f"{folder.path} holds no store. Name a backup's file.")
    key = _regained(folder, ask("recovery key")) if ask and folder.recovery.exists() else None
    if opened := key and _open_bare(folder.store, [key]):
        return opened
    cure = "Give its recovery key, or name" if folder.recovery.exists() and not key else "Name"
    raise InputError(f"The store in {folder.path} is damaged, or has another key. {cure} a backup.")


def _open_bare(path: Path, keys: list[Key]) -> Opened | None:
    for key in keys if path.is_file() and path.stat().st_size and not is_backup(path) else ():
        with (
            suppress(StoreError),
            closing(Database(path, key.derive("store"))) as database,
            database.read() as connection,
        ):
            made = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
            records = value(connection, "SELECT count(*) FROM records")
            manifest = Manifest(made=made, version=VERSION, records=records)
            return Opened(path, manifest, key, key, is_bare=True)
    return None
