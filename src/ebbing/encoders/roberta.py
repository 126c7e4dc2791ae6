"""The graph of a RoBERTa classifier of six layers, and its inputs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ebbing.core.arrays import Integers

if TYPE_CHECKING:
    from ebbing.encoders.graph import Weight

START, END = 0, 2  # two tokens' ids
_LAYERS, _FIRST_POSITION = 6, 2


def inputs(tokens: Sequence[int]) -> dict[str, Integers]:
    """Return what the graph takes for one row of tokens."""
    return {"ids": np.array([tokens], np.int64), "positions": np.arange(len(tokens))[None]}


def graph(weight: "Weight", *, tags: bool) -> bytes:
    """Return a graph that gives class chances and, with `tags`, chances for each token too."""
    from ebbing.encoders.graph import HEADS, RUNTIME, Builder

    builder, name = Builder(weight, 1e-5), "roberta.embeddings"
    places = weight(f"{name}.position_embeddings.weight")[_FIRST_POSITION:]
    places = places + weight(f"{name}.token_type_embeddings.weight")
    state = builder.norm(name, builder.words(name), builder.node("Gather", places, "positions"))
    for number in range(_LAYERS):
        name = f"roberta.encoder.layer.{number}"
        is_last = number == _LAYERS - 1 and not tags  # of which only the first token is read
        asking = builder.node("Gather", state, [0], axis=1) if is_last else state
        sources = {"query": asking, "key": state, "value": state}
        parts = (builder.linear(f"{name}.attention.self.{k}", v) for k, v in sources.items())
        mixed = builder.node("MultiHeadAttention", *parts, domain=RUNTIME, num_heads=HEADS)
        state = builder.after_attention(name, asking, mixed)
    first = builder.node("Gather", state, [0], axis=1)
    pooled = builder.node("Tanh", builder.exact("classifier.dense", first))
    logits = [builder.exact("classifier.out_proj", pooled)]
    logits += [builder.exact("tags", state)] if tags else []
    return builder.finished(
        {"ids": 2, "positions": 2}, [builder.node("Softmax", each) for each in logits]
    )
