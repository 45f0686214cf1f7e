"""Model files that run with no spec."""

import onnxruntime

import ailab
from ailab import examples


def test_a_bare_ort_file_runs_with_its_operators(own_lab, tmp_path):
    settings = onnxruntime.SessionOptions()
    settings.optimized_model_filepath = str(tmp_path / "classifier.ort")
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    onnxruntime.InferenceSession(f"{examples.__path__[0]}/classifier.onnx", settings)
    assert (tmp_path / "classifier.ort").read_bytes()[4:8] == b"ORTM"
    (job,) = own_lab.json("run", tmp_path / "classifier.ort", "--local", "--set", "iter=5")["jobs"]
    latencies = [
        ailab.Result(**result) for result in job["results"] if result["metric"] == "latency"
    ]
    assert [result.num_runs for result in latencies if result.scope == "net"] == [5]
    assert any(result.scope == "operator" for result in latencies)


def test_the_refusal_of_an_unknown_file_lists_the_formats(own_lab, tmp_path):
    (tmp_path / "model.h5").write_bytes(b"weights")
    said = own_lab.ailab("run", tmp_path / "model.h5", "--local", status=2).stderr
    assert ".onnx, .ort, .tflite, .prototxt, .pte, .gguf" in said
