"""Reads a .pte program's inputs and outputs, which saves a launch that would import PyTorch."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from flatbuffers.number_types import Int8Flags, Int64Flags, Uint8Flags
from flatbuffers.table import Table

from lab_agent.frameworks.harness.scalar_types import DTYPES
from lab_agent.frameworks.inputs.signature import Input, Output, Signature
from lab_agent.frameworks.model_files import flatbuffer

# The positions of fields in the tables of ExecuTorch's program.fbs.
_PROGRAM_METHODS = 1
_METHOD_NAME = 0
_METHOD_VALUES = 2
_METHOD_INPUTS = 3
_METHOD_OUTPUTS = 4
_VALUE_KIND = 0
_VALUE_CONTENT = 1
_TENSOR_TYPE = 0
_TENSOR_SIZES = 2
_INTEGER_VALUE = 0
# Of the union KernelTypes.
_INTEGER_KIND = 2
_TENSOR_KIND = 5


class LanguageModel(NamedTuple):
    vocabulary: int
    longest_context: int


def read_signature(path: Path, method: str) -> Signature | None:
    """None for a file that is damaged, is of another version or lacks the method."""
    try:
        with _methods(path) as methods:
            return _signature(methods[method]) if method in methods else None
    except flatbuffer.DAMAGED:
        return None


def read_language_model(path: Path) -> LanguageModel | None:
    """None unless it has the constant methods by which ExecuTorch's LLM runner knows one."""
    try:
        with _methods(path) as methods:
            if not {"forward", "get_max_seq_len"} <= methods.keys():
                return None
            limit = _first_output(methods.get("get_max_context_len", methods["get_max_seq_len"]))
            _, logits = _tensor(_first_output(methods["forward"]))
            integer = flatbuffer.child(limit, _VALUE_CONTENT)
            if not integer or flatbuffer.number(limit, _VALUE_KIND, Uint8Flags) != _INTEGER_KIND:
                return None
            return LanguageModel(logits[-1], flatbuffer.number(integer, _INTEGER_VALUE, Int64Flags))
    except flatbuffer.DAMAGED:
        return None


@contextmanager
def _methods(path: Path) -> Iterator[dict[str, Table]]:
    """By name. A file of another version has none."""
    methods = {}
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[4:8] == b"ET12":
            for method in flatbuffer.children(flatbuffer.root(data), _PROGRAM_METHODS):
                methods[flatbuffer.text(method, _METHOD_NAME)] = method
        yield methods


def _first_output(method: Table) -> Table:
    values = list(flatbuffer.children(method, _METHOD_VALUES))
    return values[flatbuffer.integers(method, _METHOD_OUTPUTS)[0]]


def _signature(method: Table) -> Signature:
    """Tensors have no names. The sizes of a dynamic one are its upper bounds."""
    values = list(flatbuffer.children(method, _METHOD_VALUES))
    inputs = []
    for position, index in enumerate(flatbuffer.integers(method, _METHOD_INPUTS)):
        dtype, sizes = _tensor(values[index])
        inputs.append(Input(f"input{position}", dtype, sizes, resizable=True))
    outputs = []
    for position, index in enumerate(flatbuffer.integers(method, _METHOD_OUTPUTS)):
        dtype, _ = _tensor(values[index])
        outputs.append(Output(f"output{position}", is_numeric=bool(dtype)))
    return Signature(inputs, outputs)


def _tensor(value: Table) -> tuple[str, list[int]]:
    """Its type and its sizes. It has neither if it is no tensor."""
    tensor = flatbuffer.child(value, _VALUE_CONTENT)
    if not tensor or flatbuffer.number(value, _VALUE_KIND, Uint8Flags) != _TENSOR_KIND:
        return "", []
    scalar_type = flatbuffer.number(tensor, _TENSOR_TYPE, Int8Flags)
    return DTYPES.get(scalar_type, ""), flatbuffer.integers(tensor, _TENSOR_SIZES)
