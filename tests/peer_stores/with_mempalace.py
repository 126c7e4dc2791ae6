"""MemPalace's own tools and miner, with ready vectors in the place of its model."""

from pathlib import Path

(Path.home() / ".mempalace").mkdir()
(Path.home() / ".mempalace/config.json").write_text("{}")
(Path.home() / ".mempalace/identity.txt").write_text("I help Ana to run an apiary.\n")

from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2 as Model  # noqa: E402

Model._download_model_if_not_exists = lambda _: None
Model._forward = lambda _, texts, *__: [[1.0, len(text), 0, 0] * 96 for text in texts]

from mempalace import mcp_server as tools  # noqa: E402
from mempalace import miner  # noqa: E402

long = " ".join(f"Hive {number} was inspected and its queen was seen." for number in range(40))
for answer in (
    tools.tool_add_drawer("apiary", "health", "Oxalic acid treats varroa in December"),
    tools.tool_add_drawer("apiary", "inspections", long),
    tools.tool_diary_write("scribe", "We moved two hives to the orchard", topic="moves"),
    tools.tool_kg_add("Ana", "sells_at", "Leuven market", valid_from="2024-04-01"),
    tools.tool_kg_supersede("Ana", "sells_at", "Leuven market", "Mechelen market", "2025-05-01"),
    tools.tool_kg_add("Ana", "rents", "a honey extractor", valid_from="2024-06-01"),
    tools.tool_kg_invalidate("Ana", "rents", "a honey extractor", ended="2024-09-01"),
):
    assert answer["success"], answer
drawers, text = tools._get_collection(), "Jars are sterilised at 110 degrees"
miner.add_drawer(drawers, "apiary", "docs", text, "/home/ana/apiary/jars.md", 0, "mempalace")
