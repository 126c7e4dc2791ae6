"""What Ebbing needs to know of another memory system's store."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from ebbing.core import clock
from ebbing.core.errors import InputError
from ebbing.core.ids import derived_id
from ebbing.core.records import Trust
from ebbing.sources.histories import since_1970
from ebbing.sources.peers.files import Row, StoreFile
from ebbing.text.scrub import scrub

# What a reader meets in a row whose fields are missing, or of another type than they should be.
_MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)

ANYONE = "*"  # the user of a memory whose store has several, and does not say whose it is


@dataclass(frozen=True, slots=True, kw_only=True)
class PeerRecord:
    """One memory. `key` names it within its system; entries of one key are its wordings.

    Marks are named as in an export. `former_key` is one that it may have had at an earlier import.
    `folder` is where it was said; if that is in a repository, it wins over `project`.
    """

    key: str
    text: str
    at: datetime
    kind: str = "note"
    trust: Trust = "agent"
    former_key: str | None = None
    user: str | None = None
    project: str | None = None
    folder: str | None = None
    agent: str | None = None
    role: str | None = None
    speaker: str | None = None
    conversation: str | None = None
    file: str | None = None
    title: str | None = None
    name: str | None = None
    category: str | None = None
    valence: float | None = None
    tags: Sequence[str] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)
    marks: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Any cell of SQLite's may hold any type. Here the row is still being read, and is counted.
        for each in fields(self):
            given = getattr(self, each.name)
            if each.type is str or (each.type == str | None and given):
                words(given)


class Tie(NamedTuple):
    """A link between two keys, with a type named as in an export."""

    source: str
    type: str
    target: str
    weight: float = 1


@dataclass(slots=True)
class Findings:
    """What was read of one system."""

    entries: list[PeerRecord] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)
    profile: dict[str, tuple[Literal["learned", "set"], Any]] = field(default_factory=dict)
    notes: Counter[str] = field(default_factory=Counter)  # what was not kept as it was, how often
    failures: list[str] = field(default_factory=list)

    @contextmanager
    def reading(self, file: StoreFile) -> Iterator[None]:
        """A file that fails stops no other, and what it gave until then is kept."""
        try:
            with understanding(file):
                yield
        except InputError as error:
            self.failures.append(str(error))
        else:
            self.failures += [file.damage] if file.damage else []

    @contextmanager
    def row(self, file: StoreFile) -> Iterator[None]:
        """A row that is not understood stops no other."""
        try:
            yield
        except _MISSHAPEN:
            self.notes[f"entries of {file.path.name} that were not understood"] += 1

    def time(self, file: StoreFile, *given: object, naive_is_utc: bool = False) -> datetime:
        """Return the first of these that is a time, or else when the file was written."""
        for each in given:
            if at := moment(each, naive_is_utc=naive_is_utc):
                return at
        self.notes["entries without a date, which got their file's"] += 1
        return file.written

    def ending(self, end: datetime | None) -> dict[str, bool]:
        """Return the marks for an end date. Elsewhere it hides, where an expiry would destroy."""
        if end and end > clock.now():
            self.notes["end dates still to come, which will not take effect"] += 1
        return {"faded": True} if end and end <= clock.now() else {}


class Peer:
    """One system's way of keeping memories. It knows nothing about Ebbing's store."""

    name: str
    title: str
    usual_names: tuple[str, ...] = ()  # of its databases, by which a ruined one is still noticed

    def recognises(self, file: StoreFile) -> bool:
        """Tell whether a file can only be one of this system's."""
        raise NotImplementedError

    def read(self, file: StoreFile, found: Findings) -> None:
        """Add what one file holds."""
        raise NotImplementedError

    def read_all(self, files: Sequence[StoreFile], found: Findings) -> None:
        """Add what these files hold. A system whose files depend on each other overrides this."""
        for file in files:
            with found.reading(file):
                self.read(file, found)


@contextmanager
def understanding(file: StoreFile) -> Iterator[None]:
    """Refuse a file that is misshapen beyond any one row."""
    try:
        yield
    except InputError:
        raise
    except _MISSHAPEN as error:
        raise InputError(
            f"{file.path} is damaged, or of a version that Ebbing does not know. "
            "Restore a backup or upgrade Ebbing, and import again."
        ) from error


def moment(given: object, *, naive_is_utc: bool = False) -> datetime | None:
    """Read an ISO time or a count since 1970."""
    if not isinstance(given, str):
        return since_1970(given)
    with suppress(ValueError, OverflowError):
        at = datetime.fromisoformat(given.strip())
        # This is the form of SQLite's CURRENT_TIMESTAMP.
        is_utc = naive_is_utc or (len(given) == 19 and given[10] == " ")
        at = clock.instant(at.replace(tzinfo=UTC) if is_utc and not at.tzinfo else at, "at")
        return at if at.year >= 1900 else None
    with suppress(ValueError):
        return since_1970(float(given))
    return None


def unpacked(value: object) -> Any:
    """Return what a column of JSON holds. Anything else is returned as it is."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def mapping(value: object) -> Row:
    """Return an object, which may come as JSON; an empty one for anything else."""
    return found if isinstance(found := unpacked(value), dict) else {}


def strings(value: object) -> list[str]:
    """Return a list's items as strings. It may come as JSON, or with commas between."""
    found = unpacked(value)
    items = found.split(",") if isinstance(found, str) else found if isinstance(found, list) else []
    return [text for item in items if item is not None and (text := str(item).strip())]


def words(value: object) -> str:
    """Return a field that has to be text."""
    if not isinstance(value, str):
        raise TypeError("not text")
    return value


def label(value: object, *blanks: str) -> str | None:
    """Return a name, or None for one that is empty or stands for none."""
    text = "" if value is None else str(value).strip()
    return None if text in ("", *blanks) else text


def picked(row: Mapping[str, Any], *names: str) -> Row:
    """Return those of these fields that hold something."""
    return {name: row[name] for name in names if row.get(name) not in (None, "", [], {})}


def wording_key(*texts: str) -> str:
    """Return a key for what has no id: a digest of its words, with secrets removed."""
    return derived_id(*(scrub(text).strip() for text in texts))
