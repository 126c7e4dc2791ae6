"""Other systems' stores: unpacked from what their packages wrote, or built to their formats."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

MARCH = 1_740_819_600  # 2025-03-01T09:00Z


def unpack(name, folder):
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def run_sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()


def write_table(path, name, columns, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({', '.join(columns.split())})")
        for row in rows:
            marks = ", ".join("?" * len(row))
            statement = f"INSERT INTO {name} ({', '.join(row)}) VALUES ({marks})"
            database.execute(statement, [*row.values()])


def node(id, original, **more):
    affect = {"salience": 0.5, "valence": 0.0, "arousal": 0.5}
    usual = {"created_at": MARCH, "summary_orbital": "", "affect": affect, "tags": []}
    return {"id": id, "original": original, **usual, **more}


INTENTION = {"project": "ferry", "deadline": "2025-04-01T00:00:00+00:00", "status": "pending"}
EPISODES = [
    node(
        "a1",
        "Ticket scanners failed after the certificate lapsed",
        occurred_at=MARCH - 86_400,
        tags=["outage"],
        affect={"salience": 0.9, "valence": -0.7, "arousal": 0.8},
        affordances=[
            {"action": "Renew certificates early", "confidence": 0.8, "conditions": "before expiry"}
        ],
        mw_data={"mw_success": 3, "mw_failure": 1},
    ),
    node("a2", "Passengers queued for an hour at the café"),
    node("a3", "The ferry leaves from pier 2", invalidated_by="a4"),
    node("a4", "The ferry leaves from pier 5", created_at=MARCH + 60),
    node("a5", "[ENC:v1]AAAA", summary_detailed="The purser changed the till codes"),
    node("a7", "The ramp was tested", temporal={"timestamp": MARCH - 3600, "session_id": "s9"}),
    node("a6", "Winter fares apply", valid_until=MARCH + 60),
    node("intent_1", "Order new life jackets", seed=json.dumps(INTENTION)),
    node("intent_2", "Paint the ramp", seed=json.dumps({"status": "fulfilled"})),
]
PATTERNS = [node("p1", None, summary_medium="Outages follow lapsed certificates")]
EDGES = [
    {"source_id": "a2", "target_id": "a1", "edge_type": "causal", "weight": 0.8, "label": "led to"},
    {"source_id": "a1", "target_id": "a2", "edge_type": "causal", "weight": 0.8, "label": "led to"},
    {"source_id": "a1", "target_id": "gone", "edge_type": "similar", "weight": 1.0, "label": ""},
]


def imi_sqlite(folder):
    def row(store, data, version=2, **more):
        fields = {"node_id": data["id"], "store_name": store, "data": json.dumps(data)}
        return {**fields, "version": version, "is_deleted": 0, **more}

    rows = [row("episodic", each) for each in EPISODES] + [row("semantic", PATTERNS[0])]
    rows += [row("episodic", node("a2", "A first draft"), 1)]
    rows += [row("episodic", node("gone", "A gull stole a sandwich"), 1)]
    rows += [row("episodic", {"id": "gone"}, is_deleted=1)]
    columns = "node_id store_name version data embedding is_deleted"
    write_table(folder / "imi_memory.db", "memory_nodes", columns, rows)
    (folder / "imi_memory.graph.json").write_text(json.dumps({"edges": EDGES}))
    return folder / "imi_memory.db"


def imi_folder(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in ("episodic", EPISODES), ("semantic", PATTERNS), ("graph", EDGES):
        text = json.dumps(content, ensure_ascii=False, indent=2)
        (folder / f"{name}.json").write_text(text, encoding="utf-8")
    return folder


IGNIS = "id content confidence scope_agent scope_project scope_user"
IGNIS_FACTS = (
    f"{IGNIS} scope_session created last_confirmed times_seen pinned superseded_by metadata"
)


def ignis_row(id, content, **more):
    scopes = {"scope_agent": "grower", "scope_project": "orchard", "scope_user": "default"}
    return {"id": id, "content": content, "confidence": 0.5, **scopes, **more}


def ignis(folder):
    path, day = folder / ".mneme" / "memory.db", "2025-03-01T09:00:00+00:00"
    facts = [
        ignis_row("f1", "Late frost killed the plum blossom", confidence=0.92, pinned=1),
        ignis_row("f2", "A late frost killed plum blossom", superseded_by="f1"),
        ignis_row("f3", "Plums set well despite the frost", metadata='{"tags": ["plums"]}'),
        ignis_row("f4", "Ladders are in the barn", scope_project="default", scope_agent="default"),
    ]
    write_table(path, "facts", IGNIS_FACTS, [{**each, "created": day} for each in facts])
    belief = {"causal": "late frost → no plums", "evidence": '["f1"]', "extracted_at": day}
    beliefs = [ignis_row("b1", "Late frost ruins plums", contradicted_by="f3", **belief)]
    beliefs += [{**beliefs[0], "id": "b2"}]  # each run of its extractor adds a copy
    columns = f"{IGNIS} causal evidence confirmed_count contradicted_by extracted_at"
    write_table(path, "beliefs", columns, beliefs)
    return path


def memory_system(folder):
    root = unpack("chroma", folder) / ".memory_system"
    for name, text in {
        "patterns/hydration.md": "Weigh the water; never guess it.\n",
        "skills/shape a boule.md": "---\ndescription: Shaping\n---\n\n1. Fold\n2. Rest, café\n",
    }.items():
        (root / name).parent.mkdir()
        (root / name).write_text(text, encoding="utf-8")
    facts = [
        {"key": "oven", "value": "deck", "category": "kit", "mood": "fond"},
        {"key": "flours", "value": '["rye", "spelt"]'},
        {"key": "pattern:hydration", "value": "About water", "category": "patterns"},
    ]
    facts = [{**each, "updated_at": "2025-02-01 08:00:00"} for each in facts]
    write_table(root / "facts.db", "facts", "key value category updated_at mood", facts)
    write_table(root / "facts.db", "memory_index", "memory_id kind", [{"memory_id": "e1"}])
    return root
