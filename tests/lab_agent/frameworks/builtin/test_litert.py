import numpy as np
import pytest

from ailab import plan_comparison, run_local
from benchmark.graphs.placing import place
from benchmark.graphs.readers import read_graph
from benchmark.graphs.timing import Timing
from tests.lab_agent.frameworks.runs import run, write_spec
from tests.rig.tflite_models import INT8, INT32, branches_tflite, relu_tflite, save_tflite

X = np.array([[-1, 2, 0.5], [3, -4, 1]], np.float32)


def test_litert_looks_up_indices_that_vary_within_their_table(tmp_path):
    tensors = [
        {"name": "table", "shape": [5, 1], "values": np.arange(5, dtype=np.float32)},
        {"name": "ids", "shape": [200], "type": INT32},
        {"name": "rows", "shape": [200, 1]},
    ]
    save_tflite(tmp_path / "m.tflite", tensors, [1], [("GATHER", [0, 1], 2)])
    model = {"format": "tflite", "files": {"graph": "m.tflite"}}
    spec = write_spec(tmp_path, model, output_files={"rows": "rows.npy"})
    assert set(np.load(run(tmp_path, spec, iter=1).artifact("rows.npy")).ravel()) == set(range(5))


def test_a_quantised_model_and_its_original_get_the_same_real_numbers(tmp_path):
    original = relu_tflite(tmp_path / "float.tflite")
    quantised = relu_tflite(tmp_path / "int8.tflite", type=INT8, scale=1 / 255)
    work = plan_comparison(control=original, treatment=quantised, max_pairs=1, settings={"iter": 5})
    (job,) = run_local(work).jobs
    found = job.outcome.comparisons[0]
    assert found.turns and not found.answers_differ
    assert 0 < found.outputs.max_abs_error <= 0.5 / 255


def test_litert_runs_a_model_on_given_inputs_and_writes_its_outputs(tmp_path):
    relu_tflite(tmp_path / "relu.tflite")
    np.save(tmp_path / "x.npy", X)
    model = {"format": "tflite", "files": {"graph": "relu.tflite"}}
    spec = write_spec(
        tmp_path, model, iter=4, input_files={"x:0": "x.npy"}, output_files={"y": "y.bin"}
    )
    done = run(tmp_path, spec)
    assert np.fromfile(done.artifact("y.bin"), np.float32).tolist() == [0, 2, 0.5, 3, 0, 1]
    assert (len(done.net["latency"].values), done.batch.graph_format) == (4, "tflite")
    assert run(tmp_path, tmp_path / "relu.tflite").batch.conditions["inputs"] == "x:0 [1, 3]"


def test_each_operators_time_lands_on_its_own_node(tmp_path):
    model = branches_tflite(tmp_path / "m.tflite")
    done = run(tmp_path, model, iter=9, threads=1)
    assert done.batch.conditions["compute_units"] == "5 operators on cpu"
    # XNNPACK adds these of its own.
    operators = [found for found in done.operators if found.op_type != "Static Reshape"]
    times = {operator.type: min(operator.values) for operator in operators}
    assert list(times) == ["first", "large", "reversed", "small", "y"]
    assert times["large"] > 2 * times["small"]
    assert {len(operator.values) for operator in done.operators} == {9}
    graph = read_graph(model, "tflite")
    timings = [Timing(name=found.type, op_type=found.op_type, time=1) for found in operators]
    assert [graph.nodes[index].name for index in place(graph, timings).nodes] == list(times)


@pytest.mark.parametrize("accelerator", ["gpu", "npu"])
def test_an_accelerator_that_is_not_there_gives_no_time_of_the_cpu(tmp_path, accelerator):
    model = relu_tflite(tmp_path / "m.tflite")
    done = run(tmp_path, model, status="USER_ERROR", accelerator=accelerator)
    assert accelerator in done.error.lower()
    assert "\n" not in done.error
    assert not done.batches


def test_a_load_that_fails_names_the_accelerator_that_was_asked_for(tmp_path):
    tensors = [
        {"name": "x", "shape": [2, 3]},
        {"name": "misfit", "shape": [5], "values": np.ones(5, np.float32)},
        {"name": "y", "shape": [2, 3]},
    ]
    model = tmp_path / "m.tflite"
    save_tflite(model, tensors, [0], [("FLOOR_MOD", [0, 1], 2)])
    on_gpu = run(tmp_path, model, status="USER_ERROR", accelerator="gpu").error
    assert on_gpu.endswith("To see whether the gpu is the cause, try --set accelerator=cpu.")
    assert "accelerator=cpu" not in run(tmp_path, model, status="USER_ERROR").error


def test_the_runtime_itself_among_a_models_libraries_is_not_passed_over(tmp_path):
    relu_tflite(tmp_path / "m.tflite")
    (tmp_path / "libLiteRt.so").write_text("A build of the user's own.")
    model = {"format": "tflite", "files": {"graph": "m.tflite"}, "libraries": ["libLiteRt.so"]}
    error = run(tmp_path, write_spec(tmp_path, model), status="USER_ERROR").error
    assert "model.libraries has libLiteRt.so" in error and "runtime_library" in error


def test_a_missing_operator_is_one_line_that_names_it(tmp_path):
    error = run(tmp_path, relu_tflite(tmp_path / "m.tflite", "Abacus"), status="USER_ERROR").error
    assert "Abacus" in error
    assert "--program" in error and "--set" not in error
    assert "\n" not in error


@pytest.mark.parametrize("kept", [3, 100])
def test_a_model_that_is_cut_off_is_one_line(tmp_path, kept):
    model = relu_tflite(tmp_path / "m.tflite")
    model.write_bytes(model.read_bytes()[:kept])
    error = run(tmp_path, model, status="USER_ERROR").error
    assert "LiteRT cannot load m.tflite" in error
    assert "\n" not in error
