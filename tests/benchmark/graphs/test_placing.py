import pytest

from benchmark.core.verdicts.comparison import OperatorChange, OperatorFindings
from benchmark.graphs.drawing import draw
from benchmark.graphs.placing import place
from benchmark.graphs.readers import read_graph
from benchmark.graphs.timing import Timing
from benchmark.parsers.parsing import parse
from tests.benchmark.graphs.models import graph_of, node, profile_with_onnxruntime

NAMED = graph_of(
    node("conv", "Conv", "x"), node("relu", "Relu", "conv"), node("pool", "Pool", "relu")
)
IN_PLACE = graph_of(
    node("", "Conv", "x", "c_1"), node("", "Relu", "c_1", "c_1"), node("", "Relu", "c_1", "c_1")
)


def timed(*operators):
    return [Timing(name=name, op_type=op_type, time=100) for name, op_type in operators]


@pytest.mark.parametrize("unnamed", [False, True])
def test_every_operator_of_a_real_onnxruntime_profile_is_placed_on_the_graph_that_ran(
    tmp_path, unnamed
):
    path, timings = profile_with_onnxruntime("squeezenet", tmp_path, unnamed=unnamed)
    graph = read_graph(path, "onnx")
    assert any(not node.name for node in graph.nodes) == unnamed
    assert place(graph, timings).nodes == list(range(1, len(graph.nodes)))


@pytest.mark.parametrize(
    ("graph", "operators", "nodes"),
    [
        (NAMED, [("pool", ""), ("conv", "Convolution"), ("conv_relu_0_split", "")], [3, 1, None]),
        (NAMED, [("[conv]:0", "CONV"), ("[relu, indices]:1", "RELU"), ("[pool]", "")], [1, 2, 3]),
        (
            NAMED,
            [("Delegate/Convolution (NHWC, F32) IGEMM:0", "Convolution (NHWC, F32) IGEMM")],
            [None],
        ),
        (
            NAMED,
            [("conv", "zhigh.Stick"), ("conv", "onnx.Conv"), ("model.mlir:3", "onnx.Constant")],
            [1, 1, None],
        ),
        (
            IN_PLACE,
            [("ID_2_Relu_c_1", ""), ("ID_0_Conv_c_1", "Conv"), ("ID_1_Relu_c_1", "Relu")],
            [3, 1, 2],
        ),
        (
            IN_PLACE,
            [("ID_0_Relu_c_1", ""), ("ID_1_Relu_other", ""), ("ID_9_Relu_c_1", "")],
            [None] * 3,
        ),
        (IN_PLACE, [("Operator #2 (c_1, Relu)", ""), ("Operator #0 (c_1, Conv)", "")], [3, 1]),
        (IN_PLACE, [("c_1", "Conv"), ("c_1 #2", "Relu"), ("c_1 #3", "Relu")], [1, 2, 3]),
        (IN_PLACE, [("Conv_7", "Conv"), ("Relu_8", "Relu")], [1, None]),
    ],
    ids=[
        "caffe layers",
        "tflite outputs",
        "inside a delegate",
        "onnx-mlir",
        "caffe2 observer",
        "another caffe2 net",
        "caffe2 log",
        "repeated names",
        "unnamed with one missing",
    ],
)
def test_names_are_matched_as_tools_report_them(graph, operators, nodes):
    assert place(graph, timed(*operators)).nodes == nodes


def test_a_delegates_time_covers_the_nodes_that_it_ran():
    drawing = draw(NAMED, timed(("[relu]:3", "TfLiteXNNPackDelegate"), ("[pool]:2", "POOL")))
    assert [(node.op_type, node.time, node.within) for node in drawing.nodes[1:]] == [
        ("Conv", "timed with another", 2),
        ("TfLiteXNNPackDelegate", "100 us", None),
        ("Pool", "100 us", None),
    ]


def test_nodes_fused_by_onnx_mlir_share_one_time():
    placement = place(NAMED, timed(("relu-conv", "onnx.Conv"), ("pool-other", "onnx.Pool")))
    assert (placement.nodes, placement.within) == ([1, None], {2: 1})


def test_time_that_cannot_be_placed_is_stated_and_listed():
    drawing = draw(NAMED, [Timing(name="conv", time=3000), Timing(name="copy", time=1000)])
    assert (
        drawing.summary
        == "2 operators took 4 ms. 25.0% of that time (1 ms) could not be placed on the graph."
    )
    assert drawing.unplaced_share == 0.25
    assert [(operator.name, operator.time) for operator in drawing.unplaced] == [("copy", "1 ms")]
    assert [(node.time, node.remark, node.tone) for node in drawing.nodes[1:3]] == [
        ("3 ms", "75.0%", "heat-4"),
        ("not timed", "", "untimed"),
    ]
    assert drawing.legend == [("heat-4", "over 1.8 ms"), ("untimed", "no time of its own")]


@pytest.mark.parametrize(("graph", "unplaced_share"), [(None, 0), (NAMED, 1)])
def test_without_a_graph_that_fits_operators_stand_in_run_order(graph, unplaced_share):
    drawing = draw(graph, timed(("b", "Conv"), ("a", "Relu")))
    assert [(node.name, node.row) for node in drawing.nodes] == [("b", 0), ("a", 1)]
    assert "run order" in drawing.summary
    assert drawing.unplaced_share == unplaced_share


def test_no_timings_and_times_of_zero_are_drawn():
    assert (draw(None, []).nodes, draw(NAMED, []).summary) == ([], "No operator was timed.")
    assert draw(NAMED, [Timing(name="conv", time=0)]).nodes[1].tone == "heat-0"


def test_weights_are_drawn_only_where_they_took_time():
    graph = graph_of(node("w", "Constant"), node("b", "Constant"), node("fc", "Gemm", "x w b"))
    drawing = draw(graph, timed(("b", ""), ("fc", "")))
    assert [(node.name, node.sources) for node in drawing.nodes] == [
        ("x", []),
        ("b", []),
        ("fc", [0, 1]),
    ]


def test_a_comparison_colours_significant_changes_and_ranks_them_by_time_added():
    timings = [
        Timing(name="conv", time=9000, change=0.5, verdict="inconclusive"),
        Timing(name="relu", time=20, change=1, verdict="slower"),
        Timing(name="pool", time=300, change=-0.25, verdict="faster"),
    ]
    drawing = draw(NAMED, timings)
    assert [(node.tone, node.remark) for node in drawing.nodes[1:]] == [
        ("unchanged", "+50.0% inconclusive"),
        ("slower", "+100.0% slower"),
        ("faster", "-25.0% faster"),
    ]
    assert [(o.name, o.added) for o in drawing.ranked] == [
        ("pool", "-100 us"),
        ("relu", "+10 us"),
        ("conv", "+3 ms"),
    ]


def test_a_comparisons_findings_mark_changed_and_new_operators():
    findings = OperatorFindings(
        pairs=10,
        tested=2,
        changed=[
            OperatorChange(
                name="conv", op_type="Conv", control=80, treatment=100, added=20, change=0.25
            )
        ],
        unmatched=[OperatorChange(name="pool", op_type="Pool", treatment=100, added=100)],
    )
    timings = timed(("conv", "Conv"), ("relu", "Relu"), ("pool", "Pool"))
    drawing = draw(NAMED, timings, findings)
    assert [(n.tone, n.remark) for n in drawing.nodes[1:]] == [
        ("slower", "+25.0% slower"),
        ("unchanged", ""),
        ("new", "new"),
    ]
    assert [(operator.name, operator.added) for operator in drawing.ranked] == [
        ("pool", "+100 us"),
        ("conv", "+20 us"),
    ]
    quiet = draw(NAMED, timings, OperatorFindings(pairs=10, tested=3))
    assert (quiet.ranked, quiet.legend[0]) == ([], ("unchanged", "no significant change"))


def test_a_parsed_caffe2_log_is_placed_on_operators_that_work_in_place():
    log = "".join(
        f"Operator #{n} (c_1, {kind}) {n + 1} ms/iter\n"
        for n, kind in enumerate(["Conv", "Relu", "Relu"])
    )
    operators = [m for m in parse(log).measurements if m.scope == "operator"]
    timings = [
        Timing(name=m.type, op_type=m.op_type, time=m.normalized().statistics().mean)
        for m in operators
    ]
    assert [node.time for node in draw(IN_PLACE, timings).nodes[1:]] == ["1 ms", "2 ms", "3 ms"]
