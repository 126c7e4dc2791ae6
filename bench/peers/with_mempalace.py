"""MemPalace: one drawer for each turn, found with its default hybrid search."""

from pathlib import Path

from mempalace.embedding import get_embedding_function
from mempalace.palace import get_backend_for_palace, get_collection
from mempalace.searcher import search_memories

from bench.peers.embedder import Embedder

BATCH = 1000  # as in MemPalace's own miners


def load_model(model: Path, vectors: Path | None) -> None:
    """Load MemPalace's own embedder, or put ready vectors in the place of its model."""
    embed = get_embedding_function()  # one object, shared by every palace of this process
    if vectors:
        embedder = Embedder(model, vectors)
        embed._forward = lambda texts: [embedder.vector(text) for text in texts]
    embed(["Load the model."])


class Palace:
    """One palace, on the default Chroma backend."""

    def __init__(self, folder: Path) -> None:
        self._path = str(folder)
        self._drawers = get_collection(self._path)

    def add(self, turns: list[dict[str, str]]) -> None:
        """File the turns in batches, with each conversation as a source file."""
        place = {"wing": "bench", "room": "general"}
        for start in range(0, len(turns), BATCH):
            batch = turns[start : start + BATCH]
            self._drawers.add(
                ids=[turn["key"] for turn in batch],
                documents=[turn["text"] for turn in batch],
                metadatas=[
                    {**place, "source_file": turn["conversation"], "chunk_index": index}
                    for index, turn in enumerate(batch, start)
                ],
            )

    def count(self) -> int:
        """Return the number of stored turns."""
        return get_collection(self._path).count()

    def search(self, text: str, limit: int) -> list[str]:
        """Return the keys of the best turns, with no cut-off by distance."""
        found = search_memories(text, self._path, n_results=limit)
        if "error" in found or found.get("fallback"):
            raise RuntimeError(f"MemPalace's hybrid search failed: {found}")
        return [hit["drawer_id"] for hit in found["results"]]

    def close(self) -> None:
        """Release the palace's files."""
        get_backend_for_palace(self._path).close_palace(self._path)
