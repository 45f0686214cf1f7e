"""Finding the node that each timed operator is, from the names that tools report."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmark.graphs.graph import INPUT, Graph
from benchmark.graphs.timing import Timing

_CAFFE2_OBSERVER = re.compile(r"ID_(\d{1,9})_(.*)", re.DOTALL)
_CAFFE2_LOG = re.compile(r"(?:Operator )?#(\d{1,9}) \((.*), ([^ ,]*)\)", re.DOTALL)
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
    """Timings must be in run order, which alone tells apart operators with no name or the same one."""
    names = _Names(graph)
    placement = Placement([names.find(timing) for timing in timings])
    _place_unnamed(graph, timings, placement)
    _place_fused(names, timings, placement)
    _place_delegates(names, timings, placement)
    return placement


def _kind(op_type: str) -> str:
    """A type as any tool spells it: `onnx.Conv` is `Conv`, and `INNER_PRODUCT` is `InnerProduct`."""
    return op_type.rpartition(".")[2].replace("_", "").lower()


def _name(timing: Timing) -> str:
    return _REPEAT.sub("", timing.name).removesuffix("_kernel_time")


def _is_delegate(timing: Timing) -> bool:
    return "delegate" in timing.op_type.lower()


def _tflite_outputs(name: str) -> list[str]:
    match = _TFLITE.fullmatch(name)
    return (match[1] if match else name).split(", ")


class _Names:
    """The nodes of a graph by all that a tool may call them."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.operators = [index for index, node in enumerate(graph.nodes) if node.op_type != INPUT]
        self.by_name = {node.name: index for index, node in enumerate(graph.nodes) if node.name}
        self.by_output = {
            tensor.name: index for index, node in enumerate(graph.nodes) for tensor in node.outputs
        }
        self._waiting: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for index, node in enumerate(graph.nodes):
            for kind in {_kind(node.op_type), ""}:
                self._waiting[self.called(index), kind].append(index)

    def called(self, index: int) -> str:
        node = self.graph.nodes[index]
        return node.name or (node.outputs[0].name if node.outputs else "NO_OUTPUT")

    def find(self, timing: Timing) -> int | None:
        if _is_delegate(timing):
            return None
        name, kind = _name(timing), _kind(timing.op_type)
        numbered = self._numbered(name)
        if numbered is not None:
            return numbered
        for candidate in (timing.name, name, _tflite_outputs(name)[0]):
            if waiting := self._waiting.get((candidate, kind)):
                # Each takes the next node of that name, and the last node takes all that remain.
                return waiting.popleft() if len(waiting) > 1 else waiting[0]
        # A compiler may turn one node into several operators, or into one of another type.
        return self.by_name.get(name)

    def _numbered(self, name: str) -> int | None:
        """Caffe2 gives an operator's position. Its type and name must agree, or this is another net."""
        match = _CAFFE2_OBSERVER.fullmatch(name) or _CAFFE2_LOG.fullmatch(name)
        if not match or int(match[1]) >= len(self.operators):
            return None
        index = self.operators[int(match[1])]
        op_type, called = self.graph.nodes[index].op_type, self.called(index)
        return (
            index if match.groups()[1:] in ((f"{op_type}_{called}",), (called, op_type)) else None
        )


def _place_unnamed(graph: Graph, timings: Sequence[Timing], placement: Placement) -> None:
    """onnxruntime calls an unnamed node TYPE_N, by a number that its saved graph does not keep.

    It saves nodes in the order it runs them, so they pair off by type, provided that none is missing.
    """
    taken = set(placement.nodes)
    unnamed, reported = defaultdict(list), defaultdict(list)
    for index, node in enumerate(graph.nodes):
        if not node.name and index not in taken:
            unnamed[node.op_type].append(index)
    for position, timing in enumerate(timings):
        if placement.nodes[position] is None and (match := _ORT_UNNAMED.fullmatch(_name(timing))):
            reported[match[1]].append(position)
    for op_type, positions in reported.items():
        if len(positions) == len(unnamed[op_type]):
            for position, index in zip(positions, unnamed[op_type], strict=True):
                placement.nodes[position] = index


def _place_fused(names: _Names, timings: Sequence[Timing], placement: Placement) -> None:
    """onnx-mlir joins the names of the nodes that it fused with hyphens."""
    for position, timing in enumerate(timings):
        parts = timing.name.split("-")
        if (
            placement.nodes[position] is None
            and len(parts) > 1
            and all(part in names.by_name for part in parts)
        ):
            fused = [names.by_name[part] for part in parts]
            alike = [
                index
                for index in fused
                if _kind(names.graph.nodes[index].op_type) == _kind(timing.op_type)
            ]
            placement.nodes[position] = holder = (alike or fused)[0]
            placement.within.update(dict.fromkeys(fused, holder))
    timed = set(placement.nodes)
    placement.within = {
        index: holder for index, holder in placement.within.items() if index not in timed
    }


def _place_delegates(names: _Names, timings: Sequence[Timing], placement: Placement) -> None:
    """A TFLite delegate is named after its outputs, and ran the untimed nodes that lead to them."""
    delegates = {}
    for position, timing in enumerate(timings):
        outputs = _tflite_outputs(timing.name)
        if _is_delegate(timing) and all(name in names.by_output for name in outputs):
            delegates[position] = [names.by_output[name] for name in outputs]
            placement.nodes[position] = max(delegates[position])
    timed, sources = set(placement.nodes), names.graph.sources()
    for ends in delegates.values():
        holder = max(ends)
        reached = ends + sources[holder]
        while reached:
            index = reached.pop()
            if (
                index not in timed
                and index not in placement.within
                and names.graph.nodes[index].op_type != INPUT
            ):
                placement.within[index] = holder
                reached += sources[index]
