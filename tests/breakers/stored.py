"""Breaking the home, its store and its copies."""

import os
import shutil
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

from breakers.patient import NOTES, WEEK, breaks, flip
from ebbing import Memory, Turn
from ebbing.admin.doctor import store as store_checks
from ebbing.core.keys import ciphers
from ebbing.core.keys.keyfile import KeyFile
from ebbing.store import formats


@breaks("folder", "fault", "is a file", "asked")
def a_file_in_place_of_the_spool(patient):
    patient.home.spool.write_text("")


@breaks("folder", "fault", "can't be written to")
def a_read_only_home(patient):
    patient.home.path.chmod(0o500)
    patient.callback(patient.home.path.chmod, 0o700)
    if os.access(patient.home.path, os.W_OK):  # no mode binds root
        patient.patch.setattr(os, "access", lambda path, _, **__: path != patient.home.path)


@breaks("settings", "fault", "not valid TOML", "asked")
def settings_that_do_not_parse(patient):
    patient.home.config.write_text('facts_categories = [\n"a",\n]\npack_items = = 3\nllm = "x\n')


@breaks("settings", "fault", "not valid TOML")
def a_store_that_does_not_parse(patient):
    patient.home.config.write_text("store = postgresql://zoe:marzipan@localhost/pangolin\n")


@breaks("settings", "fault", "pack_items", "asked")
def a_bad_value(patient):
    patient.home.config.write_text('pack_items = "many"\n')


@breaks("settings", "fault", "EBBING_PACK_ITEMS")
def a_bad_variable(patient):
    patient.patch.setenv("EBBING_PACK_ITEMS", "many")


@breaks("settings", "warning", "is no setting", "asked")
def an_unknown_setting(patient):
    patient.home.config.write_text("pangolin = 3\n")


@breaks("key-files", "fault", "llm_key_file")
def a_named_key_that_is_gone(patient):
    patient.home.config.write_text('llm_key_file = "~/pangolin.key"\n')


@breaks("key", "fault", "is missing")
def no_key(patient):
    patient.home.key.unlink()


@breaks("key", "fault", "is missing")
def no_key_on_a_node(patient):
    for path in (patient.home.key, patient.home.store):
        path.unlink()
    patient.home.cache.mkdir()


@breaks("key", "fault", "hex digits")
def a_key_cut_short(patient):
    patient.home.key.write_text("abc123")


@breaks("key", "fault", "locked")
def a_locked_key(patient):
    plain = KeyFile.read(patient.home.key)
    sealed = ciphers.seal_with_passphrase("marzipan", plain.content)
    patient.home.key.write_bytes(bytes(KeyFile("passphrase", plain.public, sealed)))


@breaks("permissions", "fault", "mode 644", "harmless")
def a_key_that_others_can_read(patient):
    patient.home.key.chmod(0o644)


@breaks("permissions", "warning", "config.toml", "harmless")
def a_password_that_others_can_read(patient):
    patient.home.config.write_text('# store = "postgresql://zoe:marzipan@localhost/pangolin"\n')
    patient.home.config.chmod(0o644)


@breaks("disk", "fault", "full")
def a_full_disk(patient):
    patient.patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))


@breaks("disk", "warning", "100.0 MB")
def little_room(patient):
    patient.patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1e8))


@breaks("store", "fault", "not the key")
def another_homes_key(patient):
    patient.home.key.write_text(os.urandom(32).hex())


@breaks("store", "fault", "missing")
def no_store(patient):
    patient.home.store.unlink()


@breaks("store", "fault", "the key is right", "asked")
def a_damaged_first_page(patient):
    patient.home.usage.unlink()
    flip(patient.home.store, 200)


@breaks("store", "fault", "the key is right", "asked")
def a_store_that_was_overwritten(patient):
    patient.back_up()
    patient.home.store.write_bytes(os.urandom(9_000))


@breaks("postgres", "fault", "can't be reached")
def postgres_out_of_reach(patient):
    port = patient.fixture("closed_port")
    patient.patch.setenv("EBBING_STORE", f"postgresql://zoe:marzipan@127.0.0.1:{port}/pangolin")


@breaks("pages", "fault", "1 damaged page", "asked")
def a_damaged_page(patient):
    patient.back_up()
    flip(patient.home.store, -2000)


@breaks("integrity", "fault", "integrity", "asked")
def an_index_that_disagrees(patient):
    patient.sql(
        """PRAGMA writable_schema = on; UPDATE sqlite_schema
           SET sql = replace(sql, '(user, at)', '(kind, at)') WHERE name = 'records_by_time'"""
    )


@breaks("store-format", "fault", "newer Ebbing")
def a_newer_format(patient):
    patient.sql("UPDATE meta SET value = 99 WHERE key = 'lowest_writer'")


@breaks("store-format", "warning", "format 1", "asked")
def an_older_format(patient):
    patient.patch.setattr(formats, "MIGRATIONS", [*formats.MIGRATIONS, lambda _: None])


@breaks("schema", "fault", "links_by_type", "asked")
def a_dropped_index(patient):
    patient.sql("DROP INDEX links_by_type")


@breaks("store-size", "warning", "unused", "asked")
def unused_pages(patient):
    patient.sql("CREATE TABLE t AS SELECT zeroblob(20e6); DROP TABLE t")


@breaks("store-size", "warning", "write-ahead log", "harmless")
def a_long_log(patient):
    patient.patch.setattr(store_checks, "_MOST_LOG", 1_000)
    patient.enter_context(Memory()).remember(NOTES[0])


@breaks("usage", "fault", "usage.db", "harmless")
def a_damaged_usage_database(patient):
    flip(patient.home.usage, 200)


@breaks("usage", "fault", "usage.db", "harmless")
def a_damaged_page_of_usage(patient):
    flip(patient.home.usage, -2000)


@breaks("clock", "warning", "still to come")
def a_clock_behind_the_store(patient):
    patient.sql(f"UPDATE changes SET clock = clock + {WEEK}")


@breaks("dates", "warning", "1 turn")
def a_turn_from_the_future(patient):
    with Memory() as memory:
        memory.capture([Turn("marzipan", at=datetime.now() + timedelta(days=400))])


@breaks("recovery-key", "warning", "no recovery key")
def no_recovery_key(patient):
    patient.home.recovery.unlink(missing_ok=True)


@breaks("recovery-key", "warning", "damaged")
def a_damaged_recovery_file(patient):
    patient.home.recovery.write_text("00" * 90)


@breaks("backup-age", "warning", "7 days ago", "asked")
def a_week_without_a_backup(patient):
    patient.sql(f"UPDATE changes SET clock = clock - {WEEK}")


@breaks("backup-health", "warning", "can't be restored", "asked")
def a_damaged_backup(patient):
    flip(patient.back_up(), -100)


@breaks("sync", "fault", "not there")
def a_sync_folder_that_is_gone(patient):
    with Memory() as memory:
        memory.sync.add(folder := Path.home() / "the pangolin folder")
    shutil.rmtree(folder)
