"""Reads the size of an attention's heads, which ONNX Runtime GenAI leaves open in its caches."""

from benchmark.graphs.readers.wire import Field
from lab_agent.frameworks.model_files import onnx_fields as proto

ATTENTION = "GroupQueryAttention"
# Positions among its inputs.
_QUERY = 0
_KEY = 1
_CACHES = slice(3, 5)


def head_sizes(graph: Field) -> dict[str, int]:
    """By the name of the cache."""
    nodes = graph.find(proto.Graph.NODE)
    attentions = [node for node in nodes if node.text(proto.Node.OP_TYPE) == ATTENTION]
    if not attentions:
        return {}
    widths = _widths(graph)
    sizes: dict[str, int] = {}
    for node in attentions:
        sources = node.texts(proto.Node.INPUT)
        caches = sources[_CACHES]
        if not caches or sources[_QUERY] not in widths:
            continue
        heads = proto.integer_attribute(node, "num_heads")
        # With no key of its own, the query has the keys and the values packed behind it.
        if not sources[_KEY]:
            heads += 2 * proto.integer_attribute(node, "kv_num_heads")
        if heads > 0:
            sizes |= dict.fromkeys(caches, widths[sources[_QUERY]] // heads)
    return sizes


def _widths(graph: Field) -> dict[str, int]:
    """The size of each inner tensor's last axis, where the graph states it."""
    widths = {}
    for value in graph.find(proto.Graph.VALUE_INFO):
        shape = proto.first(value, proto.ValueInfo.TYPE, proto.Type.TENSOR, proto.TensorType.SHAPE)
        dims = list(shape.find(proto.Shape.DIMENSION)) if shape else []
        sizes = dims[-1].integers(proto.Dimension.SIZE) if dims else []
        if sizes and sizes[0] > 0:
            widths[value.text(proto.ValueInfo.NAME)] = sizes[0]
    return widths
