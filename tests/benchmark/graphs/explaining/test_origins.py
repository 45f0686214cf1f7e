"""The optimised graphs are written as ONNX Runtime writes them on one processor or another."""

import pytest

from benchmark.graphs.explaining.module_paths import module_paths
from benchmark.graphs.explaining.origins import lead_back
from tests.benchmark.graphs.models import graph_of, node


def led_back(model, optimized):
    """For each operator: its nodes' first outputs, or "added"."""
    found = []
    for origin in lead_back(model, optimized)[1:]:
        outputs = " ".join(model.nodes[index].outputs[0].name for index in origin.nodes)
        found.append("added" if origin.is_added else outputs)
    return found


RESIDUAL = graph_of(
    node("", "Conv", "x w1", "a"),
    node("", "Relu", "a", "b"),
    node("", "Conv", "b w2", "c"),
    node("", "BatchNormalization", "c scale", "d"),
    node("", "Add", "d b", "e"),
    node("", "Relu", "e", "f"),
    node("", "Conv", "f w3", "g"),
    node("", "Add", "g f", "y"),
)


def test_a_blocked_layout_renames_every_tensor_and_fuses_a_shortcut_into_the_later_convolution():
    optimized = graph_of(
        node("ReorderInput", "ReorderInput", "x", "r0"),
        node("b_nchwc", "Conv", "r0 v1", "r1"),
        node("d_nchwc", "Conv", "r1 v2 r1", "r2"),
        node("g_nchwc", "Conv", "r2 v3 r2", "r3"),
        node("ReorderOutput", "ReorderOutput", "r3", "y"),
    )
    assert led_back(RESIDUAL, optimized) == ["added", "a b", "c d e f", "g y", "added"]


def test_operators_whose_names_say_nothing_are_found_by_their_places():
    optimized = graph_of(
        node("k1", "FusedConv", "x v1", "r1"),
        node("k2", "Conv", "r1 v2", "r2"),
        node("k3", "Add", "r2 r1", "r3"),
        node("k4", "Relu", "r3", "r4"),
        node("k5", "Conv", "r4 v3 r4", "y"),
    )
    assert led_back(RESIDUAL, optimized) == ["a b", "c d", "e", "f", "g y"]


def test_the_steps_of_a_fused_activation_are_not_given_to_the_addition_before_it():
    model = graph_of(
        node("add", "Add", "x bias", "a"),
        node("turn", "Transpose", "a", "b"),
        node("erf", "Erf", "b", "c"),
        node("mul", "Mul", "b c", "y"),
    )
    optimized = graph_of(node("add", "Add", "x bias", "r"), node("k", "Gelu", "r", "y"))
    assert led_back(model, optimized) == ["a b", "c y"]


def test_of_two_nodes_that_fit_alike_neither_is_guessed_unless_weights_tell_them_apart():
    model = graph_of(
        node("left", "Conv", "x w1"), node("right", "Conv", "x w2"), node("y", "Sub", "left right")
    )

    def optimized(first_weight, second_weight):
        return graph_of(
            node("k1", "Conv", f"x {first_weight}", "r1"),
            node("k2", "Conv", f"x {second_weight}", "r2"),
            node("y", "Sub", "r2 r1"),
        )

    assert led_back(model, optimized("v1", "v2")) == ["", "", "y"]
    assert led_back(model, optimized("w2", "w1")) == ["right", "left", "y"]


def test_tensors_outrank_a_name_that_belongs_to_another_node():
    model = graph_of(node("first", "Relu", "x", "a"), node("second", "Tanh", "a", "y"))
    optimized = graph_of(node("second", "Relu", "x", "a"), node("first", "Tanh", "a", "y"))
    assert led_back(model, optimized) == ["a", "y"]


def test_a_node_that_became_two_operators_is_counted_once():
    model = graph_of(node("act", "HardSwish", "x", "y"))
    optimized = graph_of(node("k1", "HardSigmoid", "x", "r"), node("k2", "Mul", "x r", "y"))
    origins = lead_back(model, optimized)[1:]
    assert [(origin.nodes, origin.is_shared) for origin in origins] == [([1], True), ([1], False)]


def test_a_chain_of_the_most_nodes_is_led_back():
    count = 4999
    nodes = []
    operators = []
    for step in range(count):
        nodes.append(node("", "Conv", f"b{step - 1}" if step else "x", f"a{step}"))
        nodes.append(node("", "Relu", f"a{step}", f"b{step}"))
        operators.append(node(f"k{step}", "Conv", f"r{step - 1}" if step else "x", f"r{step}"))
    found = led_back(graph_of(*nodes), graph_of(*operators))
    assert found == [f"a{step} b{step}" for step in range(count)]


@pytest.mark.parametrize(
    ("name", "inputs", "output", "module"),
    [
        ("/encoder/layer.0/attention/MatMul", "x", "y", "encoder/layer.0/attention"),
        ("/layer1/layer1.0/conv1/Conv", "x", "y", "layer1.0/conv1"),
        ("/Add", "x", "y", ""),
        ("Conv_12", "x layer1.0.conv1.weight", "y", "layer1.0/conv1"),
        ("", "x", "fire2/squeeze1x1_1", "fire2"),
        ("net/block/Relu6;net/bn/FusedBatchNorm", "x", "y", "net/block"),
        ("node_linear", "x", "recorded", "blocks.11/mlp/fc1"),
        ("node_Conv_7", "x blocks.11.mlp.conv.weight", "recorded", "blocks.11/mlp/conv"),
    ],
)
def test_a_module_is_read_from_what_each_exporter_writes(name, inputs, output, module):
    graph = graph_of(node(name, "Conv", inputs, output))
    assert module_paths(graph, {"recorded": "blocks.11.mlp.fc1"})[1] == module


def test_quantising_an_input_counts_for_the_modules_that_need_it():
    graph = graph_of(
        node("/norm/out_QuantizeLinear", "DynamicQuantizeLinear", "x", "small"),
        node("/attention/query/MatMul", "MatMulInteger", "small"),
        node("/attention/key/MatMul", "MatMulInteger", "small"),
    )
    assert module_paths(graph, {})[1] == "attention"
