import json
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import onnx
import pytest
import requests
from onnx import TensorProto, helper, numpy_helper

from ailab.examples import FOLDER, onnx_model
from ailab.planning.plans import plan
from benchmark.core.errors import UserError
from lab_agent.deadline import Deadline
from lab_agent.devices.host.process import run_process
from lab_agent.frameworks import runners
from tests.lab_agent.frameworks.runs import run, write_spec
from tests.rig.needs import need
from tests.rig.onnx_models import FLOAT, save, tensor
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
    assert counts == {"latency": 7, "warmup_time": 2, "load_time": 1, "peak_memory": 1}
    assert {len(operator.values) for operator in done.operators} == {7}
    nodes = onnx.load(done.artifact("graph.onnx")).graph.node
    assert [(node.name, node.op_type) for node in nodes] == [
        (one.type, one.op_type) for one in done.operators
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


def test_profiling_does_not_write_the_weights_out_again(tmp_path):
    shutil.copytree(
        Path(runners.__file__).parent,
        tmp_path / "runners",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    command = [
        sys.executable,
        "-Bm",
        "runners",
        "onnx",
        heavy_model(tmp_path / "m.onnx"),
        "--iter=1",
        "--profile",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "runners/graph.onnx").exists()
    assert sum(path.stat().st_size for path in (tmp_path / "runners").iterdir()) < 200_000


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
        helper.make_node("Cast", [one.name], [f"{one.name}_out"], to=TensorProto.STRING)
        for one in inputs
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


def test_a_provider_that_ran_nothing_is_an_error_and_not_a_time_of_the_cpu(tmp_path):
    import onnxruntime

    if "AzureExecutionProvider" not in onnxruntime.get_available_providers():
        pytest.skip("this build has no provider that declines ordinary operators")
    done = run(tmp_path, CLASSIFIER, status="USER_ERROR", provider="azure", iter=1)
    assert (
        "AzureExecutionProvider took no operator of the model, which would run on CPUExecutionProvider"
        in done.error
    )
    assert not done.batches


@pytest.fixture
def runner(monkeypatch):
    """The runner's module, for what only a GPU would show from outside."""
    from lab_agent.frameworks.runners import onnx_runner, options

    def loaded(*arguments):
        monkeypatch.setattr(sys, "argv", ["runner", "onnx", str(CLASSIFIER), *arguments])
        runtime = onnx_runner.Runner(options.read_options())
        runtime.prepare()
        runtime.load()
        return runtime

    return loaded


def test_a_provider_that_fails_during_a_run_is_not_replaced_by_the_cpu(runner):
    from onnxruntime.capi.onnxruntime_pybind11_state import EPFail

    runtime = runner()
    run_once = runtime.bind({"features": np.ones((1, 4), np.float32)})
    runtime.session._sess = Mock(
        wraps=runtime.session._sess, run=Mock(side_effect=EPFail("the GPU is lost"))
    )
    with pytest.raises(EPFail):
        run_once()


def test_the_times_of_queueing_a_gpus_work_are_not_stored_as_operator_times(runner, tmp_path):
    event = {"cat": "Node", "name": "dense_kernel_time", "ts": 0, "dur": 7}
    event["args"] = {"op_name": "Gemm", "provider": "CUDAExecutionProvider"}
    (tmp_path / "profile.json").write_text(f"[\n{json.dumps(event)}\n]\n")
    runtime = runner()
    runtime.provider = "CUDAExecutionProvider"
    runtime.session = Mock(end_profiling=lambda: tmp_path / "profile.json")
    assert runtime.operators() == []
    assert "No operator times stored" in runtime.conditions["operators_note"]


def test_a_profile_of_many_operators_stays_within_twice_the_models_memory_and_100_mb(tmp_path):
    shutil.copytree(
        Path(runners.__file__).parent,
        tmp_path / "runners",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    nodes = [
        helper.make_node("Sin", [f"t{step}"], [f"t{step + 1}"], f"n{step}") for step in range(3000)
    ]
    model = save(
        tmp_path / "m.onnx", nodes, [tensor("t0", FLOAT, [4])], [tensor("t3000", FLOAT, [4])]
    )
    peaks = []
    for task in ([], ["--profile"]):
        ended = run_process(
            [
                "sh",
                "-c",
                'cd "$0" && exec "$@"',
                str(tmp_path),
                sys.executable,
                "-Bm",
                "runners",
                "onnx",
                str(model),
                *task,
            ],
            Deadline(120),
            lambda stream, data: None,
        )
        assert ended.status == 0
        peaks.append(ended.peak_memory)
    assert peaks[1] <= 2 * peaks[0] + 100e6
    assert (tmp_path / "runners/results.log").read_text().count('"scope": "operator"') == 3000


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
        "import sys, ailab.examples, ailab.planning.plans, lab_agent.launch.golden;"
        "ailab.planning.plans.plan(ailab.examples.onnx_model('squeezenet'));"
        "print(*{'numpy', 'onnx', 'onnxruntime', 'yaml'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
