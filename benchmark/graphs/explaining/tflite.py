"""A TFLite model as a Network, with the types and shapes that its file states."""

import math
from collections.abc import Iterator, Mapping
from mmap import ACCESS_READ, mmap
from pathlib import Path

import tflite

from benchmark.core.results.facts import OperatorFacts, TensorType
from benchmark.graphs.explaining.network import Network
from benchmark.graphs.graph import INPUT, Graph, Node

_DTYPES = {
    number: name.lower() for name, number in vars(tflite.TensorType).items() if name.isupper()
}


def read_network(path: Path, graph: Graph, inputs: Mapping[str, TensorType]) -> Network:
    """`graph` was read from this file, and `inputs` are those that the model was run with."""
    stated = {}
    free_axes = {}
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        subgraph = tflite.Model.GetRootAs(data).Subgraphs(0)
        for name, index in dict(_indices(subgraph, graph)).items():
            tensor = subgraph.Tensors(index)
            stated[name] = _stated_type(tensor)
            free_axes[name] = _free_axes(tensor)

    varying = graph.varying_tensors()
    ran_with = [tensor.shape for tensor in inputs.values()]
    in_file = [stated[node.name].shape for node in graph.nodes if node.op_type == INPUT]
    unknown = varying
    if sorted(ran_with, key=str) == sorted(in_file, key=str):
        unknown = _placeholders(graph, stated, free_axes)
    types = dict(stated)
    for name in unknown:
        types[name] = TensorType(dtype=stated[name].dtype)

    custom_types = {node.op_type for node in graph.nodes} - {*tflite.BUILTIN_OPCODE2NAME.values()}
    return Network(graph, types, weights=stated.keys() - varying, custom_types=custom_types)


def node_facts(network: Network, index: int) -> OperatorFacts:
    node = network.graph.nodes[index]
    facts = network.with_tensors(network.origin_facts([index], node.op_type), node)
    return facts.model_copy(update={"multiply_adds": network.multiply_adds([index])})


def _indices(subgraph: tflite.SubGraph, graph: Graph) -> Iterator[tuple[str, int]]:
    """Each tensor's name in the graph, and its index in the file."""
    first = subgraph.InputsLength()
    for position, node in enumerate(graph.nodes[:first]):
        yield node.name, subgraph.Inputs(position)
    for position, node in enumerate(graph.nodes[first:]):
        operator = subgraph.Operators(position)
        indices = [operator.Inputs(slot) for slot in range(operator.InputsLength())]
        indices += [operator.Outputs(slot) for slot in range(operator.OutputsLength())]
        # -1 is an optional input that is left out.
        given = [index for index in indices if index != -1]
        for tensor, index in zip(node.inputs + node.outputs, given, strict=True):
            yield tensor.name, index


def _stated_type(tensor: tflite.Tensor) -> TensorType:
    dtype = _DTYPES.get(tensor.Type(), "")
    shape = [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
    if min(shape, default=0) < 0:
        return TensorType(dtype=dtype)
    return TensorType(dtype=dtype, shape=shape)


def _free_axes(tensor: tflite.Tensor) -> list[int]:
    axes = range(tensor.ShapeSignatureLength())
    return [axis for axis in axes if tensor.ShapeSignature(axis) < 0]


def _placeholders(
    graph: Graph, stated: Mapping[str, TensorType], free_axes: Mapping[str, list[int]]
) -> set[str]:
    """The tensors whose stated shapes need not be those of a run with the stated inputs.

    The file gives a free axis the size 1. That is right only for a batch that is handed on.
    """
    varying = graph.varying_tensors()
    unknown: set[str] = set()
    for node in graph.nodes:
        if node.op_type == INPUT:
            continue
        is_fed_unknown = any(tensor.name in unknown for tensor in node.inputs)
        for tensor in node.outputs:
            free = free_axes[tensor.name]
            is_batch = free == [0] and not is_fed_unknown and _keeps_batch(node, stated)
            # An empty shape may be a scalar's, or one that the converter did not know.
            is_unstated = tensor.name in varying and not stated[tensor.name].shape
            if is_unstated or (free and not is_batch):
                unknown.add(tensor.name)
    return unknown


def _keeps_batch(node: Node, stated: Mapping[str, TensorType]) -> bool:
    if not node.inputs:
        return False
    before = stated[node.inputs[0].name].shape or []
    after = stated[node.outputs[0].name].shape or []
    if node.op_type == "RESHAPE":
        return math.prod(before) == math.prod(after)
    return any((stated[tensor.name].shape or [])[:1] == after[:1] for tensor in node.inputs)
