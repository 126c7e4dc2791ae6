"""Building ONNX graphs, mostly in int8, from models' published weights."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ebbing.core.arrays import Floats

Weight = Callable[[str], Floats]  # a copy of one, by its published name
RUNTIME = "com.microsoft"  # the domain of onnxruntime's fused operators
HEADS = 12
_LARGEST = 63  # with 7 bits, sums can't saturate on CPUs without VNNI
_BLOCK = 128  # values that share a scale


class Builder:
    """The parts that such models share. Each method returns the name of its output."""

    def __init__(self, weight: Weight, epsilon: float) -> None:
        self.weight, self.epsilon = weight, epsilon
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
        """Multiply by a matrix in whole numbers."""
        matrix, scale = quantized(self.weight(f"{name}.weight"), _LARGEST)
        inputs = (matrix.T, scale, np.zeros(len(scale), np.int8), self.weight(f"{name}.bias"))
        return self.node("DynamicQuantizeMatMul", values, *inputs, domain=RUNTIME)

    def exact(self, name: str, values: str) -> str:
        """Multiply by a matrix in full precision."""
        product = self.node("MatMul", values, self.weight(f"{name}.weight").T)
        return self.node("Add", product, self.weight(f"{name}.bias"))

    def norm(self, name: str, values: str, skipped: Any) -> str:
        """Add and normalise."""
        weights = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        kind = "SkipLayerNormalization"
        return self.node(kind, values, skipped, *weights, domain=RUNTIME, epsilon=self.epsilon)

    def words(self, name: str) -> str:
        """Look up the vectors of the input `ids`."""
        words, scale = quantized(self.weight(f"{name}.word_embeddings.weight"), 127)
        found = self.node("Cast", self.node("Gather", words, "ids"), to=TensorProto.FLOAT)
        return self.node("Mul", found, self.node("Gather", scale[:, None], "ids"))

    def after_attention(self, name: str, asking: str, mixed: str) -> str:
        """Finish a layer."""
        mixed = self.linear(f"{name}.attention.output.dense", mixed)
        state = self.norm(f"{name}.attention.output", mixed, asking)
        wide = self.node("Gelu", self.linear(f"{name}.intermediate.dense", state), domain=RUNTIME)
        return self.norm(f"{name}.output", self.linear(f"{name}.output.dense", wide), state)

    def finished(
        self, ranks: Mapping[str, int], results: Sequence[str], *, whole_numbers: bool = True
    ) -> bytes:
        """Return the graph from inputs of these ranks to some results."""
        kind = TensorProto.INT64 if whole_numbers else TensorProto.FLOAT
        inputs = [
            helper.make_tensor_value_info(name, kind, [None] * n) for name, n in ranks.items()
        ]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in results]
        graph = helper.make_graph(self.nodes, "model", inputs, outputs, self.constants)
        self.constants.clear()
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        return bytes(model.SerializeToString())


class BlockwiseBuilder(Builder):
    """For a model with a few very large activations, which one scale for all would ruin."""

    def linear(self, name: str, values: str) -> str:
        """Multiply in whole numbers, with a scale for each block. It takes twice as long."""
        matrix = self.weight(f"{name}.weight")
        outputs, inputs = matrix.shape
        blocks, scale = quantized(matrix.reshape(-1, _BLOCK), 127)
        blocks = (blocks.view(np.uint8) ^ 128).reshape(outputs, -1, _BLOCK)  # 128 stands for 0
        shape = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        product = self.node(
            "MatMulNBits", values, blocks, scale.reshape(outputs, -1), domain=RUNTIME, **shape
        )
        return self.node("Add", product, self.weight(f"{name}.bias"))


def quantized(matrix: Floats, largest: int) -> tuple[Any, Floats]:
    """Return whole numbers, and each row's scale. The matrix is overwritten."""
    scale = (np.maximum(matrix.max(axis=1), -matrix.min(axis=1)) / largest).clip(1e-12)
    matrix /= scale[:, None]
    return np.rint(matrix, out=matrix).astype(np.int8), scale
