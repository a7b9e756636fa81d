"""Reading the weights of an ONNX graph, and writing another graph operator by operator."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voxtrace.core.arrays import Floats
from voxtrace.core.errors import require

onnx = require("onnx", "neural")


class Layer(NamedTuple):
    weights: list[Floats]
    attributes: dict[str, Any]


class Graph:
    """One that takes a published graph's place: it has the same input, output and metadata. Tensors are names."""

    def __init__(self, published: bytes) -> None:
        self._published = onnx.load_from_string(published)
        graph = self._published.graph
        self._weights = {tensor.name: tensor for tensor in graph.initializer}
        self._weights |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self.input: str = graph.input[0].name

    def layers(self, operator: str) -> list[Layer]:
        """The published ones of this kind, in order. Their names differ between exports, but their order does not."""
        return [
            Layer(
                [onnx.numpy_helper.to_array(self._weights[name]) for name in node.input if name in self._weights],
                {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute},
            )
            for node in self._published.graph.node
            if node.op_type == operator
        ]

    def weights(self, name: str) -> Floats:
        return np.asarray(onnx.numpy_helper.to_array(self._weights[name]))

    def __call__(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Add a node, and give its output. An input that is not a name is a constant."""
        domain, _, operator = operator.rpartition(".")
        names, output = list(map(self._named, inputs)), f"{operator}{len(self._nodes)}"
        self._nodes.append(onnx.helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def finished(self, result: str) -> bytes:
        inputs, outputs = self._published.graph.input[:1], self._published.graph.output[:1]
        last = onnx.helper.make_node("Identity", [result], [outputs[0].name])
        graph = onnx.helper.make_graph([*self._nodes, last], "tuned", inputs, outputs, self._constants)
        opsets = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid("com.microsoft", 1)]
        model = onnx.helper.make_model(graph, ir_version=8, opset_imports=opsets)
        model.metadata_props.extend(self._published.metadata_props)
        return bytes(model.SerializeToString())

    def _named(self, value: str | ArrayLike) -> str:
        if isinstance(value, str):
            return value
        array, name = np.asarray(value), f"constant{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(array.astype("f") if array.dtype == float else array, name))
        return name


def quantised(weights: Floats, levels: int = 127, *, carry: bool = False) -> tuple[NDArray[np.int8], Floats]:
    """(..., inputs, outputs) → the weights in whole steps, and each output's step.

    With `carry`, each rounding error goes into the next weight. Errors then cancel where neighbouring inputs are alike.
    """
    steps = np.maximum(abs(weights).max(-2), 1e-12) / levels
    exact = weights / steps[..., None, :]
    whole = np.diff(np.rint(exact.cumsum(-2, dtype=float)), axis=-2, prepend=0) if carry else np.rint(exact)
    return whole.clip(-levels, levels).astype(np.int8), steps
