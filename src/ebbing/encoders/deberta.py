"""The graph of a DeBERTa-v3 classifier of twelve layers, and its inputs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ebbing.core.arrays import Floats, Integers

if TYPE_CHECKING:
    from ebbing.encoders.graph import Builder, Weight

START, END = 1, 2  # two tokens' ids
MOST_TOKENS = 128  # beyond it, the model's distances share vectors, which is not built here
_LAYERS, _NO_DISTANCE, _EPSILON = 12, 256, 1e-7
_SCALE = (3 * 64) ** -0.5  # three scores of 64 terms are summed


def inputs(tokens: Sequence[int]) -> dict[str, Integers]:
    """Return what the graph takes for one row of tokens.

    Each token is scored against each distance. The last two inputs tell which of those scores
    belongs to a pair of tokens.
    """
    count = len(tokens)
    own, other, width = np.arange(count)[:, None], np.arange(count), 2 * count - 1
    apart = own - other + count - 1
    return {
        "ids": np.array([tokens], np.int64),
        "distances": np.arange(width) + MOST_TOKENS - count,
        "by_query": own * width + apart,
        "by_key": other * width + apart,
    }


def graph(weight: "Weight", *, tags: bool) -> bytes:
    """Return a graph that gives class chances."""
    from ebbing.encoders.graph import HEADS, RUNTIME, BlockwiseBuilder

    assert not tags
    builder, distances = BlockwiseBuilder(weight, _EPSILON), _distances(weight)
    words = builder.words("deberta.embeddings")
    state = builder.norm("deberta.embeddings", words, builder.node("Sub", words, words))
    for number in range(_LAYERS):
        layer = f"deberta.encoder.layer.{number}"
        name = f"{layer}.attention.self"
        query, key, value = (
            builder.linear(f"{name}.{part}_proj", state) for part in ("query", "key", "value")
        )
        bias = builder.node(
            "Add",
            _by_distance(builder, query, distances, f"{name}.key_proj", "by_query"),
            _by_distance(builder, key, distances, f"{name}.query_proj", "by_key"),
        )
        mixed = builder.node(
            *("MultiHeadAttention", query, key, value, "", "", bias),
            domain=RUNTIME,
            num_heads=HEADS,
            scale=_SCALE,
        )
        if number == _LAYERS - 1:  # of which only the first token is read
            state, mixed = (builder.node("Gather", each, [0], axis=1) for each in (state, mixed))
        state = builder.after_attention(layer, state, mixed)
    pooled = builder.node("Gelu", builder.exact("pooler.dense", state), domain=RUNTIME)
    ranks = {"ids": 2, "distances": 1, "by_query": 2, "by_key": 2}
    return builder.finished(ranks, [builder.node("Softmax", builder.exact("classifier", pooled))])


def _distances(weight: "Weight") -> Floats:
    table = weight("deberta.encoder.rel_embeddings.weight")
    table = table[_NO_DISTANCE - MOST_TOKENS + 1 : _NO_DISTANCE + MOST_TOKENS]
    table = table - table.mean(axis=1, keepdims=True)
    table /= np.sqrt(table.var(axis=1, keepdims=True) + _EPSILON)
    gain, bias = (weight(f"deberta.encoder.LayerNorm.{part}") for part in ("weight", "bias"))
    return np.asarray(table * gain + bias, np.float32)


def _by_distance(builder: "Builder", tokens: str, distances: Floats, name: str, pairs: str) -> str:
    """Return each head's score for each pair of tokens, from one token and their distance."""
    from ebbing.encoders.graph import HEADS

    table = distances @ builder.weight(f"{name}.weight").T + builder.weight(f"{name}.bias")
    table = (_SCALE * table).reshape(len(table), HEADS, -1).transpose(1, 0, 2).astype(np.float32)
    near = builder.node("Gather", table, "distances", axis=1)
    by_head = builder.node("Reshape", tokens, [1, 0, HEADS, -1])
    scores = builder.node(
        "MatMul",
        builder.node("Transpose", by_head, perm=[0, 2, 1, 3]),
        builder.node("Transpose", near, perm=[0, 2, 1]),
    )
    return builder.node("Gather", builder.node("Reshape", scores, [1, HEADS, -1]), pairs, axis=2)
