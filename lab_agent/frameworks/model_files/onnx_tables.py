"""Reads from an ONNX graph how its inputs reach its tables."""

from collections.abc import Iterator, Sequence

from benchmark.graphs.readers.wire import Field
from lab_agent.frameworks.model_files import onnx_fields as proto
from lab_agent.frameworks.model_files.onnx_attention import ATTENTION
from lab_agent.frameworks.model_files.tables import Copy, Lookup, table_rows

# Stands for the positions that an attention operator counts by itself. No tensor has this name.
OWN_POSITIONS = "\0positions"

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
    # ONNX Runtime's own operator, and ONNX's.
    "RotaryEmbedding": [(1, 2), (3, 1)],
}
_ATTENTION_COSINES = 7
_FOLLOWED = {*_SAME_SHAPE, *_SAME_VALUES, *_LOOKUPS, ATTENTION, "Constant"}


def onnx_tables(graph: Field, inputs: Sequence[str]) -> dict[str, int]:
    if not inputs:
        return {}
    return table_rows([*inputs, OWN_POSITIONS], _steps(graph))


def _nodes(graph: Field) -> Iterator[Field]:
    """With those of its branches, since a merged decoder is one `If`."""
    for node in graph.find(proto.Graph.NODE):
        if node.text(proto.Node.OP_TYPE) != "If":
            yield node
            continue
        for attribute in node.find(proto.Node.ATTRIBUTE):
            for branch in attribute.find(proto.Attribute.GRAPH):
                yield from branch.find(proto.Graph.NODE)


def _steps(graph: Field) -> Iterator[Copy | Lookup]:
    # Of the tensors that may be tables.
    shapes: dict[str, list[int]] = {}
    for weights in graph.find(proto.Graph.INITIALIZER):
        shapes[weights.text(proto.Tensor.NAME)] = weights.integers(proto.Tensor.DIMS)
    for node in _nodes(graph):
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
        if op_type == ATTENTION and len(sources) > _ATTENTION_COSINES:
            cosines = shapes.get(sources[_ATTENTION_COSINES])
            if cosines:
                yield Lookup(OWN_POSITIONS, cosines[0])
        for indices, table in _LOOKUPS.get(op_type, ()):
            if max(indices, table) >= len(sources):
                continue
            shape = shapes.get(sources[table])
            if shape:
                axis = proto.integer_attribute(node, "axis", "gather_axis")
                yield Lookup(sources[indices], shape[axis % len(shape)])


def _constant_shape(node: Field) -> list[int]:
    tensor = proto.first(node, proto.Node.ATTRIBUTE, proto.Attribute.TENSOR)
    if not tensor:
        return []
    return tensor.integers(proto.Tensor.DIMS)
