"""Runs a Caffe net with OpenCV."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .caffe_net import net_inputs
from .caffe_weights import write_weights
from .options import FOLDER
from .refusal import NO_LIBRARY, Refusal
from .runtime import Declared, Runtime, Tensor

_PROTOTXT = FOLDER / "net.prototxt"
_MADE_UP_WEIGHTS = FOLDER / "net.caffemodel"


class Model(Runtime):
    title = "OpenCV"

    def version(self) -> str:
        return str(cv2.__version__)

    def prepare(self) -> None:
        options = self.options
        if not hasattr(cv2.dnn, "readNetFromCaffe"):
            fault = f"OpenCV {cv2.__version__} no longer reads Caffe nets."
            raise Refusal(f"{fault} Run: pip install 'ailab[caffe]'", NO_LIBRARY)
        if options.threads:
            cv2.setNumThreads(options.threads)
        text = Path(options.model).read_text(encoding="utf-8-sig")
        self._inputs = net_inputs(text)
        # OpenCV refuses a byte-order mark.
        _PROTOTXT.write_text(text, encoding="utf-8")
        if not options.weights:
            shapes = [declared["dims"] for declared in self._inputs]
            write_weights(str(_PROTOTXT), shapes, _MADE_UP_WEIGHTS)

    def load(self) -> None:
        weights = self.options.weights or str(_MADE_UP_WEIGHTS)
        self._net = cv2.dnn.readNetFromCaffe(str(_PROTOTXT), weights)

    def inputs(self) -> list[Declared]:
        return self._inputs

    def output_names(self) -> list[str]:
        return list(self._net.getUnconnectedOutLayersNames())

    def bind(self, tensors: Sequence[Tensor]) -> Callable[[], Sequence[Any]]:
        names = [declared["name"] for declared in self._inputs]
        self._feed = dict(zip(names, tensors, strict=True))
        self._output_names = self.output_names()
        # For each run, the ticks of each layer.
        self._ticks: list[Tensor] = []
        if self.options.profile:
            return self._run_profiled
        return self._run

    def write_profile(self, path: Path) -> None:
        by_layer = np.array(self._ticks).T * 1e6 / cv2.getTickFrequency()
        layers = []
        for name, times in zip(self._net.getLayerNames(), by_layer, strict=True):
            # A layer that was fused into another, or has nothing to do, is never timed.
            if times.any():
                op_type = self._net.getLayer(name).type
                layers.append({"name": name, "op_type": op_type, "times": times.tolist()})
        path.write_text(json.dumps(layers))

    def _run(self) -> Sequence[Any]:
        for name, tensor in self._feed.items():
            self._net.setInput(tensor, name)
        return self._net.forward(self._output_names)

    def _run_profiled(self) -> Sequence[Any]:
        outputs = self._run()
        _, ticks = self._net.getPerfProfile()
        self._ticks.append(np.ravel(ticks))
        return outputs
