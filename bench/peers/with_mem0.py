"""Mem0: turns stored as they are in a local Qdrant, with no language model."""

from pathlib import Path
from typing import Any
from unittest.mock import patch

from mem0 import Memory
from mem0.embeddings.base import EmbeddingBase
from mem0.utils.factory import EmbedderFactory, LlmFactory
from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma

from bench.peers.embedder import WIDTH, Embedder

USER = "bench"


class Embedding(EmbeddingBase):
    """The minimal embedder, behind Mem0's interface."""

    def __init__(self, model: Path, vectors: Path | None) -> None:
        super().__init__()
        self._embedder = Embedder(model, vectors)
        self.embed("Load the model.")

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        """Return a text's unit vector."""
        return self._embedder.vector(text).tolist()


def load_keywords() -> Any:
    """Load spaCy's pipelines, and return fastembed's BM25 encoder.

    The hub's `Qdrant/bm25` holds only stop-word lists. spaCy's English list stands in for it.
    """
    from fastembed import SparseTextEmbedding
    from spacy.lang.en.stop_words import STOP_WORDS

    if get_nlp_full() is None or get_nlp_lemma() is None:  # Mem0 would carry on without them
        raise RuntimeError("Mem0 could not load spaCy's en_core_web_sm.")
    return SparseTextEmbedding("Qdrant/bm25", specific_model_path=".", stopwords=STOP_WORDS)


class Memories:
    """One user's memories, on disk."""

    def __init__(self, folder: Path, embedding: Embedding, bm25: Any = None) -> None:
        qdrant = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": WIDTH}
        config = {
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "history_db_path": str(folder / "history.db"),
        }
        # Mem0's configuration admits only its own providers, and always builds an LLM client.
        with (
            patch.object(EmbedderFactory, "create", return_value=embedding),
            patch.object(LlmFactory, "create", return_value=None),
        ):
            self._memory = Memory.from_config(config)
        self._qdrant = self._memory.vector_store
        self._qdrant._bm25_encoder = bm25
        self._keys: dict[str, str] = {}

    def add(self, turns: list[dict[str, str]]) -> None:
        """Store the turns in one call."""
        messages = [{"role": "user", "content": turn["text"]} for turn in turns]
        added = self._memory.add(messages, user_id=USER, infer=False)["results"]
        self._keys |= {each["id"]: turn["key"] for each, turn in zip(added, turns, strict=True)}

    def count(self) -> int:
        """Return the number of stored turns."""
        return self._qdrant.client.count(self._qdrant.collection_name).count

    def search(self, text: str, limit: int) -> list[str]:
        """Return the keys of the best turns."""
        found = self._memory.search(text, top_k=limit, filters={"user_id": USER}, threshold=0)
        return [self._keys[hit["id"]] for hit in found["results"]]

    def close(self) -> None:
        """Release the store's files."""
        self._qdrant.client.close()
        self._memory.close()
