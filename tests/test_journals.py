"""One contract for every Journal."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from postgres import sql

from ebbing.core.sealing import Key
from ebbing.store.postgres.connections import Connections
from ebbing.store.postgres.journal import PostgresJournal, prepare
from ebbing.store.replication.folder import FolderJournal


class Place:
    """`writer(name)` opens one machine's journal, and `at_rest()` gives the stored bytes."""

    def __init__(self, writer, at_rest):
        self.writer, self.at_rest = writer, at_rest


class Reader:
    """Follows a journal as the protocol says to."""

    def __init__(self, journal):
        self.journal, self.stamps, self.pages = journal, {}, {}

    def catch_up(self):
        """Return how many pages came."""
        count = 0
        for page in self.journal.read(dict(self.stamps)):
            assert page.fault is None
            earlier = {} if page.is_whole else self.pages[page.name]
            self.pages[page.name] = earlier | dict(page.entries)
            self.stamps[page.name], count = page.stamp, count + 1
        return count

    @property
    def entries(self):
        self.catch_up()
        return {key: body for page in self.pages.values() for key, body in page.items()}


@pytest.fixture(params=["folder", "postgres"])
def place(request, user_folder):
    key = Key(os.urandom(32))
    if request.param == "folder":
        yield Place(
            partial(FolderJournal, user_folder, key),
            lambda: b"".join(path.read_bytes() for path in user_folder.glob("*/*")),
        )
        return
    url = request.getfixturevalue("postgres").create()
    connections = Connections(url, "store", partial(prepare, key=key))
    yield Place(
        lambda _: PostgresJournal(connections, key, "ana"),
        lambda: b"".join(body or b"" for (body,) in sql(url, "SELECT body FROM ebbing_entries")),
    )
    connections.close()


def test_a_reader_gets_what_any_writer_appended_and_only_once(place):
    reader = Reader(place.writer("reader"))
    place.writer("one").append({})
    assert reader.entries == {}
    place.writer("one").append({"a": b"first", "b": b""})
    assert reader.entries == {"a": b"first", "b": b""}
    assert reader.catch_up() == 0
    place.writer("two").append({"ü": bytes(range(256))})
    assert reader.entries == {"a": b"first", "b": b"", "ü": bytes(range(256))}
    assert Reader(place.writer("late")).entries == reader.entries


def test_many_and_large_entries(place):
    entries = {str(number): os.urandom(400) for number in range(6_000)} | {
        "large": os.urandom(3 << 20)
    }
    place.writer("one").append(entries)
    assert Reader(place.writer("two")).entries == entries


def test_bodies_are_sealed_and_erasing_destroys_them(place):
    writer, reader, secret = place.writer("one"), Reader(place.writer("two")), os.urandom(5_000)
    writer.append({"kept": b"plain words", "gone": secret})
    assert reader.entries["gone"] == secret
    assert secret[:20] not in place.at_rest()

    for _ in range(2):
        writer.erase(["gone"])

    assert reader.entries == Reader(writer).entries == {"kept": b"plain words", "gone": None}
    assert len(place.at_rest()) < 500


def test_a_reader_misses_nothing_while_several_write(place):
    def write(name):
        journal = place.writer(name)
        for number in range(30):
            journal.append({f"{name}{number}": b"x"})

    reader = Reader(place.writer("reader"))
    with ThreadPoolExecutor() as pool:
        writing = [pool.submit(write, name) for name in "abcd"]
        while not all(each.done() for each in writing):
            reader.catch_up()
    assert ([each.exception() for each in writing], len(reader.entries)) == ([None] * 4, 120)
