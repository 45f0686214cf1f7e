"""Reads a .pte program's inputs and outputs, which saves a launch that would import PyTorch."""

import mmap
from pathlib import Path

from flatbuffers.number_types import Int8Flags, Uint8Flags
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
# Of the union KernelTypes.
_TENSOR_KIND = 5


def read_signature(path: Path, method: str) -> Signature | None:
    """None for a file that is damaged, is of another version or lacks the method."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if data[4:8] != b"ET12":
                return None
            for candidate in flatbuffer.children(flatbuffer.root(data), _PROGRAM_METHODS):
                if flatbuffer.text(candidate, _METHOD_NAME) == method:
                    return _signature(candidate)
    except flatbuffer.DAMAGED:
        return None
    return None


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
