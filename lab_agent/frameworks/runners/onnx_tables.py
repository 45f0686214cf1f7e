"""Reads from an ONNX file how its inputs reach its tables. Numbers are onnx.proto's."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from .onnx_file import graph_of, mapped
from .protobuf import Buffer, fields, integers, text, texts
from .tables import Copy, Lookup, table_rows

_NODE, _INITIALIZER = 1, 5
_INPUT, _OUTPUT, _OP_TYPE, _ATTRIBUTE = 1, 2, 4, 5
_TENSOR_DIMS, _TENSOR_NAME = 1, 8
_ATTRIBUTE_NAME, _ATTRIBUTE_INTEGER, _ATTRIBUTE_TENSOR = 1, 3, 5

_SAME_SHAPE = ("Cast", "Identity", "DequantizeLinear")
_SAME_VALUES = (
    "Cast",
    "Identity",
    "Reshape",
    "Flatten",
    "Squeeze",
    "Unsqueeze",
    "Transpose",
    "Expand",
    "Slice",
)
# By operator: the positions of its indices and of their table among its inputs.
_LOOKUPS = {
    "Gather": [(1, 0)],
    "GatherBlockQuantized": [(1, 0)],
    "EmbedLayerNormalization": [(0, 2), (1, 4)],
    "QEmbedLayerNormalization": [(0, 2), (1, 4)],
}


def onnx_tables(path: Path, inputs: Sequence[str]) -> dict[str, int]:
    with mapped(path) as data:
        return table_rows(inputs, _steps(data, graph_of(data)))


def _steps(data: Buffer, graph: slice) -> Iterator[Copy | Lookup]:
    shapes: dict[str, list[int]] = {}
    nodes = []
    for number, _, content in fields(data, graph):
        if number == _INITIALIZER:
            shapes[text(data, content, _TENSOR_NAME)] = integers(data, content, _TENSOR_DIMS)
        elif number == _NODE:
            nodes.append(content)
    for node in nodes:
        op_type = text(data, node, _OP_TYPE)
        if op_type not in (*_SAME_SHAPE, *_SAME_VALUES, *_LOOKUPS, "Constant"):
            continue
        sources, result = texts(data, node, _INPUT), text(data, node, _OUTPUT)
        if op_type == "Constant":
            shapes[result] = _constant_shape(data, node)
        if op_type in _SAME_SHAPE and sources[0] in shapes:
            shapes[result] = shapes[sources[0]]
        if op_type in _SAME_VALUES:
            yield Copy(sources[0], result)
        for indices, table in _LOOKUPS.get(op_type, ()):
            if table < len(sources) and (shape := shapes.get(sources[table])):
                yield Lookup(sources[indices], shape[_axis(data, node)])


def _attributes(data: Buffer, node: slice) -> dict[str, slice]:
    spans = (content for number, _, content in fields(data, node) if number == _ATTRIBUTE)
    return {text(data, span, _ATTRIBUTE_NAME): span for span in spans}


def _axis(data: Buffer, node: slice) -> int:
    attributes = _attributes(data, node)
    if not (span := attributes.get("axis") or attributes.get("gather_axis")):
        return 0
    return next(iter(integers(data, span, _ATTRIBUTE_INTEGER)), 0)


def _constant_shape(data: Buffer, node: slice) -> list[int]:
    if span := _attributes(data, node).get("value"):
        for number, _, tensor in fields(data, span):
            if number == _ATTRIBUTE_TENSOR:
                return integers(data, tensor, _TENSOR_DIMS)
    return []
