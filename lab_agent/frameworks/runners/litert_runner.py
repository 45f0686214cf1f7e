"""Runs a .tflite model with LiteRT."""

from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from .runtime import Runtime
from .signature import Input
from .tensors import Tensor


class Runner(Runtime):
    title = "LiteRT"

    def describe(self) -> str:
        return f"litert {version('ai-edge-litert')}"

    def load(self) -> None:
        self.interpreter = Interpreter(
            model_path=self.options.model, num_threads=self.options.threads
        )
        self.interpreter.allocate_tensors()

    def inputs(self) -> list[Input]:
        details = self.interpreter.get_input_details()
        tables = self._tables([given["index"] for given in details if _holds_indices(given)])
        return [
            Input(
                given["name"],
                np.dtype(given["dtype"]).str,
                ["" if size < 0 else int(size) for size in given["shape_signature"]],
                resizable=True,
                table=tables.get(given["index"]),
                quantization=_quantization(given),
            )
            for given in details
        ]

    def bind(self, feed: Mapping[str, Tensor]) -> Callable[[], object]:
        interpreter = self.interpreter
        tensors = {given["index"]: feed[given["name"]] for given in interpreter.get_input_details()}
        for index, tensor in tensors.items():
            interpreter.resize_tensor_input(index, tensor.shape)
        interpreter.allocate_tensors()

        def run() -> None:
            # An operator may use an input's memory as scratch space, so each run is given its
            # inputs again.
            for index, tensor in tensors.items():
                interpreter.set_tensor(index, tensor)
            interpreter.invoke()

        return run

    def outputs(self) -> Mapping[str, Any]:
        details = self.interpreter.get_output_details()
        return {given["name"]: self.interpreter.get_tensor(given["index"]) for given in details}

    def output_quantization(self, name: str) -> Sequence[float]:
        details = {given["name"]: given for given in self.interpreter.get_output_details()}
        return _quantization(details[name])

    def _tables(self, inputs: Sequence[int]) -> dict[int, int]:
        if not inputs:
            return {}
        # The file's schema is slow to import, and adds to the peak memory.
        from .litert_tables import litert_tables

        return litert_tables(Path(self.options.model), inputs)


def _quantization(details: Mapping[str, Any]) -> Sequence[float]:
    scale, zero_point = details["quantization"]
    return (float(scale), int(zero_point)) if scale else ()


def _holds_indices(details: Mapping[str, Any]) -> bool:
    return np.dtype(details["dtype"]).kind in "iu" and not _quantization(details)
