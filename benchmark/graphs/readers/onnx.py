"""The main graph of an ONNX model. Attributes, weights and external data are never read."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from mmap import ACCESS_READ, mmap
from pathlib import Path

from google.protobuf.message import DecodeError, Message
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto

from benchmark.core.errors import UserError
from benchmark.graphs.graph import (
    MAX_CONNECTIONS,
    MAX_DIMENSIONS,
    MAX_NODES,
    Node,
    Tensor,
    collect,
    input_node,
    refuse_above,
    shape_text,
)
from benchmark.graphs.readers.wire import DAMAGED, Wire

# For each list in a graph, the fields to keep of its items.
_KEPT: dict[str, tuple[type[Message], tuple[str, ...]]] = {
    "node": (NodeProto, ("input", "output", "name", "op_type")),
    "initializer": (TensorProto, ("dims", "name")),
    "input": (ValueInfoProto, ("name", "type")),
    "output": (ValueInfoProto, ("name", "type")),
    "value_info": (ValueInfoProto, ("name", "type")),
}
_LISTS = {
    GraphProto.DESCRIPTOR.fields_by_name[name].number: (
        name,
        {item.DESCRIPTOR.fields_by_name[f].number for f in kept},
    )
    for name, (item, kept) in _KEPT.items()
}


def read_nodes(path: Path) -> Iterator[Node]:
    graph = _without_weights(path)
    shapes = {
        value.name: _shape(value) for value in (*graph.input, *graph.value_info, *graph.output)
    }
    weights = {weight.name: shape_text(weight.dims) for weight in graph.initializer}
    shapes |= weights

    def tensors(names: Iterable[str]) -> tuple[Tensor, ...]:
        # An empty name is an optional input or output that is left out.
        return tuple(Tensor(name, shapes.get(name, "")) for name in names if name)

    operators = collect(
        Node(n.name, n.op_type, tensors(n.input), tensors(n.output)) for n in graph.node
    )
    # Older models list their weights among the inputs, and onnxruntime leaves there even those that it folded away.
    fed = {tensor.name for node in operators.nodes for tensor in node.inputs} - weights.keys()
    yield from map(input_node, tensors(value.name for value in graph.input if value.name in fed))
    yield from _in_run_order(operators.nodes)


def _without_weights(path: Path) -> GraphProto:
    graph = GraphProto()
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        wire = Wire(data)
        graphs = (
            field
            for field in wire.fields(wire.root)
            if field.number == ModelProto.GRAPH_FIELD_NUMBER
        )
        for item in (
            item for field in graphs for item in wire.fields(field) if item.number in _LISTS
        ):
            name, kept = _LISTS[item.number]
            items = getattr(graph, name)
            try:
                items.add().ParseFromString(wire.only(item, kept))
            except DecodeError:
                raise UserError(DAMAGED) from None
            refuse_above(MAX_NODES, len(graph.node), "nodes")
            refuse_above(MAX_CONNECTIONS, len(items), "tensors")
    return graph


def _shape(value: ValueInfoProto) -> str:
    dimensions = value.type.tensor_type.shape.dim[:MAX_DIMENSIONS]
    return shape_text(
        [d.dim_value if d.HasField("dim_value") else d.dim_param or "?" for d in dimensions]
    )


def _in_run_order(nodes: tuple[Node, ...]) -> Iterable[Node]:
    """The format demands this order, but runtimes take any, so edited models often lack it."""
    writers = {tensor.name: index for index, node in enumerate(nodes) for tensor in node.outputs}
    needs = {
        index: [writers[t.name] for t in node.inputs if t.name in writers]
        for index, node in enumerate(nodes)
    }
    if all(source < index for index, sources in needs.items() for source in sources):
        return nodes
    try:
        return [nodes[index] for index in TopologicalSorter(needs).static_order()]
    except CycleError:
        raise UserError("its operators feed each other in a circle") from None
