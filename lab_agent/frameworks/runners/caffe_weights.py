"""Makes up the weights of a Caffe net that has none, so that it can be timed."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .protobuf import field, varint
from .signature import Input

_LEARNED = (
    "Convolution",
    "Deconvolution",
    "InnerProduct",
    "BatchNorm",
    "Scale",
    "PReLU",
    "Normalize",
)


class _Probe:
    """Stands in for a layer with weights while OpenCV works out the net's shapes, and notes what weights it needs."""

    def __init__(self, kind: str, params: dict[str, Any]) -> None:
        self.kind = kind
        self.params = params
        self.blobs: list[list[int]] = []

    def getMemoryShapes(self, inputs: list[list[int]]) -> list[list[int]]:
        shape, params = list(inputs[0]), self.params
        count, bias = params.get("num_output", 0), params.get("bias_term", self.kind != "Scale")
        if self.kind in ("Convolution", "Deconvolution"):
            kernel, sizes = zip(*self._windows(shape[2:]), strict=True)
            outer, inner = (count, shape[1]) if self.kind == "Convolution" else (shape[1], count)
            self.blobs = [[outer, inner // params.get("group", 1), *kernel], *[[count]] * bias]
            return [[shape[0], count, *sizes]]
        if self.kind == "InnerProduct":
            axis = params.get("axis", 1)
            weights = [count, math.prod(shape[axis:])]
            self.blobs = [weights[::-1] if params.get("transpose") else weights, *[[count]] * bias]
            return [[*shape[:axis], count]]
        if self.kind == "BatchNorm":
            self.blobs = [[shape[1]], [shape[1]], [1]]
        elif self.kind == "Scale":
            self.blobs = [[shape[1]]] * ((len(inputs) == 1) + bias)
        else:
            self.blobs = [
                [1 if params.get("channel_shared", self.kind == "Normalize") else shape[1]]
            ]
        return [shape]

    def _windows(self, sizes: Sequence[int]) -> Iterator[tuple[int, int]]:
        """For each spatial axis, the kernel's size and the output's."""
        for axis, size in enumerate(sizes):
            kernel, stride = self._along(axis, "kernel_size", 1), self._along(axis, "stride", 1)
            reach = (
                self._along(axis, "dilation", 1) * (kernel - 1)
                + 1
                - 2 * self._along(axis, "pad", 0)
            )
            yield (
                kernel,
                (size - reach) // stride + 1
                if self.kind == "Convolution"
                else stride * (size - 1) + reach,
            )

    def _along(self, axis: int, name: str, default: int) -> int:
        given = self.params.get(
            f"{name.removesuffix('_size')}_{'hwd'[axis]}", self.params.get(name, default)
        )
        return int(given[axis] if isinstance(given, list | tuple) else given)


def write_weights(prototxt: str, inputs: Sequence[Input], path: Path) -> None:
    """Write a .caffemodel. The numbers of its fields are caffe.proto's."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for name, probe in _probe(prototxt, inputs).items():
            layer = field(1, name.encode())
            for shape in probe.blobs:
                values = random.random(shape, dtype=np.float32)
                # Scaled so that activations neither overflow nor become denormal, which would change the timing.
                values = (
                    (values - 0.5) * math.sqrt(24 / math.prod(shape[1:]))
                    if shape[1:]
                    else values + 0.5
                )
                layer += field(
                    7, field(7, field(1, b"".join(map(varint, shape)))) + field(5, values.tobytes())
                )
            file.write(field(100, layer))


def _probe(prototxt: str, inputs: Sequence[Input]) -> dict[str, _Probe]:
    made: list[_Probe] = []

    def make(kind: str, params: dict[str, Any], blobs: object) -> _Probe:
        made.append(_Probe(kind, params))
        return made[-1]

    # OpenCV keeps no reference to what it is given.
    makers: dict[str, Any] = {kind: partial(make, kind) for kind in _LEARNED}
    for kind, maker in makers.items():
        cv2.dnn_registerLayer(kind, maker)
    try:
        net, probes = cv2.dnn.readNetFromCaffe(prototxt), {}
        for name in net.getLayerNames():
            # A layer is not told its name, but it is made when it is first asked for.
            net.getLayer(name)
            if made:
                probes[name] = made.pop()
        net.getLayersShapes([list(one.dims) for one in inputs])
        return probes
    finally:
        for kind in makers:
            cv2.dnn_unregisterLayer(kind)
