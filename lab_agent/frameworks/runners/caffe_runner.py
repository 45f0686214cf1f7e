"""Runs a Caffe net with OpenCV."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .caffe_net import net_inputs
from .caffe_weights import write_weights
from .options import FOLDER
from .refusal import Refusal
from .runtime import Operator, Runtime
from .signature import Input
from .tensors import Tensor


class Runner(Runtime):
    title = "OpenCV"

    def describe(self) -> str:
        return f"opencv {cv2.__version__}"

    def prepare(self) -> None:
        if not hasattr(cv2.dnn, "readNetFromCaffe"):
            raise Refusal(
                f"OpenCV {cv2.__version__} no longer reads Caffe nets. Run: pip install 'ailab[caffe]'"
            )
        if self.options.threads:
            cv2.setNumThreads(self.options.threads)
        text = Path(self.options.model).read_text(encoding="utf-8-sig")
        self.declared = net_inputs(text)
        # OpenCV refuses a byte-order mark.
        self.prototxt, self.weights = (
            FOLDER / "net.prototxt",
            Path(self.options.weights or FOLDER / "net.caffemodel"),
        )
        self.prototxt.write_text(text, encoding="utf-8")
        if not self.options.weights:
            write_weights(str(self.prototxt), self.declared, self.weights)
            self.conditions["weights_note"] = (
                "No .caffemodel was given, so the net ran with made-up weights."
            )

    def load(self) -> None:
        self.net = cv2.dnn.readNetFromCaffe(str(self.prototxt), str(self.weights))

    def inputs(self) -> list[Input]:
        return self.declared

    def bind(self, feed: Mapping[str, Tensor]) -> Callable[[], object]:
        self.feed, self.names = feed, self.net.getUnconnectedOutLayersNames()
        self.ticks: list[Tensor] = []
        return self._run_profiled if self.options.profile else self._run

    def outputs(self) -> Mapping[str, Any]:
        return dict(zip(self.names, self._run(), strict=True))

    def operators(self) -> list[Operator]:
        times = np.array(self.ticks).T * 1e6 / cv2.getTickFrequency()
        # A layer that was fused into another, or has nothing to do, is never timed.
        return [
            Operator(name, self.net.getLayer(name).type, row.tolist())
            for name, row in zip(self.net.getLayerNames(), times, strict=True)
            if row.any()
        ]

    def _run(self) -> Any:
        for name, tensor in self.feed.items():
            self.net.setInput(tensor, name)
        return self.net.forward(self.names)

    def _run_profiled(self) -> None:
        self._run()
        self.ticks.append(np.ravel(self.net.getPerfProfile()[1]))
