"""CAM++ as its paper describes it, in the plain operators of an export, with random weights."""

import numpy as np
from networks import SHERPA
from onnx import TensorProto, helper, numpy_helper

SEGMENT = 100


class _Export:
    def __init__(self):
        self.nodes, self.weights, self.random = [], [], np.random.default_rng(0)

    def node(self, operator, *inputs, **attributes):
        self.nodes.append(helper.make_node(operator, inputs, [name := f"cam_layer/{len(self.nodes)}"], **attributes))
        return name

    def constant(self, values, dtype=np.float32):
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), f"weights{len(self.weights)}"))
        return self.weights[-1].name

    def convolved(self, x, *shape, bias=True, gain=1, **attributes):
        kernels = self.random.normal(0, gain / np.prod(shape[1:]) ** 0.5, shape)
        biases = [self.random.normal(0, 0.2, shape[0])] if bias else []
        return self.node("Conv", x, *map(self.constant, [kernels, *biases]), **attributes)

    def normalised(self, x, channels):
        """A few scales are negative, as in the real network."""
        scales, shifts, means = self.random.normal([[1], [0], [0]], [[0.4], [0.2], [0.2]], (3, channels))
        weights = scales, shifts, means, self.random.uniform(0.5, 1.5, channels)
        return self.node("BatchNormalization", x, *map(self.constant, weights), epsilon=1e-5)

    def projected(self, x, channels, outputs, **options):
        return self.convolved(self.node("Relu", self.normalised(x, channels)), outputs, channels, 1, **options)

    def resnet(self, x):
        def square(x, stride=1, inputs=32):
            return self.convolved(x, 32, inputs, 3, 3, pads=[1] * 4, strides=[stride, 1])

        x = self.node("Relu", square(x, inputs=1))
        for stride in (2, 1, 2, 1):
            residual = square(self.node("Relu", square(x, stride)))
            shortcut = x if stride == 1 else self.convolved(x, 32, 32, 1, 1, strides=[2, 1])
            x = self.node("Relu", self.node("Add", residual, shortcut))
        return self.node("Relu", square(x, 2))

    def dense_layer(self, x, channels, dilation, numbers):
        hidden = self.node("Relu", self.projected(x, channels, 128))
        local = self.convolved(hidden, 32, 128, 3, bias=False, gain=3, pads=[dilation] * 2, dilations=[dilation])
        pooled = self.node("AveragePool", hidden, kernel_shape=[SEGMENT], strides=[SEGMENT], ceil_mode=1)
        context = self.node("Add", self.node("Gather", pooled, numbers, axis=2), self.mean(hidden))
        squeezed = self.node("Relu", self.convolved(context, 64, 128, 1, gain=3))
        mask = self.node("Sigmoid", self.convolved(squeezed, 32, 64, 1))
        return self.node("Concat", x, self.node("Mul", local, mask), axis=1)

    def mean(self, x):
        return self.node("ReduceMean", x, axes=[2])


def campplus(blocks=(12, 24, 16), last="Identity"):
    net = _Export()
    zero, one, two, size = (net.constant(number, np.int64) for number in (0, 1, 2, SEGMENT))
    image = net.node("Unsqueeze", net.node("Transpose", "x", perm=[0, 2, 1]), net.constant([1], np.int64))
    x = net.node("Reshape", net.resnet(image), net.constant([1, 320, -1], np.int64))
    x, channels = net.node("Relu", net.convolved(x, 128, 320, 5, pads=[2, 2], strides=[2])), 128
    length = net.node("Gather", net.node("Shape", x), two)
    numbers = net.node("Div", net.node("Range", zero, length, one), size)
    for layers, dilation in zip(blocks, (1, 2, 2), strict=True):
        for _ in range(layers):
            x, channels = net.dense_layer(x, channels, dilation, numbers), channels + 32
        x, channels = net.projected(x, channels, channels // 2), channels // 2
    x = net.node("Relu", x)
    squares = net.node("ReduceSumSquare", net.node("Sub", x, net.mean(x)), axes=[2])
    variance = net.node("Div", squares, net.node("Cast", net.node("Sub", length, one), to=TensorProto.FLOAT))
    pooled = net.node("Concat", net.mean(x), net.node("Sqrt", variance), axis=1)
    vector = net.normalised(net.node("Flatten", net.convolved(pooled, 192, 2 * channels, 1, bias=False)), 192)
    graph = helper.make_graph(
        [*net.nodes, helper.make_node(last, [vector], ["embedding"])],
        "campplus",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N", "T", 80])],
        [helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["N", 192])],
        net.weights,
    )
    network = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(network, SHERPA)
    return network.SerializeToString()
