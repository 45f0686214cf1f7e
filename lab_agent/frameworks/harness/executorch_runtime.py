"""Runs a .pte program with ExecuTorch."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from executorch.extension.pybindings import portable_lib
from executorch.runtime import Runtime as ExecuTorch

from .refusal import Refusal
from .runtime import Declared, Runtime, Tensor
from .scalar_types import DTYPES


class Model(Runtime):
    title = "ExecuTorch"

    def version(self) -> str:
        return version("executorch")

    def prepare(self) -> None:
        self._runtime = ExecuTorch.get()
        # Older releases take neither of these.
        self._profiling = {}
        if self.options.profile:
            self._profiling = {"enable_etdump": True, "debug_buffer_size": 0}
        if self.options.threads:
            portable_lib._unsafe_reset_threadpool(self.options.threads)

    def load(self) -> None:
        self._program = self._runtime.load_program(self.options.model, **self._profiling)
        name = self.options.method
        if name not in self._program.method_names:
            known = ", ".join(sorted(self._program.method_names))
            raise Refusal(
                f'The program has no method "{name}". Choose with --set method=NAME among: {known}.'
            )
        self._method = self._program.load_method(name)

    def inputs(self) -> list[Declared]:
        """They have no names. The sizes of a dynamic one are its upper bounds."""
        metadata = self._method.metadata
        inputs = []
        for position in range(metadata.num_inputs()):
            tensor = metadata.input_tensor_meta(position)
            dtype = DTYPES.get(tensor.dtype(), "unknown")
            inputs.append(Declared(name=f"input{position}", type=dtype, dims=list(tensor.sizes())))
        return inputs

    def output_names(self) -> list[str]:
        return [f"output{position}" for position in range(self._method.metadata.num_outputs())]

    def bind(self, tensors: Sequence[Tensor]) -> Callable[[], Sequence[Any]]:
        return partial(self._method.execute, [torch.from_numpy(tensor) for tensor in tensors])

    def write_profile(self, path: Path) -> None:
        # The second file would hold tensors, for debugging.
        self._program.write_etdump_result_to_file(str(path), os.devnull)
