"""iai-memory's own capture, correction, summary and spool, on the driver that is named."""

import os
import random
import sys
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

os.environ["LILLI_STORAGE_DRIVER"] = sys.argv[1]

from iai_mcp import capture, embed, retrieve, sleep
from iai_mcp.crypto import write_key_material
from iai_mcp.lilli.profile.persistence import save_profile_state
from iai_mcp.store import MemoryStore, flush_edge_buffer, flush_record_buffer


class Embedder:
    DIM = 384

    def embed(self, text, **_):
        numbers = random.Random(text)
        return [numbers.choice((-1, 1)) / self.DIM**0.5 for _ in range(self.DIM)]

    embed_query = embed


embed.embedder_for_store = lambda *_, **__: Embedder()
root = Path.home() / ".iai-mcp"
write_key_material(root / ".crypto.key", os.urandom(32))
store = MemoryStore(root)


def say(text, day, **more):
    more = {"session_id": "s1", "ts": f"2025-03-{day:02}T09:00:00+00:00", **more}
    said = capture.capture_turn(store, cue="", text=text, **more)
    flush_record_buffer(store)
    return UUID(said["record_id"])


def change(record, **values):
    store.db.open_table("records").update(where=f"id = '{record}'", values=values)


pottery = {"cwd": "/home/ana/pottery"}
port = say("The kiln controller listens on port 7100", 1, provenance_extra=pottery)
reply = say("I restarted the kiln controller.\n[tools: Bash, Read]", 2, role="assistant")
glaze = say("Celadon glaze crazes when the kiln cools too fast", 3, salience_level="critical")
clay = say("Zoë orders porcelain clay from Limoges", 4, epistemic_status="estimate")
change(clay, pinned=True)
change(say("The old wheel squeaks on cold mornings", 5), tombstoned_at=datetime.now(UTC), live=0)
say("standing directive: give temperatures in Celsius", 6, directive=True)
say("The shop's password: hunter2hunter2 <private>and the safe is behind the urn</private>", 7)
page = {"source": "study", "filename": "firing.md", "chunk_index": 0}
say("Bisque firing peaks at 950 degrees", 8, extra_tags=["doc:firing.md"], provenance_extra=page)
retrieve.contradict(store, port, "The kiln controller listens on port 7200", [])
store.boost_edges([(reply, glaze)], edge_type="hebbian", delta=0.3)
sleep._create_semantic_summary(
    store, [store.get(glaze), store.get(clay)], "Porcelain and celadon need slow cooling", "en"
)
knobs = {"wake_depth": "deep", "inertia_awareness": True, "monotropism_depth": {"c1": 0.4}}
save_profile_state(store, knobs=knobs, posterior={}, pins={"wake_depth": "2025-03-01"})
for text, day in (("The kiln controller listens on port 7100", 1), ("The fair is in Ghent", 9)):
    ts = f"2025-03-{day:02}T09:00:00+00:00"
    capture.write_deferred_event("s1", "user", text, ts=ts, **pottery)
flush_record_buffer(store)
flush_edge_buffer(store)
store.close()
