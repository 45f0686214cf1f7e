"""Reads from an ONNX graph how its inputs reach its tables."""

from collections.abc import Iterator, Sequence

from benchmark.graphs.readers.wire import Field
from lab_agent.frameworks.model_files import onnx_fields as proto
from lab_agent.frameworks.model_files.tables import Copy, Lookup, table_rows

_SAME_SHAPE = ("Cast", "Identity", "DequantizeLinear")
_SAME_VALUES = (
    *("Cast", "Identity", "Reshape", "Flatten", "Squeeze"),
    *("Unsqueeze", "Transpose", "Expand", "Slice"),
)
# By operator: the positions of its indices and of their table among its inputs.
_LOOKUPS = {
    "Gather": [(1, 0)],
    "GatherBlockQuantized": [(1, 0)],
    "EmbedLayerNormalization": [(0, 2), (1, 4)],
    "QEmbedLayerNormalization": [(0, 2), (1, 4)],
}
_FOLLOWED = {*_SAME_SHAPE, *_SAME_VALUES, *_LOOKUPS, "Constant"}


def onnx_tables(graph: Field, inputs: Sequence[str]) -> dict[str, int]:
    if not inputs:
        return {}
    return table_rows(inputs, _steps(graph))


def _steps(graph: Field) -> Iterator[Copy | Lookup]:
    # Of the tensors that may be tables.
    shapes: dict[str, list[int]] = {}
    for weights in graph.find(proto.Graph.INITIALIZER):
        shapes[weights.text(proto.Tensor.NAME)] = weights.integers(proto.Tensor.DIMS)
    for node in graph.find(proto.Graph.NODE):
        op_type = node.text(proto.Node.OP_TYPE)
        if op_type not in _FOLLOWED:
            continue
        sources = node.texts(proto.Node.INPUT)
        result = node.text(proto.Node.OUTPUT)
        if op_type == "Constant":
            shapes[result] = _constant_shape(node)
        # The runtime is the one to refuse a node that lacks its input.
        if not sources:
            continue
        if op_type in _SAME_SHAPE and sources[0] in shapes:
            shapes[result] = shapes[sources[0]]
        if op_type in _SAME_VALUES:
            yield Copy(sources[0], result)
        for indices, table in _LOOKUPS.get(op_type, ()):
            if max(indices, table) >= len(sources):
                continue
            shape = shapes.get(sources[table])
            if shape:
                yield Lookup(sources[indices], shape[_axis(node) % len(shape)])


def _axis(node: Field) -> int:
    for attribute in node.find(proto.Node.ATTRIBUTE):
        if attribute.text(proto.Attribute.NAME) in ("axis", "gather_axis"):
            return next(iter(attribute.integers(proto.Attribute.INTEGER)), 0)
    return 0


def _constant_shape(node: Field) -> list[int]:
    tensor = proto.first(node, proto.Node.ATTRIBUTE, proto.Attribute.TENSOR)
    if not tensor:
        return []
    return tensor.integers(proto.Tensor.DIMS)
