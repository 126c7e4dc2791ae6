"""For each system: how its store is laid out and grows, and what an import must make of it."""

import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import peer_stores as stores


def copied(table, where, **changes):
    """Return a way to add a row like one that is there. `...` stands for the new text."""

    def grow(database, text):
        found = database.execute(f"SELECT * FROM {table} WHERE {where}")
        row = dict(zip((column[0] for column in found.description), found.fetchone(), strict=True))
        found.close()
        row |= {name: text if value is ... else value for name, value in changes.items()}
        marks = ", ".join("?" * len(row))
        database.execute(f"INSERT INTO {table} VALUES ({marks})", [*row.values()])

    return grow


def add_node(database, text):
    data = json.dumps(stores.node("new", text))
    copied("memory_nodes", "node_id = 'a1'", node_id="new", data=data)(database, text)


def add_drawer(database, text):
    copied("embeddings", "id = 1", id=99, embedding_id="new")(database, text)
    copied("embedding_metadata", "key = 'chroma:document'", id=99, string_value=...)(database, text)


def add_point(database, text):
    """Qdrant pickles its points, so the new one is an old one with other words."""
    where, old = "instr(point, CAST('aisle' AS BLOB))", b"Prefers aisle seats on night trains"
    [(point,)] = database.execute(f"SELECT point FROM points WHERE {where}").fetchall()
    [key] = re.findall(rb"[0-9a-f]{8}-[0-9a-f-]{27}", point)
    new = text.encode()
    point = point.replace(bytes([len(old)]) + old, bytes([len(new)]) + new)
    point = point[:2] + point[11:].replace(key, b"0" * len(key))  # without its frame's length
    database.execute("INSERT INTO points VALUES ('new', ?)", [point])


def add_to_list(path, text):
    path.write_text(json.dumps([*stores.EPISODES, stores.node("new", text)]))


def add_entity(path, text):
    entity = {"type": "entity", "name": "Rui", "entityType": "person", "observations": [text]}
    path.write_text(f"{path.read_text('utf-8')}\n{json.dumps(entity)}", "utf-8")


@dataclass(frozen=True)
class System:
    title: str
    build: Callable
    main: str  # the file that grows
    add: Callable
    kinds: dict
    notes: dict
    text: str  # of one record, on which no other rests
    at: str | None  # its time, if the archive fixes one
    of_user: str | None = None

    @property
    def is_sqlite(self):
        return ".json" not in self.main

    def grow(self, folder, text):
        if not self.is_sqlite:
            return self.add(folder / self.main, text)
        with closing(sqlite3.connect(folder / self.main)) as database, database:
            return self.add(database, text)


IMI = {
    "kinds": {"note": 8, "intention": 2, "action": 1},
    "text": "The ramp was tested",
    "at": "2025-03-01T08:00:00+00:00",
}
IMI_NOTES = {
    "sealed originals, for which IMI's summary stands in": 1,
    "labels of links, which were left out": 1,
    "links to what is not in the store, which were left out": 1,
}
SYSTEMS = {
    "iai": System(
        "iai-memory",
        partial(stores.unpack, "iai-sqlite"),
        ".iai-mcp/hippo/brain.sqlite3",
        copied(
            "records",
            "created_at LIKE '2025-03-03%'",
            vec_label=99,
            id="new",
            literal_surface=...,
            provenance_json='[{"session_id": "s2"}]',
        ),
        {"turn": 8, "document": 1, "note": 1, "directive": 1, "insight": 1},
        {
            "weights of topics, which Ebbing learns anew": 1,
            "profile parameters, which `ebbing profile` now shows": 2,
        },
        "The fair is in Ghent",
        "2025-03-09T09:00:00+00:00",
    ),
    "imi-sqlite": System(
        "IMI",
        stores.imi_sqlite,
        "imi_memory.db",
        add_node,
        notes=IMI_NOTES | {"nodes that were deleted there": 1},
        **IMI,
    ),
    "imi-folder": System(
        "IMI", stores.imi_folder, "episodic.json", add_to_list, notes=IMI_NOTES, **IMI
    ),
    "ignis": System(
        "Ignis Memory",
        stores.ignis,
        ".mneme/memory.db",
        copied("facts", "id = 'f4'", id="new", content=...),
        {"note": 4, "belief": 1},
        {"copies of a belief, which were left out": 1},
        "Ladders are in the barn",
        "2025-03-01T09:00:00+00:00",
    ),
    "memory-system": System(
        "Memory System For AI",
        stores.memory_system,
        ".memory_system/facts.db",
        copied("facts", "key = 'oven'", key="new", value=..., mood=None),
        {"fact": 3, "experience": 2, "summary": 1, "pattern": 1, "skill": 1},
        {
            "values of the column mood, which was not understood": 1,
            "rows of the table memory_index, which was not understood": 1,
        },
        "Bake with steam at first",
        "2025-02-04T10:00:00+00:00",
    ),
    "mempalace": System(
        "MemPalace",
        partial(stores.unpack, "mempalace"),
        ".mempalace/palace/chroma.sqlite3",
        add_drawer,
        {"note": 7, "document": 1},
        {},
        "Ana rents a honey extractor",
        "2024-06-01T00:00:00+00:00",
    ),
    "mem0": System(
        "Mem0",
        partial(stores.unpack, "mem0"),
        "qdrant/collection/mem0/storage.sqlite",
        add_point,
        {"note": 4},
        {
            "memories that were deleted there": 1,
            "memories of other users (ben), which were left out": 2,
        },
        "Lives in Braga",
        None,
        of_user="ana",
    ),
    "claude-mem": System(
        "claude-mem",
        partial(stores.unpack, "claude-mem"),
        ".claude-mem/claude-mem.db",
        copied("user_prompts", "id = 1", id=2, prompt_number=2, prompt_text=...),
        {"turn": 1, "note": 1, "summary": 1},
        {},
        "Request: Fix the tide table",
        "2025-06-01T09:00:00+00:00",
    ),
    "mcp-memory": System(
        "the MCP memory server",
        partial(stores.unpack, "mcp-memory"),
        "memory.jsonl",
        add_entity,
        {"note": 4},
        {},
        "Inês: Rehearses on Tuesdays",
        None,
    ),
}
