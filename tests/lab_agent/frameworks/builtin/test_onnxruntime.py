import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import onnx
import pytest
import requests
from onnx import TensorProto, helper, numpy_helper

from ailab.examples import FOLDER, onnx_model
from ailab.planning.plans import plan
from benchmark.core.errors import UserError
from lab_agent.devices.host.device import HostDevice
from lab_agent.frameworks.builtin import workload
from tests.lab_agent.frameworks.runs import run, write_spec
from tests.rig.needs import need
from tests.rig.onnx_models import FLOAT, echo, encoder, save, tensor
from tests.rig.paths import ROOT

CLASSIFIER = FOLDER / "classifier.onnx"
MINILM = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx"


def heavy_model(path, **options):
    """Its nodes have no names, and its 4 MB of weights are far more than its graph."""
    weights = numpy_helper.from_array(np.ones((1000, 1000), np.float32), "w")
    nodes = [helper.make_node("MatMul", ["x", "w"], ["a"])]
    nodes += [helper.make_node("Sin", [source], [result]) for source, result in ("ab", "by")]
    return save(
        path, nodes, [tensor("x", 1, [1, 1000])], [tensor("y", 1, [1, 1000])], [weights], **options
    )


def test_a_bare_model_gives_every_sample_and_the_graph_that_ran(tmp_path):
    done = run(tmp_path, onnx_model("shufflenet"), iter=7, warmup=2, threads=1)
    counts = {metric: len(result.values) for metric, result in done.net.items()}
    once = ["load_time", "later_load_time", "first_inference_time", "peak_memory"]
    once += ["load_memory", "later_load_memory", "first_inference_memory", "steady_memory"]
    assert counts == {"latency": 7, "warmup_time": 2} | dict.fromkeys(once, 1)
    assert {len(operator.values) for operator in done.operators} == {7}
    nodes = onnx.load(done.artifact("graph.onnx")).graph.node
    assert [(node.name, node.op_type) for node in nodes] == [
        (operator.type, operator.op_type) for operator in done.operators
    ]
    assert (done.batch.framework, done.batch.graph_format) == ("onnxruntime", "onnx")
    assert (
        done.batch.conditions.items() >= {"provider": "CPUExecutionProvider", "threads": 1}.items()
    )
    assert "Observer" not in done.log


def test_external_weights_come_along_and_stay_out_of_the_graph(tmp_path):
    (tmp_path / "mödel s").mkdir()
    model = heavy_model(
        tmp_path / "mödel s/it's $big.onnx", save_as_external_data=True, location="weights.bin"
    )
    done = run(tmp_path, model, iter=2)
    assert done.artifact("graph.onnx").stat().st_size < 2000
    graph = onnx.load(done.artifact("graph.onnx")).graph
    assert [node.name for node in graph.node] == [operator.type for operator in done.operators]
    assert len({node.name for node in graph.node}) == 3
    assert [list(weights.dims) for weights in graph.initializer] == [[1000, 1000]]
    (model.parent / "weights.bin").unlink()
    with pytest.raises(UserError, match=r'"weights\.bin", which is not beside it'):
        plan(model)


@pytest.fixture
def launches(monkeypatch):
    """The peak memory of each launch on the host, and the bytes that its runner left."""
    seen = []
    run_command = HostDevice.run

    def noting(device, *arguments):
        ended = run_command(device, *arguments)
        left = [path for path in Path(device.folder, "_runner").iterdir() if path.is_file()]
        written = sum(path.stat().st_size for path in left if path.name != "ailab-runner")
        seen.append(SimpleNamespace(peak_memory=ended.peak_memory, written=written))
        return ended

    monkeypatch.setattr(HostDevice, "run", noting)
    return seen


def test_profiling_does_not_write_the_weights_out_again(tmp_path, launches):
    done = run(tmp_path, heavy_model(tmp_path / "m.onnx"), iter=1)
    assert done.artifact("graph.onnx").exists()
    assert launches[-1].written < 200_000


def test_each_phase_has_its_time_and_its_memory_without_an_interpreters(tmp_path):
    done = run(tmp_path, heavy_model(tmp_path / "m.onnx"), iter=2, threads=1, operators=False)
    figures = {metric: result.values[0] for metric, result in done.net.items()}
    assert figures["first_inference_time"] == figures["warmup_time"]
    assert figures["load_time"] != figures["later_load_time"]
    resident = ("load_memory", "first_inference_memory", "steady_memory")
    assert all(4e6 < figures[metric] <= figures["peak_memory"] < 60e6 for metric in resident)


def test_inputs_are_made_once_for_all_launches_unless_a_preprocess_makes_them_anew(
    tmp_path, monkeypatch
):
    make_feed = Mock(wraps=workload.make_feed)
    monkeypatch.setattr(workload, "make_feed", make_feed)
    run(tmp_path, CLASSIFIER, iter=1, launches=3)
    assert make_feed.call_count == 1

    echo(tmp_path / "m.onnx", x=(FLOAT, [1]))
    np.save(tmp_path / "zero.npy", np.zeros(1, np.float32))
    spec = write_spec(
        tmp_path,
        {"format": "onnx", "files": {"model": "m.onnx"}},
        preprocess={"commands": ["echo {INDEX} >{HOSTDIR}/x.txt"]},
        input_files={"x": {"filename": "x.txt", "location": "{HOSTDIR}/x.txt"}},
        golden={"x_out": "zero.npy"},
    )
    done = run(tmp_path, spec, iter=1, launches=3, operators=False)
    assert done.net["max_abs_error"].values == [0, 1, 2]


def test_a_model_that_draws_random_numbers_gives_the_same_answers_in_each_launch(tmp_path):
    def branch(name):
        draw = helper.make_node("RandomUniformLike", ["x"], [name])
        return helper.make_graph([draw], name, [], [tensor(name, FLOAT, [8])])

    nodes = [
        helper.make_node("RandomNormalLike", ["x"], ["a"]),
        helper.make_node("If", ["flag"], ["b"], then_branch=branch("c"), else_branch=branch("d")),
        helper.make_node("Add", ["a", "b"], ["y"]),
    ]
    inputs = [tensor("flag", TensorProto.BOOL, []), tensor("x", FLOAT, [8])]
    save(tmp_path / "m.onnx", nodes, inputs, [tensor("y", FLOAT, [8])])
    model = {"format": "onnx", "files": {"model": "m.onnx"}}
    spec = write_spec(tmp_path, model, iter=2, operators=False, output_files={"y": "y.npy"})
    first, second = (np.load(run(tmp_path, spec).artifact("y.npy")) for _ in range(2))
    assert first.tolist() == second.tolist()
    assert len(set(first)) == 8


def ort_file(path):
    """The classifier in ONNX Runtime's own format, whose inputs only the runtime can read."""
    script = (
        "import sys, onnxruntime as ort; options = ort.SessionOptions();"
        "options.optimized_model_filepath = sys.argv[2]; ort.InferenceSession(sys.argv[1], options)"
    )
    environment = {"ORT_DISABLE_TELEMETRY": "1"}
    subprocess.run([sys.executable, "-c", script, CLASSIFIER, path], check=True, env=environment)
    return path


def test_a_model_in_the_runtimes_own_format_is_described_by_the_device(tmp_path):
    done = run(tmp_path, ort_file(tmp_path / "m.ort"), iter=2, batch=3)
    expected = {"inputs": "features [3, 4]", "compute_units": "2 operators on cpu"}
    assert done.batch.conditions.items() >= expected.items()
    assert len(done.operators) == 2


def test_a_model_cannot_name_a_file_outside_its_folder(tmp_path):
    model = onnx.load(
        heavy_model(tmp_path / "m.onnx", save_as_external_data=True), load_external_data=False
    )
    model.graph.initializer[0].external_data[0].value = "../notes.txt"
    (tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(UserError, match="outside its own folder"):
        plan(tmp_path / "m.onnx")


def test_inputs_of_every_common_type_are_made(tmp_path):
    names = [
        "FLOAT",
        "DOUBLE",
        "FLOAT16",
        "BOOL",
        "STRING",
        "INT8",
        "UINT8",
        "INT16",
        "INT32",
        "INT64",
        "UINT64",
    ]
    inputs = [tensor(name, getattr(TensorProto, name), ["n", 2]) for name in names] + [
        tensor("scalar", 1, [])
    ]
    nodes = [
        helper.make_node("Cast", [given.name], [f"{given.name}_out"], to=TensorProto.STRING)
        for given in inputs
    ]
    outputs = [tensor(node.output[0], TensorProto.STRING, None) for node in nodes]
    done = run(tmp_path, save(tmp_path / "m.onnx", nodes, inputs, outputs), operators=False)
    assert len(done.net["latency"].values) == 50
    assert done.net["latency"].params == {"n": 1}


def test_a_branch_is_one_operator_and_its_contents_are_not_counted_again(tmp_path):
    def branch(op):
        return helper.make_graph(
            [helper.make_node(op, ["x"], [op], op)], op, [], [tensor(op, 1, [10**5])]
        )

    nodes = [
        helper.make_node(
            "If", ["flag"], ["y"], "choice", then_branch=branch("Sin"), else_branch=branch("Cos")
        )
    ]
    inputs = [tensor("flag", TensorProto.BOOL, []), tensor("x", 1, [10**5])]
    done = run(
        tmp_path, save(tmp_path / "m.onnx", nodes, inputs, [tensor("y", 1, [10**5])]), iter=3
    )
    assert [(operator.type, len(operator.values)) for operator in done.operators] == [("choice", 3)]


def test_a_trained_model_with_integer_inputs_runs(tmp_path):
    model = ROOT / ".rig/all-MiniLM-L6-v2.onnx"
    if not model.exists():
        try:
            answer = requests.get(MINILM, timeout=(5, 60))
            answer.raise_for_status()
        except requests.RequestException as error:
            need(False, f"all-MiniLM-L6-v2 cannot be downloaded: {type(error).__name__}")
        model.parent.mkdir(exist_ok=True)
        model.with_suffix(".part").write_bytes(answer.content)
        model.with_suffix(".part").replace(model)
    done = run(tmp_path, model, iter=2, warmup=1, sequence_length=16, operators=False)
    assert (
        done.batch.conditions["inputs"]
        == "input_ids [1, 16], attention_mask [1, 16], token_type_ids [1, 16]"
    )
    assert done.net["latency"].params == {"batch_size": 1, "sequence_length": 16}
    made_up = (
        "input_ids (random below 30522), attention_mask (all 1), token_type_ids (random below 2)"
    )
    assert done.batch.conditions["made_up_inputs"] == made_up


@pytest.mark.parametrize("suffix", [".onnx", ".ort"])
def test_a_provider_that_ran_nothing_is_an_error_and_not_a_time_of_the_cpu(tmp_path, suffix):
    model = CLASSIFIER if suffix == ".onnx" else ort_file(tmp_path / "m.ort")
    done = run(tmp_path, model, status="USER_ERROR", provider="azure", iter=1, operators=False)
    if "has no provider" in done.error:
        pytest.skip("this build has no provider that declines ordinary operators")
    fault = "took no operator of the model, which would run on CPUExecutionProvider"
    assert f"AzureExecutionProvider {fault}" in done.error
    assert not done.batches


def test_a_run_that_fails_gives_no_time_and_says_what_it_was_given(tmp_path):
    model = encoder(tmp_path / "m.onnx")
    done = run(tmp_path, model, status="USER_ERROR", **{"input.ids": 99})
    assert "ONNX Runtime cannot run m.onnx: " in done.error
    assert "It was given ids [1, 128]. Choose other sizes" in done.error
    assert "\n" not in done.error
    assert not done.batches


def test_a_profile_of_many_operators_stays_within_twice_the_models_memory_and_100_mb(
    tmp_path, launches
):
    nodes = [
        helper.make_node("Sin", [f"t{step}"], [f"t{step + 1}"], f"n{step}") for step in range(3000)
    ]
    model = save(
        tmp_path / "m.onnx", nodes, [tensor("t0", FLOAT, [4])], [tensor("t3000", FLOAT, [4])]
    )
    done = run(tmp_path, model)
    assert launches[-1].peak_memory <= 2 * done.net["peak_memory"].values[0] + 100e6
    assert len(done.operators) == 3000


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"btch": "8"}, 'Did you mean "batch"? It takes features [batch, 4].'),
        ({"provider": "abacus"}, 'has no provider "abacus". It has: '),
    ],
)
def test_a_wrong_setting_is_one_line(tmp_path, settings, said):
    error = run(tmp_path, CLASSIFIER, status="USER_ERROR", **settings).error
    assert said in error
    assert "\n" not in error


def test_a_setting_for_a_location_is_not_taken_for_a_dimension(tmp_path):
    model = {"format": "onnx", "files": {"model": "{FOLDER}/classifier.onnx"}}
    done = run(
        tmp_path, write_spec(tmp_path, model), FOLDER=FOLDER, features="3x4", operators=False
    )
    assert done.batch.conditions["inputs"] == "features [3, 4]"
    assert done.net["latency"].params == {"features": "3x4", "batch": 3}


def test_a_model_that_the_runtime_refuses_is_one_line(tmp_path):
    model = save(
        tmp_path / "m.onnx", [helper.make_node("Abacus", ["x"], ["y"])], [tensor("x", 1, [1])], []
    )
    error = run(tmp_path, model, status="USER_ERROR").error
    assert "ONNX Runtime cannot load m.onnx: " in error
    assert "\n" not in error


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (b"<html>Not found</html>", "is not an ONNX model"),
        (CLASSIFIER.read_bytes()[:200], "is cut off"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=["empty", "page", "cut", "pointer"],
)
def test_a_file_that_is_no_model_is_refused_before_it_is_sent(tmp_path, content, said):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(UserError, match=said):
        plan(tmp_path / "m.onnx")


def test_planning_imports_no_runtime():
    script = (
        "import sys, ailab.examples, ailab.planning.plans, lab_agent.launch.launcher;"
        "ailab.planning.plans.plan(ailab.examples.onnx_model('squeezenet'));"
        "print(*{'numpy', 'onnx', 'onnxruntime', 'yaml'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
