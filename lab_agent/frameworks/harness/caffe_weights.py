"""Makes up the weights of a Caffe net that has none, so that it can be timed."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

Shape = list[int]

_WITH_WEIGHTS = (
    *("Convolution", "Deconvolution", "InnerProduct"),
    *("BatchNorm", "Scale", "PReLU", "Normalize"),
)
# Fields of caffe.proto.
_NET_LAYER = 100
_LAYER_NAME = 1
_LAYER_BLOB = 7
_BLOB_DATA = 5
_BLOB_SHAPE = 7
_SHAPE_DIMS = 1


class _Probe:
    """Stands in for a layer while OpenCV works out the net's shapes, and notes its weights'."""

    def __init__(self, kind: str, params: dict[str, Any]) -> None:
        self._kind = kind
        self._params = params
        self.blobs: list[Shape] = []

    def getMemoryShapes(self, inputs: list[Shape]) -> list[Shape]:
        """OpenCV calls this, for the shapes of the layer's outputs."""
        shape = list(inputs[0])
        if self._kind in ("Convolution", "Deconvolution"):
            return [self._convolution(shape)]
        if self._kind == "InnerProduct":
            return [self._inner_product(shape)]
        self.blobs = self._channel_blobs(shape[1], len(inputs))
        return [shape]

    def _convolution(self, shape: Shape) -> Shape:
        batch, channels, *sizes = shape
        count = self._params.get("num_output", 0)
        groups = self._params.get("group", 1)
        kernel = [self._along(axis, "kernel_size", 1) for axis in range(len(sizes))]
        if self._kind == "Convolution":
            self._note_with_bias([count, channels // groups, *kernel])
        else:
            self._note_with_bias([channels, count // groups, *kernel])
        output_sizes = [self._output_size(axis, size) for axis, size in enumerate(sizes)]
        return [batch, count, *output_sizes]

    def _inner_product(self, shape: Shape) -> Shape:
        count = self._params.get("num_output", 0)
        axis = self._params.get("axis", 1)
        weights = [count, math.prod(shape[axis:])]
        if self._params.get("transpose"):
            weights.reverse()
        self._note_with_bias(weights)
        return [*shape[:axis], count]

    def _note_with_bias(self, weights: Shape) -> None:
        self.blobs = [weights]
        if self._params.get("bias_term", True):
            self.blobs.append([self._params.get("num_output", 0)])

    def _channel_blobs(self, channels: int, input_count: int) -> list[Shape]:
        if self._kind == "BatchNorm":
            return [[channels], [channels], [1]]
        if self._kind == "Scale":
            # A second input takes the place of the scales.
            blobs = [[channels]] if input_count == 1 else []
            if self._params.get("bias_term", False):
                blobs.append([channels])
            return blobs
        if self._params.get("channel_shared", self._kind == "Normalize"):
            return [[1]]
        return [[channels]]

    def _output_size(self, axis: int, size: int) -> int:
        stride = self._along(axis, "stride", 1)
        span = self._along(axis, "dilation", 1) * (self._along(axis, "kernel_size", 1) - 1) + 1
        reach = span - 2 * self._along(axis, "pad", 0)
        if self._kind == "Convolution":
            return (size - reach) // stride + 1
        return stride * (size - 1) + reach

    def _along(self, axis: int, name: str, default: int) -> int:
        """A setting may be given for one axis, as in `kernel_h`, for each, or for all."""
        for_axis = f"{name.removesuffix('_size')}_{'hwd'[axis]}"
        given = self._params.get(for_axis, self._params.get(name, default))
        if isinstance(given, list | tuple):
            return int(given[axis])
        return int(given)


def write_weights(prototxt: str, input_shapes: Sequence[Shape], path: Path) -> None:
    """Write a .caffemodel."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for name, probe in _probe(prototxt, input_shapes).items():
            layer = _field(_LAYER_NAME, name.encode())
            for shape in probe.blobs:
                layer += _field(_LAYER_BLOB, _blob(shape, random))
            file.write(_field(_NET_LAYER, layer))


def _blob(shape: Shape, random: np.random.Generator) -> bytes:
    values = random.random(shape, dtype=np.float32)
    # Activations must neither overflow nor become denormal, which would change the timing.
    if len(shape) > 1:
        values = (values - 0.5) * math.sqrt(24 / math.prod(shape[1:]))
    else:
        values += 0.5
    dims = _field(_SHAPE_DIMS, b"".join(_varint(size) for size in shape))
    return _field(_BLOB_SHAPE, dims) + _field(_BLOB_DATA, values.tobytes())


def _probe(prototxt: str, input_shapes: Sequence[Shape]) -> dict[str, _Probe]:
    made: list[_Probe] = []

    def make(kind: str, params: dict[str, Any], blobs: object) -> _Probe:
        made.append(_Probe(kind, params))
        return made[-1]

    # OpenCV keeps no reference to what it is given.
    makers: dict[str, Any] = {kind: partial(make, kind) for kind in _WITH_WEIGHTS}
    for kind, maker in makers.items():
        cv2.dnn_registerLayer(kind, maker)
    try:
        net = cv2.dnn.readNetFromCaffe(prototxt)
        probes = {}
        for name in net.getLayerNames():
            # A layer is not told its name, but it is made when it is first asked for.
            net.getLayer(name)
            if made:
                probes[name] = made.pop()
        net.getLayersShapes(input_shapes)
        return probes
    finally:
        for kind in makers:
            cv2.dnn_unregisterLayer(kind)


def _field(number: int, content: bytes) -> bytes:
    """A protobuf field with a length. The lab's own encoder is not on the device."""
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    head = bytearray()
    while value >= 0x80:
        head.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*head, value])
