"""The folders that a user syncs through, and what each held when it was last read."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from ebbing.core import clock
from ebbing.store.database import Connection, column, rows, value
from ebbing.store.erasure import FORGOTTEN
from ebbing.store.replication.folder import FolderJournal
from ebbing.sync.keys import FolderKey

_STILL_THERE = f"""SELECT kept.key, kept.file FROM folder_items gone CROSS JOIN folder_items kept
    WHERE gone.folder = ?1 AND gone.key BETWEEN '{FORGOTTEN}.' AND '{FORGOTTEN}/'
    AND kept.folder = ?1 AND kept.change_id IS NOT NULL
    AND kept.key BETWEEN substr(gone.key, ?2) || '.' AND substr(gone.key, ?2) || '/'"""


@dataclass(frozen=True, slots=True)
class Folder:
    """A row of `folders`."""

    id: str
    user: str
    path: str
    key: str
    device: str
    name: str
    project: str | None
    since: int

    @property
    def journal(self) -> FolderJournal:
        """Its files."""
        return FolderJournal(Path(self.path), FolderKey.read(self.key).sealing, self.device)


_COLUMNS = ", ".join(each.name for each in fields(Folder))


def every(connection: Connection) -> list[Folder]:
    """Return all users' folders, those of one's own devices first."""
    query = f"SELECT {_COLUMNS} FROM folders ORDER BY project IS NOT NULL, path"
    return [Folder(*row) for row in rows(connection, query)]


def users(connection: Connection) -> list[str]:
    """Return those who have a folder."""
    return column(connection, "SELECT DISTINCT user FROM folders")


def add(connection: Connection, folder: Folder) -> None:
    """Begin to use a folder."""
    query = f"INSERT INTO folders ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    connection.execute(query, astuple(folder))


def remove(connection: Connection, folder: Folder) -> None:
    """Let go of all that is known of a folder."""
    for table in ("folder_files", "folder_items", "team_records"):
        connection.execute(f"DELETE FROM {table} WHERE folder = ?", (folder.id,))
    connection.execute("DELETE FROM folders WHERE id = ?", (folder.id,))


def share_all(connection: Connection, folder: Folder) -> None:
    """Let the team have the user's earlier records too."""
    query = "UPDATE folders SET since = ?, sent_up_to = '{}' WHERE id = ?"
    connection.execute(query, (-clock.NEVER, folder.id))


def note_exchanged(connection: Connection, folder: Folder, ids: Iterable[str]) -> None:
    """Note records that the team has from here, or that came from there."""
    query = "INSERT OR IGNORE INTO team_records VALUES (?, ?)"
    connection.executemany(query, [(folder.id, each) for each in ids])


def were_exchanged(connection: Connection, ids: Iterable[str], folder: Folder | None = None) -> int:
    """Count those of these records that one team has, or any."""
    query = """SELECT count(DISTINCT t.id) FROM folders f CROSS JOIN json_each(?1) j
               CROSS JOIN team_records t ON folder = f.id AND t.id = j.value
               WHERE coalesce(?2, f.id) = f.id"""
    return int(value(connection, query, json.dumps(list(ids)), folder and folder.id))


def stamps(connection: Connection, folder: Folder) -> dict[str, str]:
    """Return each file's stamp."""
    query = "SELECT name, stamp FROM folder_files WHERE folder = ?"
    return dict(rows(connection, query, folder.id))


def has(connection: Connection, folder: Folder, key: str) -> bool:
    """Tell whether any of its files has an item, or had it before that was erased."""
    query = "SELECT 1 FROM folder_items WHERE folder = ? AND key = ? LIMIT 1"
    return bool(value(connection, query, folder.id, key))


def has_change(connection: Connection, folder: Folder, change: str) -> bool:
    """Tell whether it has any item of a change."""
    query = "SELECT 1 FROM folder_items WHERE +folder = ? AND change_id = ? LIMIT 1"
    return bool(value(connection, query, folder.id, change))


def note_file(
    connection: Connection,
    folder: Folder,
    name: str,
    stamp: str | None,
    items: Mapping[str, str | None],
) -> None:
    """Note a file's items, each with its change. If it has lost any, they are sent again."""
    place = (folder.id, name)
    query = "SELECT key, change_id, row FROM folder_items WHERE +folder = ? AND file = ?"
    had = {(key, change): row for key, change, row in rows(connection, query, *place)}
    connection.executemany(
        "DELETE FROM folder_items WHERE row = ?",
        [(row,) for item, row in had.items() if item not in items.items()],
    )
    connection.executemany(
        "INSERT INTO folder_items (folder, file, key, change_id) VALUES (?, ?, ?, ?)",
        [(*place, *item) for item in items.items() if item not in had],
    )
    if stamp is None:
        connection.execute("DELETE FROM folder_files WHERE folder = ? AND name = ?", place)
    else:
        query = """INSERT INTO folder_files (folder, name, stamp) VALUES (?, ?, ?)
                   ON CONFLICT DO UPDATE SET stamp = excluded.stamp"""
        connection.execute(query, (*place, stamp))
    if any(key not in items for key, _ in had):
        note_sent(connection, folder, {})


def note_writer(connection: Connection, folder: Folder, file: str, name: str) -> None:
    """Note what the device that wrote a file calls itself."""
    query = "UPDATE folder_files SET writer = ? WHERE folder = ? AND name = ?"
    connection.execute(query, (name, folder.id, file))


def writers(connection: Connection, folder: Folder) -> dict[str, str]:
    """Return the other devices' names, by their subfolders."""
    query = "SELECT name, writer FROM folder_files WHERE folder = ? AND writer IS NOT NULL"
    found = {file.partition("/")[0]: name for file, name in rows(connection, query, folder.id)}
    return {device: name for device, name in found.items() if device != folder.device}


def sent_up_to(connection: Connection, folder: Folder) -> dict[str, int]:
    """Return the last row of each table that was looked at for sending."""
    query = "SELECT sent_up_to FROM folders WHERE id = ?"
    return dict(json.loads(value(connection, query, folder.id) or "{}"))


def note_sent(connection: Connection, folder: Folder, level: Mapping[str, int]) -> None:
    """Note how far the store has been sent."""
    query = "UPDATE folders SET sent_up_to = ? WHERE id = ?"
    connection.execute(query, (json.dumps(level), folder.id))


def look_again(connection: Connection, user: str, tables: Iterable[str]) -> None:
    """Have all of these tables' rows looked at again, for each of a user's folders."""
    query = "UPDATE folders SET sent_up_to = json_remove(sent_up_to, '$.' || ?) WHERE user = ?"
    connection.executemany(query, [(table, user) for table in tables])


def forgotten_but_there(connection: Connection, folder: Folder) -> list[tuple[str, str]]:
    """Return the key and file of each body whose record has a tombstone in the same folder."""
    return rows(connection, _STILL_THERE, folder.id, len(FORGOTTEN) + 2)
