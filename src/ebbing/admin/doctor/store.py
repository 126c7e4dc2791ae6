"""Checks of the databases' files."""

import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from ebbing.admin.doctor import home as home_checks
from ebbing.admin.doctor import keeping
from ebbing.admin.doctor.exam import Exam, ago, opened, size
from ebbing.admin.doctor.findings import Found, NotCheckedError, Repair, check, fault, warning
from ebbing.admin.salvaging import salvage
from ebbing.client import Daemon
from ebbing.core import clock as time
from ebbing.core.errors import SettingsError, StoreError
from ebbing.core.home import Home
from ebbing.store import formats, witness
from ebbing.store.database import Connection, DamagedError, Database, column, rows, value
from ebbing.store.salvage import damaged_pages
from ebbing.store.salvage.pages import Pages
from ebbing.store.usage import Usage
from ebbing.text.plurals import counted

_REBUILD = "Run `ebbing doctor --fix` to save all that can still be read."
_MOST_LOG, _MOST_UNUSED = 64e6, 16e6  # bytes
_MOST_SKEW = time.DAY // 24
_LAYOUT = "SELECT name, sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*'"


def rebuilding(exam: Exam) -> Repair:
    """Return the repair of a store that is damaged."""
    if exam.settings.store:
        title = "Fetch this node's copy anew from PostgreSQL"
        return Repair(title, partial(_drop_cache, exam.home))
    return Repair("Rebuild the store from all that can be read", partial(_salvage, exam.home))


def _salvage(home: Home) -> str:
    saved = salvage(home)
    earlier = f", {saved.from_backup:,} of them from the latest backup" * bool(saved.from_backup)
    lines = [f"Saved {counted(saved.records, 'record')}{earlier}."]
    lines += ["Any that were on the damaged pages, and in no backup, are lost."] * saved.may_lack
    lines += ["What you forgot lately may come back: search for it."] * saved.may_revive
    return " ".join([*lines, keeping.kept_in(saved.kept_in)])


def _drop_cache(home: Home) -> str:
    with Daemon(home).stopped():
        return keeping.put_away(home, [home.cache])


@check(home_checks.key)
def store(exam: Exam) -> Found:
    """The store is there, and the key opens it."""
    home = exam.home
    try:
        is_embedded = not exam.settings.store
    except (SettingsError, OSError):
        raise NotCheckedError from None
    if is_embedded and not witness.has_store(home):
        witness.check_not_lost(home)
        raise NotCheckedError
    try:
        database = exam.database
    except DamagedError:
        # SQLite can't tell a wrong key from a damaged first page.
        if _opens_usage(exam) or (is_embedded and _opens_a_page(exam)):
            message = f"The store does not open, though the key is right. {_REBUILD}"
            yield fault(message, rebuilding(exam))
        else:
            yield fault(
                f"{home.key} is not the key of this store, or nothing is left of that. Put your "
                "copy of the key back, or run `ebbing key recover`; failing that, `ebbing restore`."
            )
        return
    with suppress(DamagedError), database.connection() as connection:
        formats.check_present(connection)


def _opens_usage(exam: Exam) -> bool:
    with suppress(NotCheckedError, StoreError):
        return exam.usage is not None
    return False


def _opens_a_page(exam: Exam) -> bool:
    """SQLite would not open the file, so this process has no lock on it to lose."""
    with Pages.open(exam.home.store, exam.key.derive("store")) as found:
        return any(map(found.read, range(1, found.count + 1)))


@check(store)
def postgres(exam: Exam) -> Found:
    """PostgreSQL answers, and takes the login and the key."""
    if exam.hosted:
        exam.hosted.users()
        yield "in PostgreSQL"


@check(postgres)
def pages(exam: Exam) -> Found:
    """Every page is as it was written."""
    if count := damaged_pages(exam.database):
        yield fault(f"The store has {counted(count, 'damaged page')}. {_REBUILD}", rebuilding(exam))


@check(pages)
def integrity(exam: Exam) -> Found:
    """SQLite finds its tables and indexes in agreement."""
    if not _is_sound(lambda: exam.database):
        yield fault(f"The store fails SQLite's integrity check. {_REBUILD}", rebuilding(exam))


def _is_sound(opening: Callable[[], Database]) -> bool:
    with suppress(DamagedError), opening().connection() as connection:
        return column(connection, "PRAGMA integrity_check(1)") == ["ok"]
    return False


@check(integrity)
def store_format(exam: Exam) -> Found:
    """This Ebbing may write to the store, and has migrated it."""
    with exam.read() as connection:
        exam.counts["format"] = found = value(connection, "PRAGMA user_version")
        if found:
            formats.check_writable(connection)
    if found < len(formats.MIGRATIONS):
        yield warning(
            f"The store is still of format {found}. Its next use migrates it, after a backup.",
            Repair("Back the store up and migrate it", partial(_open, exam.home)),
        )


def _open(home: Home) -> None:
    with opened(home):
        pass


@check(store_format)
def schema(exam: Exam) -> Found:
    """Every table, index and view is as a new store has it."""
    if exam.counts["format"] < len(formats.MIGRATIONS):
        raise NotCheckedError
    with tempfile.TemporaryDirectory() as scratch:
        with closing(Database(Path(scratch, "new.db"), bytes(32), durable=False)) as new:
            formats.lay_out(new.write)
            with new.read() as connection:
                wanted = dict(rows(connection, _LAYOUT))
        with exam.read() as connection:
            lacking = sorted(wanted.keys() - dict(rows(connection, _LAYOUT)).keys())
    if lacking:
        yield fault(f"The store's schema lacks {', '.join(lacking)}. {_REBUILD}", rebuilding(exam))


@check(schema)
def store_size(exam: Exam) -> Found:
    """Neither the write-ahead log nor unused pages take much room."""
    with exam.read() as connection:
        exam.counts |= _counts(connection)
        page, count, free = (
            value(connection, f"PRAGMA {name}")
            for name in ("page_size", "page_count", "freelist_count")
        )
    exam.counts["store bytes"] = page * count
    yield f"{counted(exam.counts['records'], 'record')}, {size(page * count)}"
    log = Path(f"{exam.database.path}-wal")
    if log.exists() and (logged := log.stat().st_size) > _MOST_LOG:
        yield warning(
            f"The write-ahead log has grown to {size(logged)}. "
            "End any program that keeps a read open, and run `ebbing doctor --auto`.",
            Repair("Fold the log into the store", partial(_fold, exam.home), is_harmless=True),
        )
    if page * free > _MOST_UNUSED and 4 * free > count:
        yield warning(
            f"{size(page * free)} of the store is unused. Run `ebbing doctor --fix` to free it.",
            Repair("Compact the store", partial(_compact, exam.home)),
        )


def _counts(connection: Connection) -> dict[str, int]:
    tables = ("records", "parts", "vectors", "links", "marks", "changes", "tombstones")
    return {table: value(connection, f"SELECT count(*) FROM {table}") for table in tables}


def _fold(home: Home) -> None:
    with opened(home) as context:
        context.database.empty_log(patient=False)


def _compact(home: Home) -> None:
    with opened(home) as context:
        context.database.shrink()


@check(store)
def usage(exam: Exam) -> Found:
    """The database of what was served is sound."""
    if not _is_sound(lambda: exam.usage):
        home = exam.home
        yield fault(
            f"{home.usage} is damaged, so packs may repeat themselves. "
            "Run `ebbing doctor --auto`: it holds no memory, and can begin anew.",
            Repair(f"Begin {home.usage} anew", partial(_renew_usage, home), is_harmless=True),
        )


def _renew_usage(home: Home) -> str:
    with Daemon(home).stopped():
        kept = keeping.put_away(home, home.path.glob(f"{home.usage.name}*"))
        Usage(home).close()
    return kept


@check(schema)
def clock(exam: Exam) -> Found:
    """This machine's clock is not behind the store's latest change."""
    with exam.read() as connection:
        latest = value(connection, "SELECT max(clock) FROM changes") or 0
    if latest > time.to_micros(time.now()) + _MOST_SKEW:
        yield warning(
            f"The store was last changed {ago(time.from_micros(latest))}, which is still to come. "
            "Set this machine's clock; if it is right, that of any machine that it syncs with."
        )


@check(schema)
def dates(exam: Exam) -> Found:
    """No turn is dated long after it was stored, which would keep it the newest for ever."""
    query = "SELECT count(*) FROM records WHERE kind = 'turn' AND at > max(written, ?) + ?"
    with exam.read() as connection:
        count = value(connection, query, time.to_micros(time.now()), time.DAY)
    if count:
        yield warning(
            f"The store has {counted(count, 'turn')} dated in the future. "
            "`ebbing recent` lists those first, and `ebbing forget` removes them."
        )


CHECKS = (store, postgres, pages, integrity, store_format, schema, store_size, usage, clock, dates)
