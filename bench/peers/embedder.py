"""A minimal embedder, which takes a ready vector where there is one."""

import hashlib
import sqlite3
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

WIDTH = 384
MAX_TOKENS = 256


class Embedder:
    """Mean pooling over one unpadded text at a time, on one thread."""

    def __init__(self, model: Path, vectors: Path | None) -> None:
        self._tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._model = onnxruntime.InferenceSession(
            str(model / "model.onnx"), options, providers=["CPUExecutionProvider"]
        )
        self._ready = sqlite3.connect(f"{vectors.as_uri()}?mode=ro", uri=True) if vectors else None

    def vector(self, text: str) -> NDArray[np.float32]:
        """Return a text's unit vector."""
        if self._ready:
            digest = hashlib.sha256(text.encode()).digest()
            query = "SELECT vector FROM vectors WHERE digest = ?"
            if row := self._ready.execute(query, [digest]).fetchone():
                return np.frombuffer(row[0], np.float16).astype(np.float32)
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        pooled = self._model.run(None, inputs)[0][0].mean(axis=0)
        return pooled / np.linalg.norm(pooled)
