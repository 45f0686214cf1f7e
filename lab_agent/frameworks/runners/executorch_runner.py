"""Runs a .pte program with ExecuTorch."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

import torch
from executorch.extension.pybindings import portable_lib
from executorch.runtime import Runtime as ExecuTorch

from .refusal import Refusal
from .runtime import Runtime
from .signature import Input
from .tensors import Tensor

# By c10::ScalarType.
_DTYPES = dict(
    enumerate(["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"])
) | {11: "bool"}


class Runner(Runtime):
    title = "ExecuTorch"

    def describe(self) -> str:
        return f"executorch {version('executorch')}"

    def prepare(self) -> None:
        self.runtime = ExecuTorch.get()
        if self.options.threads:
            portable_lib._unsafe_reset_threadpool(self.options.threads)

    def load(self) -> None:
        self.program = self.runtime.load_program(self.options.model)
        name = self.options.method or "forward"
        if name not in self.program.method_names:
            known = ", ".join(sorted(self.program.method_names))
            raise Refusal(
                f'The program has no method "{name}". Choose with --set method=NAME among: {known}.'
            )
        self.method = self.program.load_method(name)

    def inputs(self) -> list[Input]:
        """They have no names. The sizes of a dynamic one are its upper bounds."""
        inputs = []
        for position in range(self.method.metadata.num_inputs()):
            given = self.method.metadata.input_tensor_meta(position)
            if given.dtype() not in _DTYPES:
                raise Refusal(
                    f"Input {position} is a {given}, which the built-in runner cannot make."
                )
            inputs.append(
                Input(f"input{position}", _DTYPES[given.dtype()], given.sizes(), resizable=True)
            )
        return inputs

    def bind(self, feed: Mapping[str, Tensor]) -> Callable[[], object]:
        self.run = partial(
            self.method.execute, [torch.from_numpy(tensor) for tensor in feed.values()]
        )
        return self.run

    def outputs(self) -> Mapping[str, Any]:
        return {f"output{position}": tensor for position, tensor in enumerate(self.run())}
