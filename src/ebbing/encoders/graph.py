"""Building an int8 ONNX graph of a RoBERTa classifier from its published weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ebbing.core.arrays import Floats

_RUNTIME = "com.microsoft"  # the domain of onnxruntime's fused operators
_FIRST_POSITION, _EPSILON = 2, 1e-5
_LARGEST = 63  # with 7 bits, sums can't saturate on CPUs without VNNI


class _Builder:
    def __init__(self, weight: Callable[[str], Floats], heads: int) -> None:
        self.weight, self.heads = weight, heads
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, kind: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """Add an operator, whose inputs are names or arrays, and return its output's name."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, name: str, values: str) -> str:
        matrix, scale = _quantized(self.weight(f"{name}.weight"), _LARGEST)
        inputs = (matrix.T, scale, np.zeros(len(scale), np.int8), self.weight(f"{name}.bias"))
        return self.node("DynamicQuantizeMatMul", values, *inputs, domain=_RUNTIME)

    def norm(self, name: str, values: str, skipped: str) -> str:
        weights = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.node(
            "SkipLayerNormalization", values, skipped, *weights, domain=_RUNTIME, epsilon=_EPSILON
        )

    def embeddings(self) -> str:
        name = "roberta.embeddings"
        words, scale = _quantized(self.weight(f"{name}.word_embeddings.weight"), 127)
        places = self.weight(f"{name}.position_embeddings.weight")[_FIRST_POSITION:]
        places = places + self.weight(f"{name}.token_type_embeddings.weight")
        found = self.node("Cast", self.node("Gather", words, "ids"), to=TensorProto.FLOAT)
        found = self.node("Mul", found, self.node("Gather", scale[:, None], "ids"))
        return self.norm(name, found, self.node("Gather", places, "positions"))

    def layer(self, name: str, state: str, asking: str) -> str:
        """Return the next state of the tokens in `asking`, which attend to all in `state`."""
        sources = {"query": asking, "key": state, "value": state}
        inputs = (self.linear(f"{name}.attention.self.{k}", v) for k, v in sources.items())
        mixed = self.node("MultiHeadAttention", *inputs, domain=_RUNTIME, num_heads=self.heads)
        mixed = self.linear(f"{name}.attention.output.dense", mixed)
        state = self.norm(f"{name}.attention.output", mixed, asking)
        wide = self.node("Gelu", self.linear(f"{name}.intermediate.dense", state), domain=_RUNTIME)
        return self.norm(f"{name}.output", self.linear(f"{name}.output.dense", wide), state)

    def exact(self, name: str, values: str) -> str:
        product = self.node("MatMul", values, self.weight(f"{name}.weight").T)
        return self.node("Add", product, self.weight(f"{name}.bias"))


def _quantized(matrix: Floats, largest: int) -> tuple[Any, Floats]:
    """Return whole numbers, and each row's scale."""
    scale = (np.maximum(matrix.max(axis=1), -matrix.min(axis=1)) / largest).clip(1e-12)
    scaled = matrix / scale[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scale


def classifier_graph(
    weight: Callable[[str], Floats], *, layers: int, heads: int, tags: bool
) -> bytes:
    """Return a graph from `ids` and `positions`, each of shape (1, tokens), to class chances.

    With `tags`, a second output gives chances for each token.
    """
    builder = _Builder(weight, heads)
    state = builder.embeddings()
    for number in range(layers):
        is_last = number == layers - 1 and not tags  # of which only the first token is read
        asking = builder.node("Gather", state, [0], axis=1) if is_last else state
        state = builder.layer(f"roberta.encoder.layer.{number}", state, asking)
    first = builder.node("Gather", state, [0], axis=1)
    pooled = builder.node("Tanh", builder.exact("classifier.dense", first))
    logits = [builder.exact("classifier.out_proj", pooled)]
    logits += [builder.exact("tags", state)] if tags else []
    chances = [builder.node("Softmax", each) for each in logits]
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("ids", "positions")
    ]
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in chances]
    graph = helper.make_graph(builder.nodes, "classifier", inputs, outputs, builder.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
    return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())
