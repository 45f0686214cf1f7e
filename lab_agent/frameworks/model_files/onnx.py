"""Reads an ONNX model's inputs and outputs, and the names of its external data files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmark.graphs.readers.wire import DamagedMessage, Field, open_message
from lab_agent.frameworks.inputs.signature import Input, Output, Signature
from lab_agent.frameworks.model_files import onnx_fields as proto
from lab_agent.frameworks.model_files.onnx_attention import head_sizes
from lab_agent.frameworks.model_files.onnx_tables import OWN_POSITIONS, onnx_tables

# By TensorProto.DataType.
_DTYPES = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    8: "object",
    9: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
}
# The fields that lead from each kind of message to a tensor's external data.
_WAYS = {
    "model": {proto.Model.GRAPH: "graph", proto.Model.FUNCTION: "function"},
    "function": {proto.Function.NODE: "node"},
    "graph": {proto.Graph.NODE: "node", proto.Graph.INITIALIZER: "tensor"},
    "node": {proto.Node.ATTRIBUTE: "attribute"},
    "attribute": {
        proto.Attribute.TENSOR: "tensor",
        proto.Attribute.TENSORS: "tensor",
        proto.Attribute.GRAPH: "graph",
        proto.Attribute.GRAPHS: "graph",
    },
    "tensor": {proto.Tensor.EXTERNAL_DATA: "entry"},
}


def read_signature(path: Path) -> Signature | None:
    """None for a file that is no ONNX protobuf, such as one in ONNX Runtime's own format."""
    try:
        with open_message(path) as model:
            graph = proto.first(model, proto.Model.GRAPH)
            if not graph:
                return None
            inputs = list(_inputs(graph))
            outputs = [_output(value) for value in graph.find(proto.Graph.OUTPUT)]
            integers = [given.name for given in inputs if "int" in given.dtype]
            tables = onnx_tables(graph, integers)
            heads = head_sizes(graph)
    except DamagedMessage:
        return None
    inputs = [replace(given, table=tables.get(given.name)) for given in inputs]
    return Signature(inputs, outputs, tables.get(OWN_POSITIONS), heads)


def external_files(path: Path) -> list[str]:
    """The data files that a model names, relative to its folder. Raises DamagedMessage."""
    with open_message(path) as model:
        return sorted(set(_locations(model, "model")))


def _inputs(graph: Field) -> Iterator[Input]:
    declared = []
    weights = set()
    for field in graph.fields():
        if field.number == proto.Graph.INPUT:
            declared.append(field)
        elif field.number == proto.Graph.INITIALIZER:
            weights.add(field.text(proto.Tensor.NAME))
        elif field.number == proto.Graph.SPARSE_INITIALIZER:
            for values in field.find(proto.SparseTensor.VALUES):
                weights.add(values.text(proto.Tensor.NAME))
    for value in declared:
        # Older models list their weights among the inputs.
        if value.text(proto.ValueInfo.NAME) not in weights:
            yield _input(value)


def _input(value: Field) -> Input:
    name = value.text(proto.ValueInfo.NAME)
    tensor_type = proto.first(value, proto.ValueInfo.TYPE, proto.Type.TENSOR)
    if not tensor_type:
        return Input(name, "", [])
    dtype = ""
    for element_type in tensor_type.integers(proto.TensorType.ELEMENT_TYPE):
        dtype = _DTYPES.get(element_type, "")
    dims = []
    for shape in tensor_type.find(proto.TensorType.SHAPE):
        dims += [_dim(dimension) for dimension in shape.find(proto.Shape.DIMENSION)]
    return Input(name, dtype, dims)


def _output(value: Field) -> Output:
    declared = _input(value)
    is_numeric = declared.dtype not in ("", "object")
    return Output(declared.name, is_numeric, declared.dims)


def _dim(dimension: Field) -> int | str:
    for size in dimension.integers(proto.Dimension.SIZE):
        # Some exporters write -1 for a free axis.
        if size >= 0:
            return size
    return dimension.text(proto.Dimension.NAME)


def _locations(message: Field, kind: str) -> Iterator[str]:
    if kind == "entry":
        if message.text(proto.Entry.KEY) == "location":
            yield message.text(proto.Entry.VALUE)
        return
    for field in message.fields():
        if field.number in _WAYS[kind]:
            yield from _locations(field, _WAYS[kind][field.number])
