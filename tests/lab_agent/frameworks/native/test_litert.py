import json

import numpy as np
import pytest

from tests.lab_agent.frameworks.native.models import (
    INT8,
    INT64,
    ROWS,
    STRING,
    chain,
    rows,
    save_tflite,
    tflite_answer,
)


@pytest.fixture
def model(tmp_path):
    return chain(tmp_path / "m.tflite", "ABS", "SIGN", "TANH")


def assert_same_answer(runner, model, inputs):
    (output,) = runner.outputs(model, "--runs", 3, "--threads", 2, "--later-load", inputs=inputs)
    np.testing.assert_array_equal(output, tflite_answer(model, inputs), strict=True)


def test_outputs_of_a_resized_model_equal_those_of_the_python_package(runner, model):
    assert_same_answer(runner, model, [ROWS])


def test_inputs_go_by_the_subgraphs_order_and_names_and_not_the_signatures(runner, tmp_path):
    tensors = [rows("left"), rows("right"), rows("y")]
    operators = [("SUB", [0, 1], 2)]
    model = save_tflite(tmp_path / "m.tflite", operators, tensors, [1, 0], {0: "a", 1: "b"})
    assert_same_answer(runner, model, [ROWS, ROWS[:1] * 5])
    assert [given["name"] for given in runner.read_report()["inputs"]] == ["right", "left"]


def test_a_quantised_tensor_has_its_scale_and_zero_point(runner, tmp_path):
    tensors = [rows(name, type=INT8, scale=0.1) for name in "xy"]
    model = save_tflite(tmp_path / "m.tflite", [("RELU", [0], 1)], tensors)
    assert_same_answer(runner, model, [ROWS.astype(np.int8)])
    (output,) = runner.read_report()["outputs"]
    assert (output["type"], output["quantization"]) == ("int8", [float(np.float32(0.1)), -3])


@pytest.mark.parametrize("declared_rows", [1, 9])
def test_an_output_takes_the_size_that_the_data_gives_it_upstream(runner, tmp_path, declared_rows):
    found = {"shape": [declared_rows, 2], "shapeSignature": [-1, 2]}
    tensors = [rows("x"), rows("places", type=INT64, **found), rows("y", **found)]
    model = save_tflite(tmp_path / "m.tflite", [("WHERE", [0], 1), ("CAST", [1], 2)], tensors)
    (output,) = runner.outputs(model, "--runs", 2, inputs=[ROWS])
    np.testing.assert_array_equal(output, np.argwhere(ROWS))


def test_an_output_that_the_api_cannot_return_is_refused(runner, tmp_path):
    tensors = [rows("x"), rows("places", type=INT64)]
    model = save_tflite(tmp_path / "m.tflite", [("WHERE", [0], 1)], tensors)
    assert "the size of an output depends on the data" in runner.refusal(5, model, inputs=[ROWS])


def test_strings_are_refused(runner, tmp_path):
    model = save_tflite(tmp_path / "m.tflite", [], [rows("x", type=STRING)])
    assert "x holds strings" in runner.refusal(5, model, inputs=[np.array([["a"] * 3], object)])


def test_a_profile_has_each_runs_operators_and_who_ran_them(runner, model, tmp_path):
    runner.report(model, "--profile", "profile.jsonl", "--warmup", 1, "--runs", 2, inputs=[ROWS])
    runs = [json.loads(line) for line in (tmp_path / "profile.jsonl").read_text().splitlines()]
    assert len(runs) == 3
    for events in runs:
        kinds = [event["kind"] for event in events]
        assert kinds == ["delegated_operator", "operator", "delegated_operator"]
        assert events[1].items() >= {"tag": "SIGN", "node": 1, "subgraph": 0}.items()
    first_run_times = [event["time"] for event in runs[0]]
    assert 0 < sum(first_run_times) < runner.read_report()["warmup"][0]


def test_a_profile_ends_at_its_limit(runner, model, tmp_path):
    flags = ["--profile", "profile.jsonl", "--profile-memory", 100_000, "--runs", 10**5]
    report = runner.report(model, *flags, inputs=[ROWS])
    assert 0 < len(report["latency"]) < 1000
    assert (tmp_path / "profile.jsonl").stat().st_size < 101_000


def test_operators_that_no_delegate_takes_count_for_the_cpu(runner, model):
    assert runner.report(model, "--describe")["units"] == [{"name": "cpu", "operators": 3}]


@pytest.mark.parametrize("accelerator", ["gpu", "npu"])
def test_a_missing_accelerator_is_credited_with_no_operator(runner, model, tmp_path, accelerator):
    # In a folder of its own, the library finds no accelerator's.
    alone = tmp_path / "libLiteRt.so"
    alone.symlink_to(runner.command(model)[2])
    ended = runner.launch(model, "--describe", "--accelerator", accelerator, library=alone)
    if ended.returncode == 0:
        assert runner.read_report()["units"] == [{"name": "cpu", "operators": 3}]
    else:
        assert ended.stderr.startswith("ailab error: LiteRT cannot load m.tflite: ")
