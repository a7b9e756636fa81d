"""CAM++ (Wang et al., 2023): a small ResNet over the spectrogram, three dense blocks over time, and pooling."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voxtrace.core.arrays import Floats
from voxtrace.models.tuned.builder import Graph, Layer, quantised

_BLOCKS = (12, 1), (24, 2), (16, 2)  # their layers, and the dilation of those
_SEGMENT = 100  # frames, over which each layer pools its context
_LIMIT = 32  # of the ResNet's activations. Batch normalisation keeps most of them near 1
_POSITIVE = np.float32(_LIMIT / 255), np.uint8(0)  # a step and a zero point. Clipping to this range is a ReLU too
_SIGNED = np.float32(2 * _LIMIT / 255), np.uint8(128)


class _Segments(NamedTuple):
    numbers: str
    """(frames,): each one's segment."""
    context: str
    """(segments, frames): the weights that give a segment's mean plus the whole recording's."""


def write(published: bytes) -> bytes:
    """For one recording at a time. Each step takes the next of the published layers."""
    node = Graph(published)
    convolutions, norms = iter(node.layers("Conv")), iter(node.layers("BatchNormalization"))
    x = _resnet(node, convolutions)
    x = node("Relu", _convolved(node, node("Reshape", x, [1, 320, -1]), next(convolutions)))
    x = node("Transpose", node("Squeeze", x, [0]))  # (frames, channels), as products in int8 need it
    length = node("Gather", node("Shape", x), 0)
    frames = node("Range", 0, length, 1)
    segments = _segments(node, frames, length)
    for layers, dilation in _BLOCKS:
        taps = node("Add", node("Unsqueeze", frames, [1]), [0, dilation, 2 * dilation])
        for _ in range(layers):
            hidden = node("Relu", _projected(node, x, next(norms), next(convolutions)))
            neighbours = node("Flatten", node("Gather", node("Pad", hidden, [dilation, 0, dilation, 0]), taps))
            local = _product(node, neighbours, *_as_matrix(next(convolutions)))
            mask = _mask(node, hidden, segments, next(convolutions), next(convolutions))
            x = node("Concat", x, node("Mul", local, mask), axis=1)
        x = _projected(node, x, next(norms), next(convolutions))
    (weights, _), (gains, offsets) = _as_matrix(next(convolutions)), _affine(next(norms))
    return node.finished(node("Gemm", _pooled(node, node("Relu", x), length), weights * gains, offsets))


def _resnet(node: Graph, convolutions: Iterator[Layer]) -> str:
    """(1, frames, bands) → (1, channels, bands / 8, frames), in bytes throughout."""

    def convolved(x: str, into: tuple[np.float32, np.uint8]) -> str:
        (kernels, biases), attributes = next(convolutions)
        whole, steps = quantised(kernels.reshape(len(kernels), -1).T, carry=True)
        whole_biases = np.rint(biases / steps / _POSITIVE[0]).astype(np.int32)
        weights = whole.T.reshape(kernels.shape), steps, np.int8(0)
        return node("QLinearConv", x, *_POSITIVE, *weights, *into, whole_biases, **attributes)

    image = node("Unsqueeze", node("Transpose", node.input, perm=[0, 2, 1]), [1])
    x = node("QuantizeLinear", _convolved(node, image, next(convolutions)), *_POSITIVE)
    for strides in (True, False, True, False):
        residual = convolved(convolved(x, _POSITIVE), _SIGNED)
        shortcut = (convolved(x, _SIGNED), *_SIGNED) if strides else (x, *_POSITIVE)
        x = node("com.microsoft.QLinearAdd", residual, *_SIGNED, *shortcut, *_POSITIVE)
    return node("DequantizeLinear", convolved(x, _POSITIVE), *_POSITIVE)


def _segments(node: Graph, frames: str, length: str) -> _Segments:
    numbers = node("Div", frames, _SEGMENT)
    every = node("Unsqueeze", node("Range", 0, node("Add", node("ReduceMax", numbers, keepdims=0), 1), 1), [1])
    members = node("CastLike", node("Equal", every, numbers), 0.0)
    means = node("Div", members, node("ReduceSum", members, [1]))
    return _Segments(numbers, node("Add", means, node("Reciprocal", node("CastLike", length, 0.0))))


def _mask(node: Graph, hidden: str, segments: _Segments, first: Layer, second: Layer) -> str:
    """It is the same throughout a segment, so it is computed once for each. The published graph does every frame."""
    x = node("Relu", node("Gemm", node("MatMul", segments.context, hidden), *_as_matrix(first)))
    return node("Gather", node("Sigmoid", node("Gemm", x, *_as_matrix(second))), segments.numbers)


def _projected(node: Graph, x: str, norm: Layer, convolution: Layer) -> str:
    """Batch normalisation, a ReLU and a linear layer."""
    gains, offsets = _affine(norm)
    deviations, means = abs(norm.weights[0]), norm.weights[1]
    usual = deviations * np.logaddexp(0, 1.7 * means / np.maximum(deviations, 1e-6)) / 1.7  # about a rectified mean
    return _product(node, node("Relu", node("Add", node("Mul", x, gains), offsets)), *_as_matrix(convolution), usual)


def _product(node: Graph, x: str, weights: Floats, biases: Floats, usual: Floats | None = None) -> str:
    """The biases make up for what rounding does to the `usual` input.

    Without VNNI, x86 clips a sum of two products that are both near their greatest. After a ReLU that is rare.
    """
    whole, steps = quantised(weights)
    if usual is not None:
        biases = biases + usual @ (weights - whole * steps)
    return node("com.microsoft.DynamicQuantizeMatMul", x, whole, steps, "", biases)


def _pooled(node: Graph, x: str, length: str) -> str:
    """(1, 2 × channels): the mean, and the sample's standard deviation."""
    mean = node("ReduceMean", x, axes=[0])
    squares = node("ReduceSumSquare", node("Sub", x, mean), axes=[0])
    return node(
        "Concat", mean, node("Sqrt", node("Div", squares, node("CastLike", node("Sub", length, 1), 0.0))), axis=1
    )


def _convolved(node: Graph, x: str, convolution: Layer) -> str:
    return node("Conv", x, *convolution.weights, **convolution.attributes)


def _as_matrix(convolution: Layer) -> tuple[Floats, Floats]:
    """(taps × inputs, outputs), and the biases."""
    kernels, *biases = convolution.weights
    return kernels.T.reshape(-1, len(kernels)), biases[0] if biases else np.zeros(len(kernels), np.float32)


def _affine(norm: Layer) -> tuple[Floats, Floats]:
    scales, shifts, means, variances = norm.weights
    gains = scales / np.sqrt(variances + norm.attributes["epsilon"])
    return gains, shifts - gains * means
