"""All that a page shows of a timed graph: placed, laid out and put into words."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import JsonValue

from benchmark.core.fields import Message
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.comparison import OperatorFindings
from benchmark.core.verdicts.wording import percent
from benchmark.graphs.graph import INPUT, Graph, Node, Tensor
from benchmark.graphs.layout import NODE_CELLS, Layout, lay_out
from benchmark.graphs.placing import Placement, place
from benchmark.graphs.shading import UNTIMED, Shading
from benchmark.graphs.timing import Timing, format_added, with_findings

RANKED = 20
_WEIGHTS = ("Constant", "ConstantOfShape")


class Operator(Message):
    """One timing in words, and the node that it was placed on."""

    name: str
    title: str
    op_type: str
    details: list[tuple[str, str]]
    time: str
    share: str
    change: str
    added: str
    tone: str
    node: int | None


class DrawnNode(Message):
    name: str
    op_type: str
    # Its time, or why it has none.
    time: str
    # Its share of the time or, in a comparison, its change.
    remark: str
    tone: str
    row: int
    cell: int
    lane: int | None
    sources: list[int]
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    operators: list[Operator]
    # The node whose time includes this one's.
    within: int | None
    # The accelerator that the work leaves here.
    left_unit: str


class Drawing(Message):
    """The context variable of `results/_graph.html`."""

    nodes: list[DrawnNode]
    is_comparison: bool
    is_run_order: bool
    summary: str
    # Each tone in use, and what it means.
    legend: list[tuple[str, str]]
    ranked: list[Operator]
    unplaced: list[Operator]
    # Of the operators' time, as a fraction.
    unplaced_share: float
    node_cells: int = NODE_CELLS

    def for_script(self) -> dict[str, JsonValue]:
        return self.model_dump(mode="json", include={"nodes", "node_cells"})


def draw(
    graph: Graph | None, timings: Sequence[Timing], findings: OperatorFindings | None = None
) -> Drawing:
    """Timings, in run order, on their graph.

    With no graph, or one that has none of them, they form a column. A comparison is drawn from the
    treatment's graph and timings, and either its findings or verdicts on the timings.
    """
    is_comparison = findings is not None or any(timing.verdict for timing in timings)
    if findings:
        timings = with_findings(timings, findings)
    if not graph:
        return _draw_column(timings, is_comparison, "There is no graph of this model")

    placement = place(graph, timings)
    if timings and set(placement.nodes) == {None}:
        reason = "None of them could be placed on the model's graph"
        column = _draw_column(timings, is_comparison, reason)
        return column.model_copy(update={"unplaced_share": 1.0})

    graph, placement = _without_weights(graph, placement)
    return _DrawingBuilder(timings, placement, is_comparison).build(graph.nodes, graph.sources())


def _draw_column(timings: Sequence[Timing], is_comparison: bool, reason: str) -> Drawing:
    """A node for each timing, fed by the one before."""
    nodes: list[Node] = []
    sources = []
    for index, timing in enumerate(timings):
        nodes.append(Node(timing.name, timing.op_type))
        sources.append([index - 1] if index else [])
    placement = Placement(list(range(len(nodes))))
    return _DrawingBuilder(timings, placement, is_comparison).build(nodes, sources, reason)


def _without_weights(graph: Graph, placement: Placement) -> tuple[Graph, Placement]:
    """Nodes that only hold a weight would double the drawing, so they stay only if timed."""
    timed = {*placement.nodes, *placement.within}
    sources = graph.sources()
    kept: list[Node] = []
    new_index: dict[int | None, int] = {}
    for index, node in enumerate(graph.nodes):
        if index in timed or sources[index] or node.op_type not in _WEIGHTS:
            new_index[index] = len(kept)
            kept.append(node)

    moved = Placement([new_index.get(index) for index in placement.nodes])
    for index, holder in placement.within.items():
        moved.within[new_index[index]] = new_index[holder]
    return Graph(tuple(kept)), moved


class _DrawingBuilder:
    """An `index` counts nodes, and a `position` counts timings."""

    def __init__(self, timings: Sequence[Timing], placement: Placement, is_comparison: bool):
        self._timings = timings
        self._placement = placement
        self._is_comparison = is_comparison
        self._holders = set(placement.within.values())
        self._total_time = sum(timing.time for timing in timings)

        self._positions: dict[int | None, list[int]] = defaultdict(list)
        self._node_times: dict[int | None, float] = defaultdict(float)
        for position, index in enumerate(placement.nodes):
            self._positions[index].append(position)
            self._node_times[index] += timings[position].time
        self._unplaced_time = self._node_times.pop(None, 0)

        self._shading = Shading(max(self._node_times.values(), default=0), is_comparison)
        self._operators = [self._operator(position) for position in range(len(timings))]

    def build(self, nodes: Sequence[Node], sources: list[list[int]], no_graph: str = "") -> Drawing:
        """`no_graph` says why the nodes are a column in run order, if they are."""
        inputs = [index for index, node in enumerate(nodes) if node.op_type == INPUT]
        layout = lay_out(sources, inputs)
        drawn = []
        for index, node in enumerate(nodes):
            drawn.append(self._node(index, node, sources[index], layout))

        ranked = []
        unplaced = []
        for position in sorted(range(len(self._timings)), key=self._importance, reverse=True):
            operator = self._operators[position]
            if operator.change or not self._is_comparison:
                ranked.append(operator)
            if operator.node is None:
                unplaced.append(operator)

        return Drawing(
            nodes=drawn,
            is_comparison=self._is_comparison,
            is_run_order=bool(no_graph),
            summary=self._summary(no_graph),
            legend=self._shading.legend({node.tone for node in drawn}),
            ranked=ranked[:RANKED],
            unplaced=unplaced,
            unplaced_share=self._unplaced_time / (self._total_time or 1),
        )

    def _importance(self, position: int) -> tuple[bool, float]:
        timing = self._timings[position]
        if self._is_comparison:
            return timing.stands_out, abs(timing.time_added or 0)
        return timing.stands_out, timing.time

    def _operator(self, position: int) -> Operator:
        timing = self._timings[position]
        change = ""
        if timing.change is not None:
            change = percent(timing.change)
        added = ""
        if timing.time_added is not None:
            added = format_added(timing.time_added)
        return Operator(
            name=timing.name,
            title=timing.title or timing.name,
            op_type=timing.op_type,
            details=timing.details,
            time=format_quantity(timing.time, "us"),
            share=self._share(timing.time),
            change=f"{change} {timing.verdict or ''}".strip(),
            added=added,
            tone=self._shading.tone(timing, timing.time),
            node=self._placement.nodes[position],
        )

    def _node(self, index: int, node: Node, sources: list[int], layout: Layout) -> DrawnNode:
        positions = self._positions[index]
        within = self._placement.within.get(index)
        name = node.called(default="")
        op_type = node.op_type
        remark = ""
        left_unit = ""
        tone = UNTIMED
        if positions:
            main = max(positions, key=self._importance)
            name = self._timings[main].title or name
            left_unit = self._timings[main].left_unit
            node_time = self._node_times[index]
            time = format_quantity(node_time, "us")
            tone = self._shading.tone(self._timings[main], node_time)
            remark = self._operators[main].change if self._is_comparison else self._share(node_time)
            if index in self._holders:
                # It stands for a fused kernel or a delegate, whose type says more than its own.
                op_type = self._timings[main].op_type or op_type
        elif within is not None:
            time = "timed with another"
        elif node.op_type == INPUT and node.outputs:
            time = node.outputs[0].shape
        else:
            time = "not timed"

        return DrawnNode(
            name=name,
            op_type=op_type,
            time=time,
            remark=remark,
            tone=tone,
            row=layout.rows[index],
            cell=layout.cells[index],
            lane=layout.lanes.get(index),
            sources=sources,
            inputs=node.inputs,
            outputs=node.outputs,
            operators=[self._operators[position] for position in positions],
            within=within,
            left_unit=left_unit,
        )

    def _share(self, time: float) -> str:
        if not self._total_time:
            return ""
        share = time / self._total_time
        if 0 < share < 0.001:
            return "<0.1%"
        return f"{share:.1%}"

    def _summary(self, no_graph: str) -> str:
        count = len(self._timings)
        if not count:
            return "No operator was timed."
        noun = "operator" if count == 1 else "operators"
        took = f"{count:,} {noun} took {format_quantity(self._total_time, 'us')}."
        if no_graph:
            return f"{took} {no_graph}, so operators are shown in run order."
        if not self._positions[None]:
            return f"{took} All of that time is placed on the graph."
        share = self._share(self._unplaced_time) or "Some"
        lost = format_quantity(self._unplaced_time, "us")
        return f"{took} {share} of that time ({lost}) could not be placed on the graph."
