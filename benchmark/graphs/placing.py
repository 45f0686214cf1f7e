"""Finding the node that each timed operator is, from the names that tools report."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmark.graphs.graph import INPUT, Graph
from benchmark.graphs.timing import Timing

_CAFFE2_OBSERVER = re.compile(r"ID_(\d{1,9})_(.*)", re.DOTALL)
_CAFFE2_LOG = re.compile(r"(?:Operator )?#(\d{1,9}) \((.*), ([^ ,]*)\)", re.DOTALL)
_CAFFE2_NO_NAME = "NO_OUTPUT"
_TFLITE = re.compile(r"\[(.*)\](?::\d+)?", re.DOTALL)
# The parsers number the second and later operators of one name.
_REPEAT = re.compile(r" #\d+$")
_ORT_UNNAMED = re.compile(r"(.*)_\d+", re.DOTALL)


@dataclass
class Placement:
    # The node of each timing, in the order given; None where it has none.
    nodes: list[int | None]
    # Nodes that ran as part of another, which has their time.
    within: dict[int, int] = field(default_factory=dict)


def place(graph: Graph, timings: Sequence[Timing]) -> Placement:
    """Timings must be in run order: only that tells apart operators with no name, or one name."""
    names = _Names(graph)
    placement = Placement([names.find(timing) for timing in timings])
    _place_unnamed(graph, timings, placement)
    _place_fused(names, timings, placement)
    _place_delegates(names, timings, placement)
    return placement


def _kind(op_type: str) -> str:
    """One spelling of a type: `onnx.Conv` is `Conv`, and `INNER_PRODUCT` is `InnerProduct`."""
    return op_type.rpartition(".")[2].replace("_", "").lower()


def _name(timing: Timing) -> str:
    return _REPEAT.sub("", timing.name).removesuffix("_kernel_time")


def _is_delegate(timing: Timing) -> bool:
    return "delegate" in timing.op_type.lower()


def _tflite_outputs(name: str) -> list[str]:
    match = _TFLITE.fullmatch(name)
    if match:
        name = match[1]
    return name.split(", ")


class _Names:
    """The nodes of a graph by all that a tool may call them."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.operators: list[int] = []
        self.by_name: dict[str, int] = {}
        self.by_output: dict[str, int] = {}
        # By name and kind, the nodes that no timing has taken. A timing with no type has kind "".
        self._waiting: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for index, node in enumerate(graph.nodes):
            if node.op_type != INPUT:
                self.operators.append(index)
            if node.name:
                self.by_name[node.name] = index
            for tensor in node.outputs:
                self.by_output[tensor.name] = index
            for kind in {_kind(node.op_type), ""}:
                self._waiting[node.called(_CAFFE2_NO_NAME), kind].append(index)

    def find(self, timing: Timing) -> int | None:
        if _is_delegate(timing):
            return None
        name = _name(timing)
        kind = _kind(timing.op_type)
        numbered = self._numbered(name)
        if numbered is not None:
            return numbered
        for candidate in (timing.name, name, _tflite_outputs(name)[0]):
            waiting = self._waiting.get((candidate, kind))
            if not waiting:
                continue
            # Each takes the next node of that name, and the last node takes all that remain.
            if len(waiting) == 1:
                return waiting[0]
            return waiting.popleft()
        # A compiler may turn one node into several operators, or into one of another type.
        return self.by_name.get(name)

    def _numbered(self, name: str) -> int | None:
        """Caffe2 gives a position. Unless the type and name agree too, this is another net."""
        match = _CAFFE2_OBSERVER.fullmatch(name) or _CAFFE2_LOG.fullmatch(name)
        if not match or int(match[1]) >= len(self.operators):
            return None
        index = self.operators[int(match[1])]
        node = self.graph.nodes[index]
        called = node.called(_CAFFE2_NO_NAME)
        if match.re is _CAFFE2_OBSERVER:
            agrees = match[2] == f"{node.op_type}_{called}"
        else:
            agrees = match[2] == called and match[3] == node.op_type
        return index if agrees else None


def _place_unnamed(graph: Graph, timings: Sequence[Timing], placement: Placement) -> None:
    """onnxruntime calls an unnamed node TYPE_N, by a number that its saved graph does not keep.

    It saves nodes in the order it runs them, so they pair off by type if none is missing.
    """
    taken = set(placement.nodes)
    unnamed = defaultdict(list)
    for index, node in enumerate(graph.nodes):
        if not node.name and index not in taken:
            unnamed[node.op_type].append(index)

    reported = defaultdict(list)
    for position, timing in enumerate(timings):
        if placement.nodes[position] is not None:
            continue
        match = _ORT_UNNAMED.fullmatch(_name(timing))
        if match:
            reported[match[1]].append(position)

    for op_type, positions in reported.items():
        if len(positions) == len(unnamed[op_type]):
            for position, index in zip(positions, unnamed[op_type], strict=True):
                placement.nodes[position] = index


def _place_fused(names: _Names, timings: Sequence[Timing], placement: Placement) -> None:
    """onnx-mlir joins the names of the nodes that it fused with hyphens."""
    for position, timing in enumerate(timings):
        if placement.nodes[position] is not None:
            continue
        parts = timing.name.split("-")
        if len(parts) == 1 or not set(parts) <= names.by_name.keys():
            continue
        fused = [names.by_name[part] for part in parts]
        holder = _first_of_kind(names.graph, fused, _kind(timing.op_type))
        placement.nodes[position] = holder
        placement.within.update(dict.fromkeys(fused, holder))

    # A node that has a time of its own is within no other.
    for index in placement.nodes:
        if index is not None:
            placement.within.pop(index, None)


def _first_of_kind(graph: Graph, indices: Sequence[int], kind: str) -> int:
    """The first of these nodes that is of this kind, or else the first of all."""
    for index in indices:
        if _kind(graph.nodes[index].op_type) == kind:
            return index
    return indices[0]


def _place_delegates(names: _Names, timings: Sequence[Timing], placement: Placement) -> None:
    """A TFLite delegate is named after its outputs, and ran the untimed nodes that lead to them."""
    delegates = []
    for position, timing in enumerate(timings):
        if not _is_delegate(timing):
            continue
        outputs = _tflite_outputs(timing.name)
        if set(outputs) <= names.by_output.keys():
            last_nodes = [names.by_output[name] for name in outputs]
            placement.nodes[position] = max(last_nodes)
            delegates.append(last_nodes)

    timed = set(placement.nodes)
    sources = names.graph.sources()
    for last_nodes in delegates:
        holder = max(last_nodes)
        reached = last_nodes + sources[holder]
        while reached:
            index = reached.pop()
            is_input = names.graph.nodes[index].op_type == INPUT
            if is_input or index in timed or index in placement.within:
                continue
            placement.within[index] = holder
            reached += sources[index]
