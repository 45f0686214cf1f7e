"""Leads each operator of a runtime's optimised graph back to the nodes of the user's graph.

A runtime that fuses nodes keeps the names of the tensors around them, so an operator stands for the
nodes between its inputs and its outputs. Where it changes a layout it renames tensors too. Such an
operator gets a first node by its name, its weights or its place, and then the nodes fused after it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from benchmark.core.results.operators import family
from benchmark.graphs.explaining.costs import is_product
from benchmark.graphs.graph import INPUT, Graph, Node

# A runtime adds operators of these types to change a tensor's layout, type or place.
_CONVERSIONS = {
    *("ReorderInput", "ReorderOutput", "MemcpyFromHost", "MemcpyToHost"),
    *("Transpose", "Reshape", "Squeeze", "Unsqueeze", "Cast", "QuantizeLinear", "DequantizeLinear"),
}
# These are fused into what follows them, or folded away.
_NEVER_FUSED_AFTER = ("Pad", "DequantizeLinear", "DynamicQuantizeLinear", "Shape")
# ONNX Runtime names an operator of its blocked layout after a tensor, and any other after a node.
_AFTER_TENSOR = re.compile(r"(?:_bn|_mul)?_nchwc(?:_token_\d+)?$")
_AFTER_NODE = re.compile(r"/\w+Fusion\b|/duplicated|_nhwc|_token_\d")
# How many nodes a search for one operator looks at, which keeps the whole linear.
_REACH = 32


@dataclass
class Origin:
    """Indices of the user's nodes, in their order. With none, the operator is not led back."""

    nodes: list[int] = field(default_factory=list)
    # The nodes' work is counted for another operator, as where one node became several.
    is_shared: bool = False
    is_added: bool = False


def lead_back(model: Graph, optimized: Graph) -> list[Origin]:
    """One for each node of `optimized`."""
    return _Matcher(model, optimized).match()


class _Matcher:
    """An `index` counts the user's nodes, and a `position` the runtime's operators."""

    def __init__(self, model: Graph, optimized: Graph) -> None:
        self._nodes = model.nodes
        self._writers = model.writers()
        self._readers = model.readers()
        self._varying = model.varying_tensors()
        self._by_name = {}
        for index, node in enumerate(model.nodes):
            if node.name and node.op_type != INPUT:
                self._by_name[node.name] = index

        self._operators = optimized.nodes
        self._producers = optimized.writers()
        self._consumers = optimized.readers()
        self._kept = self._producers.keys() | self._consumers.keys()

        self._origins = [Origin(is_added=self._is_added(operator)) for operator in optimized.nodes]
        self._owners: dict[int, int] = {}
        # The operators that do some of the user's work.
        self._working = []
        for position, operator in enumerate(optimized.nodes):
            if operator.op_type != INPUT and not self._origins[position].is_added:
                self._working.append(position)

    def match(self) -> list[Origin]:
        self._claim_by_outputs()
        for position in self._working:
            self._claim_by_name(position)
            if not self._origins[position].nodes:
                self._claim_by_place(position)
        self._claim_fused_after()
        for position in self._working:
            self._claim_fused_before(position)
        for position in reversed(self._working):
            if not self._origins[position].nodes:
                self._share(position)
        for origin in self._origins:
            origin.nodes.sort()
        return self._origins

    def _claim(self, index: int, position: int) -> bool:
        if index in self._owners:
            return False
        self._owners[index] = position
        self._origins[position].nodes.append(index)
        return True

    def _is_added(self, operator: Node) -> bool:
        if operator.op_type not in _CONVERSIONS:
            return False
        counterparts = [self._writers.get(tensor.name) for tensor in operator.outputs]
        for index in [*counterparts, self._namesake(operator)]:
            if index is not None and self._nodes[index].op_type == operator.op_type:
                return False
        return True

    def _namesake(self, operator: Node) -> int | None:
        name = operator.name
        if name in self._by_name:
            return self._by_name[name]
        if suffix := _AFTER_TENSOR.search(name):
            return self._writers.get(name[: suffix.start()])
        if suffix := _AFTER_NODE.search(name):
            return self._by_name.get(name[: suffix.start()])
        return None

    def _claim_by_outputs(self) -> None:
        """An added operator's output has the name of what the operator before it worked out."""
        writers = dict(self._writers)
        for origin, operator in zip(self._origins[::-1], self._operators[::-1], strict=True):
            if origin.is_added and operator.inputs and operator.outputs:
                writer = writers.get(operator.outputs[0].name)
                if writer is not None:
                    writers.setdefault(operator.inputs[0].name, writer)

        for position in self._working:
            for tensor in self._operators[position].outputs:
                if tensor.name in writers:
                    self._claim(writers[tensor.name], position)

    def _claim_by_name(self, position: int) -> None:
        """The name may be that of a node which was fused after the one that does the work."""
        operator = self._operators[position]
        index = self._namesake(operator)
        if index is None or self._owners.get(index, position) != position:
            return
        self._claim(index, position)

        chain: list[int] = []
        while family(self._nodes[index].op_type) != family(operator.op_type):
            index = next(self._vanished_sources(index), None)
            if index is None or index in self._owners or len(chain) == _REACH:
                return
            chain.append(index)
        for index in chain:
            self._claim(index, position)

    def _claim_by_place(self, position: int) -> None:
        """The one node of its kind that reads its weights, or that is nearest after its input."""
        operator = self._operators[position]
        if not operator.inputs:
            return
        weights = [tensor.name for tensor in operator.inputs if tensor.name not in self._varying]
        fed_last = max(operator.inputs, key=lambda tensor: self._producers.get(tensor.name, -1))
        for tensors in (weights, self._in_model(fed_last.name)):
            found = self._nearest(tensors, family(operator.op_type))
            if len(found) == 1:
                self._claim(found[0], position)
                return

    def _in_model(self, tensor: str) -> list[str]:
        """The user's tensors from which one of the runtime's may have been worked out."""
        for _ in range(_REACH):
            if tensor in self._readers or tensor not in self._producers:
                break
            producer = self._producers[tensor]
            origin = self._origins[producer]
            if origin.nodes:
                return [output.name for output in self._nodes[max(origin.nodes)].outputs]
            if not origin.is_added or not self._operators[producer].inputs:
                break
            tensor = self._operators[producer].inputs[0].name
        return [tensor]

    def _nearest(self, tensors: list[str], wanted: str) -> list[int]:
        """The unclaimed nodes of a family that are fewest steps after these tensors."""
        seen: set[int] = set()
        while tensors and len(seen) < _REACH:
            reached: set[int] = set()
            for tensor in tensors[:_REACH]:
                reached.update(islice(self._readers.get(tensor, ()), _REACH))
            free = [index for index in reached - seen if index not in self._owners]
            found = [index for index in free if family(self._nodes[index].op_type) == wanted]
            if found:
                return found
            seen.update(free)
            tensors = []
            for index in free:
                tensors += [tensor.name for tensor in self._nodes[index].outputs[:_REACH]]
        return []

    def _vanished_sources(self, index: int) -> Iterator[int]:
        """The nodes that feed one through tensors which the runtime's graph no longer names."""
        for tensor in self._nodes[index].inputs:
            is_vanished = tensor.name in self._varying and tensor.name not in self._kept
            if is_vanished and tensor.name in self._writers:
                yield self._writers[tensor.name]

    def _claim_fused_after(self) -> None:
        """An Add of two operators' outputs can only have run in the later one."""
        for index, node in enumerate(self._nodes):
            if node.op_type in _NEVER_FUSED_AFTER or is_product(node.op_type):
                continue
            sources = list(self._vanished_sources(index))
            if not sources or any(source not in self._owners for source in sources):
                continue
            position = max(self._owners[source] for source in sources)
            # Only a product takes in the arithmetic that follows it.
            if node.op_type in _CONVERSIONS or is_product(self._operators[position].op_type):
                self._claim(index, position)

    def _claim_fused_before(self, position: int) -> None:
        if any(self._is_lost(tensor.name) for tensor in self._operators[position].inputs):
            # The walk would take the nodes of the operator that was not led back.
            return
        waiting = list(self._origins[position].nodes)
        while waiting:
            for source in self._vanished_sources(waiting.pop()):
                if self._claim(source, position):
                    waiting.append(source)

    def _is_lost(self, tensor: str) -> bool:
        """Whether nothing tells which of the user's tensors this one is."""
        (counterpart, *_) = self._in_model(tensor) or [""]
        is_known = counterpart in self._readers or counterpart in self._writers
        return counterpart in self._producers and not is_known

    def _share(self, position: int) -> None:
        """A copy of a node, or a step of one that the runtime has broken up."""
        operator = self._operators[position]
        index = self._namesake(operator)
        if index is None:
            index = self._broken_up(operator)
        if index is not None:
            self._origins[position] = Origin([index], is_shared=True)

    def _broken_up(self, operator: Node) -> int | None:
        """The node that its one reader stands for, if that reader is no such node by itself."""
        readers: set[int] = set()
        for tensor in operator.outputs:
            readers.update(self._consumers.get(tensor.name, ()))
        if len(readers) != 1:
            return None
        (reader,) = readers
        indices = self._origins[reader].nodes
        if len(indices) != 1:
            return None
        if family(self._nodes[indices[0]].op_type) == family(self._operators[reader].op_type):
            return None
        return indices[0]
