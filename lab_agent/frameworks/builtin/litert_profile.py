"""Reads LiteRT's profile, and finds the node of the model that each of its events belongs to.

The interpreter's events give their node. XNNPACK, which runs most operators on a CPU, numbers
its own in a graph that it has rewritten, but keeps their order.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from benchmark.core.results.measurement import Measurement
from benchmark.graphs.graph import INPUT, Graph
from lab_agent.frameworks.builtin.adapter import operator_times

_XNNPACK = "cpu (xnnpack)"
# XNNPACK runs some convolutions and matrix products as fully connected layers.
_PRODUCT = "product"
# By the start of XNNPACK's name for an operator, or by a type of the model's.
_FAMILIES = {
    **dict.fromkeys(["Convolution", "Fully Connected", "Dynamic Fully Connected"], _PRODUCT),
    **dict.fromkeys(["Batch Matrix Multiply", "BATCH_MATMUL"], _PRODUCT),
    **dict.fromkeys(["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"], _PRODUCT),
    **dict.fromkeys(["Deconvolution", "TRANSPOSE_CONV", "Convolution2DTransposeBias"], "deconv"),
    **dict.fromkeys(["Max Pooling", "MAX_POOL_2D"], "maxpool"),
    **dict.fromkeys(["Average Pooling", "AVERAGE_POOL_2D"], "averagepool"),
    **dict.fromkeys(["Constant Pad", "PAD"], "pad"),
    **dict.fromkeys(["Sigmoid", "LOGISTIC"], "sigmoid"),
    **dict.fromkeys(["Clamp", "RELU", "RELU6", "RELU_N1_TO_1"], "clamp"),
    **dict.fromkeys(["Multiply", "MUL"], "multiply"),
    **dict.fromkeys(["Subtract", "SUB"], "subtract"),
    **dict.fromkeys(["Divide", "DIV"], "divide"),
    **dict.fromkeys(["Square Root", "SQRT"], "sqrt"),
    **dict.fromkeys(["Reciprocal Square Root", "RSQRT"], "rsqrt"),
}


class _Event(BaseModel):
    tag: str
    kind: str
    node: int
    subgraph: int
    time: float

    @property
    def op_type(self) -> str:
        """XNNPACK adds its layout and its kernel, as in "Convolution (NHWC, F32) IGEMM"."""
        return self.tag.partition(" (")[0]


_RUN = TypeAdapter(list[_Event])


@dataclass(frozen=True)
class ProfiledOperator:
    times: Measurement
    # Its index in the graph, where that is certain.
    node: int | None
    _event: _Event

    @property
    def may_multiply(self) -> bool:
        is_product = _family(self._event.op_type) in (_PRODUCT, "deconv")
        return is_product or self._event.kind == "operator"

    def compute_unit(self, accelerator: str) -> str:
        """An operator of the interpreter that is none of the model's is a delegate's partition."""
        if self.node is None and self._event.kind == "operator":
            is_xnnpack = "xnnpack" in self._event.tag.lower()
            return _XNNPACK if is_xnnpack else accelerator
        if self._event.kind == "operator":
            return "cpu"
        if accelerator == "cpu":
            return _XNNPACK
        # Beside another delegate, XNNPACK may run what that one has left.
        return ""


def read_profile(path: Path, graph: Graph) -> list[ProfiledOperator]:
    """An operator whose node is not certain keeps the runtime's name for it."""
    runs = []
    with path.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            runs.append([event for event in _RUN.validate_json(line) if _is_outermost(event)])
    if not runs:
        return []

    events = runs[-1]
    # The first run may hold work that is done only once.
    alike = [run for run in runs if len(run) == len(events)]
    indices = _nodes_of(events, graph)
    operators = []
    seen: Counter[str] = Counter()
    for position, event in enumerate(events):
        times = [run[position].time for run in alike]
        index = indices.get(position)
        if index is not None and graph.nodes[index].name:
            name = graph.nodes[index].name
            op_type = graph.nodes[index].op_type
        else:
            seen[event.op_type] += 1
            name = f"{event.op_type} {seen[event.op_type]}"
            op_type = event.op_type
        operators.append(ProfiledOperator(operator_times(name, op_type, times), index, event))
    return operators


def _is_outermost(event: _Event) -> bool:
    """The time of a loop, or of a delegate's partition, holds that of the operators within it."""
    return event.subgraph == 0 and event.kind != "delegate_operator"


def _nodes_of(events: Sequence[_Event], graph: Graph) -> dict[int, int]:
    """Their indices, by the events' positions."""
    # The graph begins with a node for each input.
    first = sum(node.op_type == INPUT for node in graph.nodes)
    indices = {}
    for position, event in enumerate(events):
        index = first + event.node
        is_own = event.kind == "operator" and first <= index < len(graph.nodes)
        if is_own and graph.nodes[index].op_type == event.tag:
            indices[position] = index

    delegated_events = defaultdict(list)
    for position, event in enumerate(events):
        if event.kind == "delegated_operator":
            delegated_events[_family(event.op_type)].append(position)
    delegated_nodes = defaultdict(list)
    for index in _delegated_in_run_order(graph, first, set(indices.values())):
        delegated_nodes[_family(graph.nodes[index].op_type)].append(index)
    for family, positions in delegated_events.items():
        # Otherwise some were fused, split or left out, and nothing tells which.
        if len(positions) == len(delegated_nodes[family]):
            indices |= dict(zip(positions, delegated_nodes[family], strict=True))
    return indices


def _delegated_in_run_order(graph: Graph, first: int, undelegated: set[int]) -> list[int]:
    """The delegate and the interpreter take turns, and each runs all that it can in its turn."""
    sources = graph.sources()
    turns = [0] * len(graph.nodes)
    for index in range(first, len(graph.nodes)):
        turns[index] = max((turns[source] for source in sources[index]), default=0)
        # Whichever has the first operator has the even turns.
        has_even_turns = (index in undelegated) == (first in undelegated)
        if has_even_turns != (turns[index] % 2 == 0):
            turns[index] += 1
    delegated = [index for index in range(first, len(turns)) if index not in undelegated]
    return sorted(delegated, key=turns.__getitem__)


def _family(op_type: str) -> str:
    """Other names differ only in their spelling, as "HardSwish" and "HARD_SWISH" do."""
    return _FAMILIES.get(op_type) or op_type.replace("_", "").replace(" ", "").lower()
