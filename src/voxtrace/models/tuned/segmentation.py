"""pyannote's segmentation network: SincNet's three convolutions, four LSTMs in int8, and three linear layers."""

import numpy as np

from voxtrace.models.tuned.builder import Graph, Layer, quantised

_FILTERS = "/sincnet/conv1d.0/Concat_2_output_0"
_LINEAR = "linear.0", "linear.1", "classifier"
_LEVELS = 63  # an LSTM's inputs fill their range, so with more, x86 without VNNI would clip their products


def write(published: bytes) -> bytes:
    node = Graph(published)
    x = node("Transpose", _sincnet(node), perm=[2, 0, 1])
    for layer in node.layers("LSTM"):
        x = _lstm(node, x, layer)
    x = node("Transpose", x, perm=[1, 0, 2])
    for name, layer in zip(_LINEAR, node.layers("MatMul"), strict=True):
        x = node("Add", node("MatMul", x, *layer.weights), node.weights(f"{name}.bias"))
        x = node("LogSoftmax" if name == _LINEAR[-1] else "LeakyRelu", x)
    return node.finished(x)


def _sincnet(node: Graph) -> str:
    """Over an image one row high, for which ONNX Runtime has faster kernels than for a sequence."""
    first, *norms = node.layers("InstanceNormalization")
    x = node("Unsqueeze", node("InstanceNormalization", node.input, *first.weights), [2])
    for number, norm in enumerate(norms):
        if number == 0:  # a leaky ReLU of slope −1 is the absolute value, but is fused into the convolution
            x = node("LeakyRelu", node("Conv", x, node.weights(_FILTERS)[:, :, None], strides=[1, 10]), alpha=-1.0)
        else:
            name = f"sincnet.conv1d.{number}"
            x = node("Conv", x, node.weights(f"{name}.weight")[:, :, None], node.weights(f"{name}.bias"))
        x = node("MaxPool", x, kernel_shape=[1, 3], strides=[1, 3])
        x = node("LeakyRelu", node("InstanceNormalization", x, *norm.weights))
    return node("Squeeze", x, [2])


def _lstm(node: Graph, x: str, layer: Layer) -> str:
    """(frames, windows, channels), in both directions."""
    (inputs, input_steps), (recurrent, recurrent_steps) = (quantised(each.mT, _LEVELS) for each in layer.weights[:2])
    zeros, unused = np.zeros(input_steps.shape, np.int8), [""] * 4
    weights, steps = (inputs, recurrent, layer.weights[2]), (input_steps, zeros, recurrent_steps, zeros)
    both = node("com.microsoft.DynamicQuantizeLSTM", x, *weights, *unused, *steps, **layer.attributes)
    return node("Reshape", node("Transpose", both, perm=[0, 2, 1, 3]), [0, 0, -1])
