"""The main graph of an ONNX model. Attributes, weights and external data are never read."""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from google.protobuf.message import DecodeError, Message
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto

from benchmark.core.errors import UserError
from benchmark.graphs.graph import (
    MAX_CONNECTIONS,
    MAX_DIMENSIONS,
    MAX_NODES,
    Graph,
    Node,
    Tensor,
    collect,
    input_node,
    refuse_above,
    shape_text,
)
from benchmark.graphs.readers.wire import DamagedMessage, Field, open_message


def _field_numbers(message: type[Message], *names: str) -> set[int]:
    return {message.DESCRIPTOR.fields_by_name[name].number for name in names}


_VALUE_FIELDS = _field_numbers(ValueInfoProto, "name", "type")
# For each list in a graph, the fields to keep of its items.
_KEPT_FIELDS = {
    GraphProto.NODE_FIELD_NUMBER: _field_numbers(NodeProto, "input", "output", "name", "op_type"),
    GraphProto.INITIALIZER_FIELD_NUMBER: _field_numbers(TensorProto, "dims", "name"),
    GraphProto.INPUT_FIELD_NUMBER: _VALUE_FIELDS,
    GraphProto.OUTPUT_FIELD_NUMBER: _VALUE_FIELDS,
    GraphProto.VALUE_INFO_FIELD_NUMBER: _VALUE_FIELDS,
}


def read_nodes(path: Path) -> Iterator[Node]:
    graph = _read_without_weights(path)
    shapes = {}
    for value in (*graph.input, *graph.value_info, *graph.output):
        shapes[value.name] = _shape(value)
    for weight in graph.initializer:
        shapes[weight.name] = shape_text(weight.dims)
    operators = collect(_node(node, shapes) for node in graph.node).nodes
    return _with_inputs(graph, operators, shapes)


def graph_of(graph: GraphProto) -> Graph:
    """With no shapes, and of any size: the limits are those of a drawing."""
    operators = tuple(_node(node, {}) for node in graph.node)
    return Graph(tuple(_with_inputs(graph, operators, {})))


def _with_inputs(
    graph: GraphProto, operators: tuple[Node, ...], shapes: Mapping[str, str]
) -> Iterator[Node]:
    # Older models list their weights among the inputs, and onnxruntime leaves there even those
    # that it folded away. So an input counts only if an operator reads it and it is no weight.
    fed: set[str] = set()
    for operator in operators:
        fed.update(tensor.name for tensor in operator.inputs)
    fed -= {weight.name for weight in graph.initializer}
    for value in graph.input:
        if value.name in fed:
            yield input_node(Tensor(value.name, shapes.get(value.name, "")))
    yield from _in_run_order(operators)


def _read_without_weights(path: Path) -> GraphProto:
    graph = GraphProto()
    with open_message(path, limited=True) as model:
        # Protobuf merges the values of a field that occurs more than once.
        for part in model.find(ModelProto.GRAPH_FIELD_NUMBER):
            for item in part.fields():
                if item.number in _KEPT_FIELDS:
                    _add_item(graph, item)
    return graph


def _add_item(graph: GraphProto, item: Field) -> None:
    list_name = GraphProto.DESCRIPTOR.fields_by_number[item.number].name
    items = getattr(graph, list_name)
    try:
        items.add().ParseFromString(item.only(_KEPT_FIELDS[item.number]))
    except DecodeError:
        raise DamagedMessage from None
    refuse_above(MAX_NODES, len(graph.node), "nodes")
    refuse_above(MAX_CONNECTIONS, len(items), "tensors")


def _node(node: NodeProto, shapes: Mapping[str, str]) -> Node:
    inputs = _tensors(node.input, shapes)
    outputs = _tensors(node.output, shapes)
    return Node(node.name, node.op_type, inputs, outputs)


def _tensors(names: Iterable[str], shapes: Mapping[str, str]) -> tuple[Tensor, ...]:
    # An empty name is an optional input or output that is left out.
    return tuple(Tensor(name, shapes.get(name, "")) for name in names if name)


def _shape(value: ValueInfoProto) -> str:
    sizes: list[int | str] = []
    for dimension in value.type.tensor_type.shape.dim[:MAX_DIMENSIONS]:
        if dimension.HasField("dim_value"):
            sizes.append(dimension.dim_value)
        else:
            sizes.append(dimension.dim_param or "?")
    return shape_text(sizes)


def _in_run_order(nodes: tuple[Node, ...]) -> Iterable[Node]:
    """The format demands this order, but runtimes take any, so edited models often lack it."""
    writers = {}
    for index, node in enumerate(nodes):
        for tensor in node.outputs:
            writers[tensor.name] = index

    sources = {}
    is_in_order = True
    for index, node in enumerate(nodes):
        sources[index] = [writers[tensor.name] for tensor in node.inputs if tensor.name in writers]
        if max(sources[index], default=-1) >= index:
            is_in_order = False
    if is_in_order:
        return nodes
    try:
        return [nodes[index] for index in TopologicalSorter(sources).static_order()]
    except CycleError:
        raise UserError("its operators feed each other in a circle") from None
