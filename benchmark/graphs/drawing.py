"""All that a page shows of a timed graph: placed, laid out and put into words."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import JsonValue

from benchmark.core.fields import Message
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.comparison import OperatorFindings
from benchmark.core.verdicts.wording import percent
from benchmark.graphs.graph import INPUT, Graph, Node, Tensor
from benchmark.graphs.layout import NODE_CELLS, lay_out
from benchmark.graphs.placing import Placement, place
from benchmark.graphs.timing import Timing, with_findings

RANKED = 20
# The share of the hottest node's time above which each tone starts.
_HEAT = {"heat-4": 0.6, "heat-3": 0.3, "heat-2": 0.1, "heat-1": 0.02}
_COLD = "heat-0"
_CHANGES = {
    "slower": "slower",
    "faster": "faster",
    "new": "only in the treatment",
    "unchanged": "no significant change",
}
_UNTIMED = "untimed"
_WEIGHTS = ("Constant", "ConstantOfShape")


class Operator(Message):
    """One timing in words, and the node that it was placed on."""

    name: str
    op_type: str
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
    """Timings, in run order, on their graph. With no graph, or one that has none of them, they form a column.

    A comparison is drawn from the treatment's graph and timings, and either its findings or verdicts on the timings.
    """
    is_comparison = findings is not None or any(timing.verdict for timing in timings)
    timings = with_findings(timings, findings) if findings else timings
    placement = place(graph, timings) if graph else Placement([])
    if graph and (not timings or any(node is not None for node in placement.nodes)):
        graph, placement = _without_weights(graph, placement)
        return _drawing(graph.nodes, graph.sources(), timings, placement, is_comparison, "")
    nodes = [Node(timing.name, timing.op_type) for timing in timings]
    chain = [[index - 1] if index else [] for index in range(len(nodes))]
    reason = (
        "None of them could be placed on the model's graph"
        if graph
        else "There is no graph of this model"
    )
    drawing = _drawing(
        nodes, chain, timings, Placement(list(range(len(nodes)))), is_comparison, reason
    )
    return drawing.model_copy(update={"unplaced_share": 1.0}) if graph else drawing


def _without_weights(graph: Graph, placement: Placement) -> tuple[Graph, Placement]:
    """Nodes that only hold a weight would double the drawing, so they stay only where they took time."""
    needed = {*placement.nodes, *placement.within}
    kept = [
        index
        for index, (node, sources) in enumerate(zip(graph.nodes, graph.sources(), strict=True))
        if index in needed or sources or node.op_type not in _WEIGHTS
    ]
    moved = {old: new for new, old in enumerate(kept)}
    return Graph(tuple(graph.nodes[index] for index in kept)), Placement(
        [None if index is None else moved[index] for index in placement.nodes],
        {moved[index]: moved[holder] for index, holder in placement.within.items()},
    )


def _drawing(
    nodes: Sequence[Node],
    sources: list[list[int]],
    timings: Sequence[Timing],
    placement: Placement,
    is_comparison: bool,
    no_graph: str,
) -> Drawing:
    on_node: dict[int | None, list[int]] = defaultdict(list)
    for position, index in enumerate(placement.nodes):
        on_node[index].append(position)
    times = {
        index: sum(timings[position].time for position in held) for index, held in on_node.items()
    }
    unplaced_time = times.pop(None, 0)
    total, hottest = sum(timing.time for timing in timings), max(times.values(), default=0)
    # Rounded, so that the legend reads easily and is still exact.
    floors = {tone: float(f"{hottest * share:.2g}") for tone, share in _HEAT.items()}

    def tone(timing: Timing, time: float) -> str:
        if is_comparison:
            return str(timing.verdict) if timing.stands_out else "unchanged"
        return next((tone for tone, floor in floors.items() if time > floor), _COLD)

    def weight(position: int) -> tuple[bool, float]:
        timing = timings[position]
        return timing.stands_out, abs(timing.time_added or 0) if is_comparison else timing.time

    operators = [
        _operator(t, total, tone(t, t.time), node)
        for t, node in zip(timings, placement.nodes, strict=True)
    ]
    layout = lay_out(sources, [index for index, node in enumerate(nodes) if node.op_type == INPUT])
    holders = set(placement.within.values())
    drawn = []
    for index, node in enumerate(nodes):
        held, within = on_node[index], placement.within.get(index)
        op_type, remark, shade = node.op_type, "", _UNTIMED
        if held:
            main = max(held, key=weight)
            time, shade = format_quantity(times[index], "us"), tone(timings[main], times[index])
            remark = operators[main].change if is_comparison else _share(times[index], total)
            op_type = (
                timings[main].op_type if index in holders and timings[main].op_type else op_type
            )
        elif within is not None:
            time = "timed with another"
        else:
            time = node.outputs[0].shape if op_type == INPUT and node.outputs else "not timed"
        drawn.append(
            DrawnNode(
                name=node.name or (node.outputs[0].name if node.outputs else ""),
                op_type=op_type,
                time=time,
                remark=remark,
                tone=shade,
                row=layout.rows[index],
                cell=layout.cells[index],
                lane=layout.lanes.get(index),
                sources=sources[index],
                inputs=node.inputs,
                outputs=node.outputs,
                operators=[operators[position] for position in held],
                within=within,
            )
        )
    ranked = [
        operators[position] for position in sorted(range(len(timings)), key=weight, reverse=True)
    ]
    return Drawing(
        nodes=drawn,
        is_comparison=is_comparison,
        is_run_order=bool(no_graph),
        summary=_summary(len(timings), total, len(on_node[None]), unplaced_time, no_graph),
        legend=_legend(drawn, floors, is_comparison),
        ranked=[operator for operator in ranked if operator.change or not is_comparison][:RANKED],
        unplaced=[operator for operator in ranked if operator.node is None],
        unplaced_share=unplaced_time / total if total else 0,
    )


def _operator(timing: Timing, total: float, tone: str, node: int | None) -> Operator:
    change, added = "" if timing.change is None else percent(timing.change), timing.time_added
    return Operator(
        name=timing.name,
        op_type=timing.op_type,
        time=format_quantity(timing.time, "us"),
        share=_share(timing.time, total),
        change=f"{change} {timing.verdict or ''}".strip(),
        added="" if added is None else ("+" if added > 0 else "") + format_quantity(added, "us"),
        tone=tone,
        node=node,
    )


def _share(time: float, total: float) -> str:
    if not total:
        return ""
    return "<0.1%" if 0 < time / total < 0.001 else f"{time / total:.1%}"


def _summary(count: int, total: float, unplaced: int, unplaced_time: float, no_graph: str) -> str:
    if not count:
        return "No operator was timed."
    took = f"{count:,} operator{'s' if count > 1 else ''} took {format_quantity(total, 'us')}."
    if no_graph:
        return f"{took} {no_graph}, so operators are shown in run order."
    if not unplaced:
        return f"{took} All of that time is placed on the graph."
    lost = format_quantity(unplaced_time, "us")
    return f"{took} {_share(unplaced_time, total) or 'Some'} of that time ({lost}) could not be placed on the graph."


def _legend(
    nodes: Sequence[DrawnNode], floors: dict[str, float], is_comparison: bool
) -> list[tuple[str, str]]:
    heat = {tone: f"over {format_quantity(floor, 'us')}" for tone, floor in floors.items()}
    heat[_COLD] = f"up to {format_quantity(min(floors.values()), 'us')}"
    meanings = (_CHANGES if is_comparison else heat) | {_UNTIMED: "no time of its own"}
    used = {node.tone for node in nodes}
    return [(tone, meaning) for tone, meaning in meanings.items() if tone in used]
