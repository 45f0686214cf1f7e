"""Real ONNX files, and a stand-in for onnxruntime_perf_test."""

import re

import onnx
import pytest

from ailab.examples import FOLDER
from ailab.planning.plans import plan
from benchmark.core.errors import UserError
from tests.lab_agent.frameworks.runs import run, standin, write_spec

EXAMPLE = FOLDER / "onnxruntime_perf_test.yaml"
ONNX = {"format": "onnx", "files": {"model": "m.onnx"}}


@pytest.fixture
def tool(tmp_path):
    return standin(tmp_path, "onnxruntime_perf_test")


def write_model(folder, *dims):
    given = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, dims)
    result = onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, dims)
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Relu", ["x"], ["y"])], "m", [given], [result]
    )
    onnx.save(onnx.helper.make_model(graph), folder / "m.onnx")
    return folder / "m.onnx"


def test_the_tool_gets_its_one_letter_flags_and_gives_every_run(tmp_path, tool):
    done = run(tmp_path, EXAMPLE, tool)
    wanted = {"r": "100", "x": "2", "e": "cpu", "o": "99", "I": True}
    assert done.given[0]["flags"].items() >= wanted.items()
    assert done.given[0]["env"]["ORT_DISABLE_TELEMETRY"] == "1"
    assert done.net["latency"].values == pytest.approx([50_000] * 2 + [2000] * 98)


def test_warm_ups_are_in_neither_latency_nor_throughput(tmp_path, tool):
    done = run(tmp_path, EXAMPLE, tool, warmup=3, iter=10)
    assert done.net["latency"].values == pytest.approx([2000] * 10)
    assert done.net["throughput"].statistics().mean == pytest.approx(500)
    assert done.net["load_time"].statistics().mean == 100_000


def test_it_may_run_for_a_duration(tmp_path, tool):
    write_model(tmp_path, 1)
    spec = write_spec(tmp_path, ONNX, flags={"onnxruntime": {"m": "duration"}})
    flags = run(tmp_path, spec, tool).given[0]["flags"]
    assert (flags["m"], "r" in flags) == ("duration", False)


def test_a_pinned_run_has_a_thread_for_each_of_its_cores(tmp_path, tool):
    model = write_model(tmp_path, 1)
    assert run(tmp_path, model, tool, pin="0").given[0]["flags"]["x"] == "1"
    assert "x" not in run(tmp_path, model, tool).given[0]["flags"]


def test_a_sequence_is_128_tokens_and_not_the_tools_one(tmp_path, tool):
    done = run(tmp_path, write_model(tmp_path, "batch", "sequence_length"), tool)
    assert done.given[0]["flags"]["f"] == ["batch:1", "sequence_length:128"]
    assert done.net["latency"].params == {"batch": 1, "sequence_length": 128}


@pytest.mark.parametrize(
    ("test", "settings"),
    [
        ({"inputs": {"x": {"shapes": [[2, 30]]}}}, {}),
        ({"matrix": {"batch": [2]}}, {"width": 30}),
        ({"flags": {"onnxruntime": {"f": "width:30 batch:2"}}}, {}),
        ({}, {"x": "2,30"}),
    ],
)
def test_sizes_reach_the_tool_however_they_are_given(tmp_path, tool, test, settings):
    write_model(tmp_path, "batch", "width")
    flags = run(tmp_path, write_spec(tmp_path, ONNX, **test), tool, **settings).given[0]["flags"]
    assert (flags["f"], "data_shape" in flags) == (["batch:2", "width:30"], False)


def test_an_axis_with_no_name_is_sized_by_the_whole_shape(tmp_path, tool):
    flags = run(tmp_path, write_model(tmp_path, None, None), tool, x="1,30").given[0]["flags"]
    assert (flags["data_shape"], "f" in flags) == ("x:[1,30]", False)


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ({}, "--set width=128"),
        ({"matrix": {"widht": [3]}}, 'Did you mean "width"?'),
        ({"inputs": {"x": {"shapes": [[2, 30]]}}}, "the model fixes 1"),
        ({"inputs": {"image": {"shapes": [[1, 30]]}}}, "no such dimension or input"),
        ({"warmup": 0}, "warmup should be a whole number from 1"),
        ({"input_files": {"x": "m.onnx"}}, '"input_files" would not reach onnxruntime_perf_test'),
        ({"iter": 5, "flags": {"onnxruntime": {"t": 9}}}, '"iter" would not count'),
    ],
)
def test_what_the_tool_would_pass_over_is_refused(tmp_path, tool, test, said):
    write_model(tmp_path, 1, "width")
    with pytest.raises(UserError, match=re.escape(said)):
        plan(write_spec(tmp_path, ONNX, **test), program=tool)
