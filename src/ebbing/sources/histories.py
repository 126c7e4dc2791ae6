"""What Ebbing needs to know of any record of past conversations: a host's, or a chat service's."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from ebbing.core import clock
from ebbing.core.errors import InputError
from ebbing.core.files import decode
from ebbing.core.ids import derived_id
from ebbing.core.records import Turn
from ebbing.sources.jsonl import cannot_read, parse, read_lines, string
from ebbing.text.scrub import scrub

JsonObject = Mapping[str, Any]
_LINES_TO_TELL, _HEAD_BYTES = 50, 65_536
_LAST_SECOND = 1e11  # a larger number is in milliseconds


class Said(NamedTuple):
    """A turn, and the working folder in which it was said."""

    turn: Turn
    folder: str | None = None


@dataclass(slots=True)
class Reading:
    """What a transcript's place and earlier lines say about its later ones."""

    conversation: str | None = None
    folder: str | None = None
    tools: list[str] = field(default_factory=list)  # called since the last turn
    calls: set[str] = field(default_factory=set)  # their ids, if a host logs one several times
    ignored: bool = False

    def take_tools(self) -> tuple[str, ...]:
        """Hand the pending tool calls to a turn."""
        tools, self.tools = tuple(self.tools), []
        return tools


@dataclass(frozen=True)
class Transcript:
    """A file that may hold conversations."""

    path: Path
    damaged: set[int] = field(default_factory=set)  # the lines that `entries` had to pass over

    @cached_property
    def head(self) -> bytes:
        """Its first bytes."""
        try:
            with self.path.open("rb") as file:
                return file.read(_HEAD_BYTES)
        except OSError as error:
            raise cannot_read(self.path, error) from error

    @property
    def is_sqlite(self) -> bool:
        """Whether it begins as a SQLite database does."""
        return self.head.startswith(b"SQLite format 3\0")

    @cached_property
    def start(self) -> str:
        """Its first characters, from the first that is not blank."""
        return decode(self.head)[0].lstrip("\ufeff \t\r\n")

    @cached_property
    def _first_entries(self) -> list[JsonObject]:
        lines = () if self.tables else islice(read_lines(self.path), _LINES_TO_TELL)
        return [line.entry for line in lines if line.entry]

    def has_entry(self, test: Callable[[JsonObject], object]) -> bool:
        """Tell whether one of its first lines is a JSON object that passes a test."""
        return any(map(test, self._first_entries))

    def entries(self) -> Iterator[JsonObject]:
        """Yield the object on each line that has one."""
        for number, line in enumerate(read_lines(self.path)):
            if line.entry is None:
                self.damaged.add(number)
            elif line.entry:
                yield line.entry

    @cached_property
    def tables(self) -> frozenset[str]:
        """Its tables, if it is a SQLite database."""
        if not self.is_sqlite:
            return frozenset()
        return frozenset(row["name"] for row in self.query("SELECT name FROM sqlite_master"))

    def query(self, statement: str) -> Iterator[dict[str, Any]]:
        """Yield rows of a database that its owner may be writing to."""
        try:
            with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda raw: raw.decode(errors="replace")
                yield from (_Row(self.path, row) for row in database.execute(statement))
        except (sqlite3.Error, UnicodeError) as error:
            raise _unreadable(self.path, complaint(error)) from error


class _Row(dict[str, Any]):
    """Another version of its program may lack a column."""

    def __init__(self, path: Path, row: sqlite3.Row) -> None:
        super().__init__(zip(row.keys(), row, strict=True))
        self._path = path

    def __missing__(self, column: str) -> NoReturn:
        raise _unreadable(self._path, f"it has no column {column}")


def _unreadable(path: Path, reason: str) -> InputError:
    return InputError(f"Can't read {path}: {reason}. Close its program, or upgrade Ebbing.")


def complaint(error: Exception) -> str:
    """Return what SQLite says of a file. Of a damaged schema it quotes whatever lies there."""
    said = "malformed database schema" if isinstance(error, UnicodeError) else str(error)
    return said.partition(" (")[0].partition("\n")[0]


class History:
    """One program's way of keeping conversations. It knows nothing about the store."""

    name: str
    title: str
    is_host = False  # it runs here, in the folder of some project

    def transcripts(self) -> list[Path]:
        """Return those that this user has."""
        return []

    def recognises(self, file: Transcript) -> bool:
        """Tell whether a file can only be one of this program's."""
        return False

    def read_whole(self, file: Transcript) -> Iterator[Said] | None:
        """Return a file's turns; None for one that is only appended to, and is read by lines."""
        return None

    def begin(self, path: Path) -> Reading:
        """Return what a file's place tells before any of its lines."""
        return Reading()

    def read_turn(self, entry: JsonObject, reading: Reading) -> Turn | None:
        """Take in one line of a transcript, and return what was said in it, if anything."""
        return None


def beside(path: Path) -> JsonObject:
    """Return the object in a JSON file; an empty one if it is missing or damaged."""
    with suppress(OSError):
        return parse(decode(path.read_bytes())[0].removeprefix("\ufeff")) or {}
    return {}


def text_of(content: object, kind: str = "type", words: str = "text") -> str:
    """Return the text of a message's content: a string, a block, or a list of either."""
    texts = (
        each if isinstance(each, str) else string(each, words)
        for each in (content if isinstance(content, list) else [content])
        if not isinstance(each, dict)
        or (each.get(kind, "text") == "text" and not each.get("thought"))
    )
    return "\n\n".join(text for text in texts if text and text.strip())


def since_1970(count: object) -> datetime | None:
    """Return the time of a number of seconds or milliseconds."""
    if isinstance(count, int | float) and count > 0:
        with suppress(OverflowError, ValueError, OSError):
            seconds = count / 1000 if count > _LAST_SECOND else count
            return clock.instant(datetime.fromtimestamp(seconds, UTC), "at")
    return None


def wording_of(turn: Turn) -> str:
    """Return a digest of a turn's role and scrubbed words."""
    return derived_id(turn.role, scrub(turn.text).strip())


def keyed_by_wording(turn: Turn, earlier: int) -> Turn:
    """Name a turn by its words and how often they came before in its conversation.

    It is for hosts whose hooks and history share no id.
    """
    return replace(turn, key=f"{turn.conversation}:{wording_of(turn)}:{earlier}")


def all_keyed_by_wording(found: Iterable[Said]) -> Iterator[Said]:
    """Do that for whole conversations, and leave out empty turns."""
    times = Counter[str | None]()
    for turn, folder in (each for each in found if each.turn.text.strip()):
        times[first := keyed_by_wording(turn, 0).key] += 1
        yield Said(keyed_by_wording(turn, times[first] - 1), folder)
