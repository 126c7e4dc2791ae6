"""Mem0 on its local Qdrant, with a trivial embedder and no language model."""

from unittest.mock import Mock, patch

from mem0 import Memory
from mem0.utils.factory import EmbedderFactory, LlmFactory

embedder = Mock(embed=lambda text, *_, **__: [1.0, len(text), 0.0, 0.0])
qdrant = {"path": "qdrant", "on_disk": True, "embedding_model_dims": 4}
with (
    patch.object(EmbedderFactory, "create", return_value=embedder),
    patch.object(LlmFactory, "create", return_value=None),
):
    memory = Memory.from_config({"vector_store": {"provider": "qdrant", "config": qdrant}})


def add(text, user="ana", **more):
    return memory.add(text, user_id=user, infer=False, **more)["results"][0]["id"]


add("Prefers aisle seats on night trains", agent_id="planner", run_id="r1", metadata={"trip": "x"})
memory.update(add("Lives in Porto"), "Lives in Braga")
memory.delete(add("Collects airline spoons"))
add("Has a rail pass for this winter", expiration_date="2025-02-01")
add("Is allergic to walnuts", user="ben")
memory.vector_store.client.close()
memory.close()
