"""Putting a backup in the store's place, whatever state that is in."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

import tomlkit

from ebbing.core import clock
from ebbing.core.errors import InputError
from ebbing.core.files import write_atomically
from ebbing.core.home import Home
from ebbing.core.keys.keyfile import KeyFile
from ebbing.core.keys.recovery import Recovery
from ebbing.core.sealing import Key
from ebbing.core.swapping import swap
from ebbing.history.backups.archive import Manifest, Member, portable
from ebbing.history.backups.opening import Opened, usable_key
from ebbing.history.backups.withholding import Carried, carry_over
from ebbing.store.database import Database, column, renew_epoch, value
from ebbing.store.formats import check_writable, lay_out
from ebbing.store.salvage.pages import Pages
from ebbing.store.salvage.wreck import Wreck


@dataclass(frozen=True, slots=True)
class Restored:
    """What is in the store now, and where the one before it is."""

    file: Path
    made: datetime
    records: int
    still_forgotten: int
    kept_in: Path | None
    withheld_is_known: bool  # whether all that was forgotten, paused or revoked since was read
    sync_folders: list[str]
    has_new_key: bool


def restore(home: Home, source: Opened, *, with_forgotten: bool = False) -> Restored:
    """Swap the store for a backup's. A home that has no usable key gets a new one."""
    with swap(home, kept_in := place_to_keep(home)) as staging:
        had_store, own = home.store.exists(), usable_key(home)
        lost = source.regained
        key = own or Key.new([*filter(None, (lost, source.secret)), *(lost.former if lost else ())])
        with unpacked(source, staging) as databases:
            if Member.STORE not in databases:
                raise InputError(f"{source.path} holds no store. Use another backup.")
            path = staging / home.store.name
            databases[Member.STORE].copy_to(path, key.derive("store"))
            with closing(Database(path, key.derive("store"))) as store:
                carried = _adapt(home, store, lost or own or source.secret, with_forgotten)
                with store.read() as connection:
                    records = value(connection, "SELECT count(*) FROM records")
                    folders = column(connection, "SELECT path FROM folders ORDER BY path")
            if Member.USAGE in databases and not (own and carried.is_same and home.usage.exists()):
                databases[Member.USAGE].copy_to(staging / home.usage.name, key.derive("usage"))
        _stage_the_rest(home, staging, source.manifest, key, is_new=own is None)
    return Restored(
        file=source.path,
        made=source.manifest.made,
        records=records,
        still_forgotten=carried.forgotten,
        kept_in=kept_in if had_store else None,
        withheld_is_known=carried.is_whole,
        sync_folders=folders,
        has_new_key=own is None,
    )


def place_to_keep(home: Home) -> Path:
    """Return a new folder's path for what is about to be replaced."""
    name = f"{clock.now():%Y-%m-%d-%H%M%S}"
    places = (home.replaced / (f"{name}-{n}" if n > 1 else name) for n in count(1))
    return next(place for place in places if not place.exists())


@contextmanager
def unpacked(source: Opened, folder: Path) -> Iterator[dict[Member, Database]]:
    """Have a backup's databases open in a folder, for a while."""
    with ExitStack() as opened:
        opened.callback(_delete_unpacked, folder)
        databases = source.unpack(folder)
        yield {member: opened.enter_context(closing(each)) for member, each in databases.items()}


def _delete_unpacked(folder: Path) -> None:
    for path in folder.glob("unpacked-*"):
        path.unlink()


def _adapt(home: Home, store: Database, old_key: Key | None, with_forgotten: bool) -> Carried:
    lay_out(store.write)
    with store.write() as connection:
        check_writable(connection)
        renew_epoch(connection)
        if not (old_key and home.store.exists()):
            return Carried()
        with Pages.open(home.store, old_key.derive("store")) as pages:
            return carry_over(connection, Wreck(pages, connection), with_forgotten=with_forgotten)


def _stage_the_rest(
    home: Home, staging: Path, manifest: Manifest, key: Key, *, is_new: bool
) -> None:
    """The home's own settings and recovery key stay, if it has any."""
    own, files = Recovery.of(home), {}
    if is_new:
        files[home.key] = bytes(KeyFile.plain(key.secret))
        files[home.former_keys] = key.sealed_former_keys()
    if public := own.public if own else bytes.fromhex(manifest.recovery):
        files[home.recovery] = bytes(Recovery.to(public, key.secret))
    if (settings := portable(manifest.settings)) and not home.config.exists():
        files[home.config] = tomlkit.dumps(settings).encode()
    for path, content in files.items():
        write_atomically(staging / path.name, content)
