"""A graph with its tensors' types, and the facts of an operator that runs some of its nodes."""

import posixpath
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

from benchmark.core import limits
from benchmark.core.results.facts import (
    MOST_NODES,
    MOST_TENSORS,
    TOP_LEVEL,
    ModelNode,
    OperatorFacts,
    TensorType,
)
from benchmark.core.results.operators import family
from benchmark.graphs.explaining import costs
from benchmark.graphs.explaining.module_paths import module_paths
from benchmark.graphs.graph import Graph, Node, Tensor


@dataclass(frozen=True)
class Network:
    graph: Graph
    # By tensor. Those of which nothing is known are missing.
    types: Mapping[str, TensorType]
    weights: Set[str]
    # The types of operator that its format does not define.
    custom_types: Set[str] = frozenset()
    # The modules that the exporter recorded, by a node's first output.
    scopes: Mapping[str, str] = field(default_factory=dict)

    def origin_facts(self, indices: Sequence[int], op_type: str) -> OperatorFacts:
        """The nodes and the module of an operator of this type that stands for these nodes."""
        nodes = self.graph.nodes
        products = [index for index in indices if costs.is_product(nodes[index].op_type)]
        alike = [index for index in indices if family(nodes[index].op_type) == family(op_type)]
        # What is fused around a product, such as its activation, may lie in another module.
        principals = products or alike[:1] or indices[-1:]
        module = posixpath.commonpath([self._modules[index] for index in principals])

        named = []
        for index in list(dict.fromkeys([principals[0], *indices]))[:MOST_NODES]:
            node = nodes[index]
            named.append(ModelNode(name=_cut(node.called("")), op_type=_cut(node.op_type)))
        return OperatorFacts(nodes=named, module=_cut(module) or TOP_LEVEL)

    def multiply_adds(self, indices: Sequence[int]) -> int | None:
        total = 0
        for index in indices:
            node = self.graph.nodes[index]
            inputs = self._types_of(node.inputs)
            outputs = self._types_of(node.outputs)
            is_custom = node.op_type in self.custom_types
            count = costs.multiply_adds(node.op_type, inputs, outputs, is_custom)
            if count is None:
                return None
            total += count
        return total

    def with_tensors(self, facts: OperatorFacts, node: Node) -> OperatorFacts:
        """Add what a node of this network reads and writes."""
        inputs = self._types_of(node.inputs)
        outputs = self._types_of(node.outputs)
        weights = [tensor for tensor in node.inputs if tensor.name in self.weights]
        tensors = {
            "inputs": inputs[:MOST_TENSORS],
            "outputs": outputs[:MOST_TENSORS],
            "parameter_bytes": costs.total_bytes(self._types_of(weights)),
            "moved_bytes": costs.moved_bytes(node.op_type, inputs, outputs),
        }
        return facts.model_copy(update=tensors)

    @cached_property
    def _modules(self) -> list[str]:
        return module_paths(self.graph, self.scopes)

    def _types_of(self, tensors: Sequence[Tensor]) -> list[TensorType]:
        return [self.types.get(tensor.name) or TensorType() for tensor in tensors]


def _cut(name: str) -> str:
    return name[: limits.NAME_LENGTH]
