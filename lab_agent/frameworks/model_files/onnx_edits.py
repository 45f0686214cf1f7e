"""Rewrites parts of an ONNX file, and copies the rest as it stands."""

import itertools
import struct
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from benchmark.graphs.readers.wire import (
    DamagedMessage,
    Field,
    encode_field,
    encode_varint,
    open_message,
)
from lab_agent.frameworks.model_files import onnx_fields as proto

# Gives a message's new content.
Edit = Callable[[Field], bytes]

_TENSOR_SIGNATURE = (proto.Tensor.DIMS, proto.Tensor.DATA_TYPE, proto.Tensor.NAME)
_RANDOM = (
    *("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"),
    *("Multinomial", "Bernoulli"),
)
_WITH_SUBGRAPHS = ("If", "Loop", "Scan")
# Protobuf's wire types, and AttributeProto.FLOAT.
_VARINT = 0
_FIXED_32 = 5
_FLOAT_ATTRIBUTE = 1


def bare_graph(path: Path, operators: Sequence[tuple[str, str]]) -> bytes:
    """The model without its initializers' data, and with a name for each node.

    `operators` has the name and type of each node in the order they ran, which is that of the
    file. The profiler makes up a name for a node that has none.
    """
    made_up: dict[str, deque[str]] = defaultdict(deque)

    def edit_node(node: Field) -> bytes:
        names = made_up[node.text(proto.Node.OP_TYPE)]
        if node.text(proto.Node.NAME) or not names:
            return node.content()
        # Of two values for a field, the later counts.
        return node.content() + encode_field(proto.Node.NAME, names.popleft().encode())

    def edit_initializer(tensor: Field) -> bytes:
        return tensor.only(_TENSOR_SIGNATURE)

    def edit_graph(graph: Field) -> bytes:
        named = {node.text(proto.Node.NAME) for node in graph.find(proto.Graph.NODE)}
        for name, op_type in operators:
            if name not in named:
                made_up[op_type].append(name)
        edits = {proto.Graph.NODE: edit_node, proto.Graph.INITIALIZER: edit_initializer}
        return _edited(graph, edits)

    with open_message(path) as model:
        return _edited(model, {proto.Model.GRAPH: edit_graph})


def with_seeds(path: Path) -> bytes | None:
    """The model with a seed for each operator that draws random numbers, if one lacks it.

    ONNX Runtime would seed them from the clock, so that no two launches gave the same answers
    or, in a voice, did the same work. Its C API cannot set that seed.
    """
    seeds = itertools.count()

    def edit_node(node: Field) -> bytes:
        if _lacks_seed(node):
            return node.content() + encode_field(proto.Node.ATTRIBUTE, _seed(next(seeds)))
        return _edited(node, {proto.Node.ATTRIBUTE: edit_attribute})

    def edit_attribute(attribute: Field) -> bytes:
        return _edited(attribute, {proto.Attribute.GRAPH: edit_graph})

    def edit_graph(graph: Field) -> bytes:
        return _edited(graph, {proto.Graph.NODE: edit_node})

    try:
        with open_message(path) as model:
            graph = proto.first(model, proto.Model.GRAPH)
            if not graph or not _any_lacks_seed(graph):
                return None
            return _edited(model, {proto.Model.GRAPH: edit_graph})
    except (DamagedMessage, RecursionError):
        return None


def _any_lacks_seed(graph: Field) -> bool:
    for node in graph.find(proto.Graph.NODE):
        op_type = node.text(proto.Node.OP_TYPE)
        if op_type in _RANDOM and _lacks_seed(node):
            return True
        if op_type not in _WITH_SUBGRAPHS:
            continue
        for attribute in node.find(proto.Node.ATTRIBUTE):
            subgraph = proto.first(attribute, proto.Attribute.GRAPH)
            if subgraph and _any_lacks_seed(subgraph):
                return True
    return False


def _lacks_seed(node: Field) -> bool:
    if node.text(proto.Node.OP_TYPE) not in _RANDOM:
        return False
    names = [attribute.text(proto.Attribute.NAME) for attribute in node.find(proto.Node.ATTRIBUTE)]
    return "seed" not in names


def _seed(value: int) -> bytes:
    name = encode_field(proto.Attribute.NAME, b"seed")
    number = encode_varint(proto.Attribute.FLOAT << 3 | _FIXED_32) + struct.pack("<f", value)
    kind = encode_varint(proto.Attribute.TYPE << 3 | _VARINT) + encode_varint(_FLOAT_ATTRIBUTE)
    return name + number + kind


def _edited(message: Field, edits: Mapping[int, Edit]) -> bytes:
    pieces = []
    for field in message.fields():
        if field.number in edits:
            pieces.append(encode_field(field.number, edits[field.number](field)))
        else:
            pieces.append(field.encoded())
    return b"".join(pieces)
