"""Operators' facts, from real runs of ONNX Runtime and LiteRT."""

from collections import Counter

import numpy as np
import onnx
import pytest

from benchmark.core.results.facts import NOT_LED_BACK, TensorType
from benchmark.core.results.result import Result
from benchmark.core.results.work import units_left, work_by_module, work_of
from benchmark.graphs.explaining.onnx import explain
from benchmark.graphs.explaining.onnx_run import OnnxRun, ProfiledOperator
from benchmark.graphs.graph import MAX_NODES
from lab_agent.frameworks.builtin import onnx_facts
from tests.benchmark.graphs.models import LIGHT
from tests.lab_agent.frameworks.builtin.test_onnxruntime import ort_file
from tests.lab_agent.frameworks.runs import run
from tests.rig.onnx_models import FLOAT, INT64, blocks, constant, node, products, save, tensor
from tests.rig.tflite_models import branches_tflite, relu_tflite


def operators_of(folder, model, **settings):
    done = run(folder, model, iter=2, warmup=0, **settings)
    return [Result.of(operator) for operator in done.operators]


def test_resnet_50_has_its_published_multiply_adds_and_each_node_is_counted_once(tmp_path):
    path = LIGHT / "light_resnet50.onnx"
    operators = operators_of(tmp_path, path)
    # torchvision gives 4.089 G for this network.
    assert work_of(operators).multiply_adds == pytest.approx(4.089e9, abs=0.0005e9)
    assert NOT_LED_BACK not in {operator.facts.module for operator in operators}

    found = Counter(node.op_type for operator in operators for node in operator.facts.nodes)
    in_file = Counter(node.op_type for node in onnx.load(path).graph.node)
    del in_file["ConstantOfShape"]
    assert found == in_file
    for operator in operators:
        types = [node.op_type for node in operator.facts.nodes]
        if "Conv" in operator.op_type:
            assert types[:2] == ["Conv", "BatchNormalization"]
            assert types[2:] in ([], ["Relu"], ["Sum"], ["Sum", "Relu"])


@pytest.mark.parametrize("quantized", [False, True])
def test_modules_have_the_work_of_the_sizes_that_ran_and_add_up_to_the_whole(tmp_path, quantized):
    model = blocks(tmp_path / "m.onnx", quantized=quantized)
    operators = operators_of(tmp_path, model, batch=3)
    modules = work_by_module(operators, fold=True)
    product = 3 * 16 * 64 * 64
    assert modules["layers.*/attention"].multiply_adds == 2 * product
    assert modules["layers.*/mlp"].multiply_adds == 2 * product
    assert work_by_module(operators, fold=False)["layers.1"].multiply_adds == 2 * product
    weights = 64 * 64 * (1 if quantized else 4)
    assert 2 * weights < modules["layers.*/mlp"].parameter_bytes < 2 * weights + 1000

    outermost = [work.time for module, work in modules.items() if "/" not in module]
    assert sum(outermost) == pytest.approx(sum(operator.typical for operator in operators))
    assert NOT_LED_BACK not in modules
    assert {operator.facts.compute_unit for operator in operators} == {"cpu"}


def test_a_shape_that_depends_on_data_comes_from_the_run(tmp_path):
    nodes = [
        node("NonZero", ["x"], ["places"], "find"),
        node("Cast", ["places"], ["numbers"], "cast", to=FLOAT),
        node("MatMul", ["w", "numbers"], ["y"], "mix"),
    ]
    ends = [tensor("x", INT64, [5])], [tensor("y", FLOAT, [4, None])]
    model = save(tmp_path / "m.onnx", nodes, *ends, [constant("w", np.ones((4, 1)))])
    facts = operators_of(tmp_path, model)[-1].facts
    assert [str(tensor) for tensor in facts.inputs] == ["float32 4×1", "float32 1×5"]
    assert (facts.multiply_adds, facts.parameter_bytes, facts.moved_bytes) == (20, 16, 116)


def test_operators_keep_their_times_where_the_model_takes_too_long_to_read(tmp_path, monkeypatch):
    monkeypatch.setattr(onnx_facts, "_SECONDS", 0.001)
    done = run(tmp_path, blocks(tmp_path / "m.onnx"), iter=2)
    assert done.operators and not any(operator.facts for operator in done.operators)
    assert done.log.count("The operators are not led back to the model. Reading its graph") == 1


def test_with_no_optimised_graph_only_the_nodes_that_kept_their_names_are_led_back(tmp_path):
    name = "/layers.1/mlp/MatMul"
    operators = {
        "QNN_7_0": ProfiledOperator(op_type="QNN_7", outputs=[]),
        name: ProfiledOperator(op_type="MatMul", outputs=[]),
    }
    inputs = {"x": TensorType(dtype="float32", shape=[1, 16, 64])}
    model = blocks(tmp_path / "m.onnx")
    facts = explain(OnnxRun(model=model, optimized=None, inputs=inputs, operators=operators))
    assert list(facts) == [name]
    assert (facts[name].module, facts[name].multiply_adds) == ("layers.1/mlp", 16 * 64 * 64)


def test_an_ort_file_has_the_units_and_shapes_of_its_profile_and_no_more(tmp_path):
    facts = operators_of(tmp_path, ort_file(tmp_path / "m.ort"), batch=3)[-1].facts
    assert (facts.compute_unit, facts.outputs[0].shape[0]) == ("cpu", 3)
    assert (facts.module, facts.multiply_adds, facts.moved_bytes) == (NOT_LED_BACK, None, None)


def test_a_model_that_is_too_large_to_draw_is_still_led_back(tmp_path):
    model = products(tmp_path / "m.onnx", MAX_NODES + 1, rows=2, size=4)
    last = onnx.load(model).graph.node[-1].name
    operators = {last: ProfiledOperator(op_type="MatMul", outputs=[])}
    facts = explain(OnnxRun(model=model, optimized=None, inputs={}, operators=operators))
    assert facts[last].multiply_adds == 2 * 4 * 4


def test_an_operator_whose_shape_changes_between_runs_has_no_shapes_and_no_work(tmp_path):
    nodes = [
        node("RandomUniformLike", ["x"], ["drawn"], "draw"),
        node("Round", ["drawn"], ["coins"], "round"),
        node("NonZero", ["coins"], ["places"], "find"),
        node("Cast", ["places"], ["numbers"], "cast", to=FLOAT),
        node("MatMul", ["w", "numbers"], ["y"], "/head/MatMul"),
    ]
    ends = [tensor("x", FLOAT, [5000])], [tensor("y", FLOAT, [4, None])]
    model = save(tmp_path / "m.onnx", nodes, *ends, [constant("w", np.ones((4, 1)))])
    done = run(tmp_path, model, iter=10)
    facts = {operator.type: operator.facts for operator in done.operators}
    assert str(facts["round"].outputs[0]) == "float32 5000"
    head = facts["/head/MatMul"]
    assert (head.module, head.parameter_bytes) == ("head", 16)
    assert (head.outputs, head.multiply_adds, head.moved_bytes) == ([], None, None)


def test_litert_gives_the_work_that_its_file_states_and_where_xnnpack_is_left(tmp_path):
    operators = operators_of(tmp_path, branches_tflite(tmp_path / "m.tflite"))
    facts = {operator.type: operator.facts for operator in operators}
    assert facts["large"].multiply_adds == 256**3
    assert facts["large"].parameter_bytes == 256 * 256 * 4
    assert work_of(operators).multiply_adds == 256**3 + 2 * 256 * 256 * 4
    left = dict(zip(facts, units_left(operators), strict=True))
    assert {name: unit for name, unit in left.items() if unit} == {"reversed": "cpu (xnnpack)"}


def test_the_shapes_in_a_tflite_file_are_not_claimed_for_inputs_of_another_size(tmp_path):
    model = relu_tflite(tmp_path / "m.tflite")
    (stated,) = operators_of(tmp_path, model)
    (resized,) = operators_of(tmp_path, model, **{"x:0": "4x3"})
    assert (str(stated.facts.outputs[0]), stated.facts.moved_bytes) == ("float32 1×3", 24)
    assert (str(resized.facts.outputs[0]), resized.facts.moved_bytes) == ("float32", None)
