"""Reads a .tflite model's inputs and outputs, and how the inputs reach its tables."""

import mmap
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import tflite
from tflite import BuiltinOperator, TensorType

from lab_agent.frameworks.inputs.signature import Input, Output, Quantization, Signature
from lab_agent.frameworks.model_files.tables import Copy, Lookup, table_rows

_DTYPES = {
    TensorType.FLOAT16: "float16",
    TensorType.FLOAT32: "float32",
    TensorType.FLOAT64: "float64",
    TensorType.INT8: "int8",
    TensorType.INT16: "int16",
    TensorType.INT32: "int32",
    TensorType.INT64: "int64",
    TensorType.UINT8: "uint8",
    TensorType.UINT16: "uint16",
    TensorType.UINT32: "uint32",
    TensorType.UINT64: "uint64",
    TensorType.BOOL: "bool",
    TensorType.STRING: "object",
    TensorType.COMPLEX64: "complex64",
    TensorType.COMPLEX128: "complex128",
}
_SAME_VALUES = (
    BuiltinOperator.CAST,
    BuiltinOperator.RESHAPE,
    BuiltinOperator.SQUEEZE,
    BuiltinOperator.EXPAND_DIMS,
    BuiltinOperator.TRANSPOSE,
    BuiltinOperator.SLICE,
    BuiltinOperator.STRIDED_SLICE,
)


def read_signature(path: Path) -> Signature | None:
    """None for a file that is damaged."""
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if data[4:8] != b"TFL3":
                return None
            return _signature(tflite.Model.GetRootAs(data))
    # FlatBuffers checks nothing, so a wrong offset shows as any of these.
    except (struct.error, IndexError, TypeError, AttributeError, ValueError):
        return None


def _signature(model: tflite.Model) -> Signature:
    graph = model.Subgraphs(0)
    indices = [graph.Inputs(position) for position in range(graph.InputsLength())]
    looked_up = [index for index in indices if _holds_indices(graph.Tensors(index))]
    tables = table_rows(looked_up, _steps(model)) if looked_up else {}
    inputs = []
    for name, index in _named(graph, indices).items():
        tensor = graph.Tensors(index)
        given = Input(
            name,
            _DTYPES.get(tensor.Type(), ""),
            _dims(tensor),
            resizable=True,
            table=tables.get(index),
            quantization=_quantization(tensor),
        )
        inputs.append(given)

    indices = [graph.Outputs(position) for position in range(graph.OutputsLength())]
    outputs = []
    for name, index in _named(graph, indices).items():
        dtype = _DTYPES.get(graph.Tensors(index).Type(), "")
        outputs.append(Output(name, is_numeric=dtype not in ("", "object")))
    return Signature(inputs, outputs)


def _named(graph: tflite.SubGraph, indices: Sequence[int]) -> dict[str, int]:
    """A tensor's own name may be missing, or be another's too."""
    named = {}
    for position, index in enumerate(indices):
        name = (graph.Tensors(index).Name() or b"").decode(errors="replace")
        if not name or name in named:
            name += f"#{position}"
        named[name] = index
    return named


def _dims(tensor: tflite.Tensor) -> list[int | str]:
    dims: list[int | str] = [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
    # Only a tensor with a free axis has a signature.
    for axis in range(tensor.ShapeSignatureLength()):
        if tensor.ShapeSignature(axis) < 0:
            dims[axis] = ""
    return dims


def _quantization(tensor: tflite.Tensor) -> Quantization | None:
    given = tensor.Quantization()
    if not given or given.ScaleLength() != 1 or not given.Scale(0):
        return None
    return Quantization(given.Scale(0), given.ZeroPoint(0))


def _holds_indices(tensor: tflite.Tensor) -> bool:
    return "int" in _DTYPES.get(tensor.Type(), "") and not _quantization(tensor)


def _steps(model: tflite.Model) -> Iterator[Copy | Lookup]:
    graph = model.Subgraphs(0)
    for index in range(graph.OperatorsLength()):
        operator = graph.Operators(index)
        code = model.OperatorCodes(operator.OpcodeIndex())
        # Older files have only the deprecated field.
        kind = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
        if kind in _SAME_VALUES:
            yield Copy(operator.Inputs(0), operator.Outputs(0))
        elif kind == BuiltinOperator.EMBEDDING_LOOKUP:
            table = graph.Tensors(operator.Inputs(1))
            yield Lookup(operator.Inputs(0), table.Shape(0))
        elif kind == BuiltinOperator.GATHER:
            table = graph.Tensors(operator.Inputs(0))
            if table.ShapeLength():
                axis = _axis(operator) % table.ShapeLength()
                yield Lookup(operator.Inputs(1), table.Shape(axis))


def _axis(operator: tflite.Operator) -> int:
    table = operator.BuiltinOptions()
    if not table:
        return 0
    options = tflite.GatherOptions()
    options.Init(table.Bytes, table.Pos)
    return int(options.Axis())
