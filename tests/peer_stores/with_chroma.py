"""A Chroma folder as Memory System For AI is said to keep: two entries for each experience.

Its source is not available, so the metadata is a guess, made in two ways.
"""

import chromadb

entries = chromadb.PersistentClient(".memory_system/chroma_db").create_collection("experiences")
question, answer = "Why did the sourdough not rise?", "The starter was too cold"
pair = {"question": question, "answer": answer, "timestamp": "2025-02-03T10:00:00+00:00"}
for id, document, metadata in (
    ("e1_q", question, {**pair, "memory_id": "e1", "project": "bakery"}),
    ("e1_a", answer, {**pair, "memory_id": "e1", "project": "bakery"}),
    ("e2_question", "How do I get a darker crust?", {"type": "question", "created_at": 1738663200}),
    ("e2_answer", "Bake with steam at first", {"type": "answer", "created_at": 1738663200}),
    ("s1", "The rye recipe is finished", {"type": "summary", "timestamp": "2025-02-05"}),
):
    entries.add(ids=[id], documents=[document], metadatas=[metadata], embeddings=[[1.0, 0.0]])
