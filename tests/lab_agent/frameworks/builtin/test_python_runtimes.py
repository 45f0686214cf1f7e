import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from ailab import plan_comparison, run_local
from ailab.examples import FOLDER
from benchmark.graphs.readers.wire import encode_field as field
from benchmark.graphs.readers.wire import encode_varint as varint
from lab_agent.frameworks.harness.caffe_net import net_inputs
from lab_agent.frameworks.harness.refusal import Refusal
from lab_agent.frameworks.inputs.signature import Input, Output, Signature
from lab_agent.frameworks.model_files.executorch import read_signature
from tests.lab_agent.frameworks.runs import run, write_spec
from tests.rig.needs import need
from tests.rig.paths import ROOT

EXECUTORCH = ROOT / ".rig/executorch"
X = np.array([[-1, 2, 0.5], [3, -4, 1]], np.float32)
EVERY_KIND = """
input: "data"  # The oldest way to declare an input.
input_dim: 1 input_dim: 3 input_dim: 32 input_dim: 32
layer { name: "c1" type: "Convolution" bottom: "data" top: "c1"
        convolution_param { num_output: 8 kernel_size: 3 pad: 1 stride: 2 bias_term: false } }
layer { name: "norm" type: "BatchNorm" bottom: "c1" top: "c1" }
layer { name: "scale" type: "Scale" bottom: "c1" top: "c1" scale_param { bias_term: true } }
layer { name: "prelu" type: "PReLU" bottom: "c1" top: "c1" }
layer { name: "c2" type: "Convolution" bottom: "c1" top: "c2"
        convolution_param { num_output: 8 kernel_h: 1 kernel_w: 3 group: 8 dilation: 2 } }
layer { name: "up" type: "Deconvolution" bottom: "c2" top: "up"
        convolution_param { num_output: 4 kernel_size: [2, 3] stride: 2 } }
layer { name: "pool" type: "Pooling" bottom: "up" top: "pool"
        pooling_param { pool: MAX kernel_size: 3 stride: 2 } }
layer { name: "fc" type: "InnerProduct" bottom: "pool" top: "fc"
        inner_product_param { num_output: 10 } }
"""


def test_a_caffe_net_without_weights_is_timed_by_layer(tmp_path):
    need(find_spec("cv2"), "the extra caffe is not installed")
    (tmp_path / "net.prototxt").write_text(EVERY_KIND, encoding="utf-8-sig", newline="\r\n")
    done = run(tmp_path, tmp_path / "net.prototxt", iter=3, data="2,3,32,32")
    layers = {layer.type: (layer.op_type, len(layer.values)) for layer in done.operators}
    assert (
        layers.items()
        >= {"c1": ("Convolution", 3), "up": ("Deconvolution", 3), "fc": ("InnerProduct", 3)}.items()
    )
    assert "made-up weights" in done.batch.conditions["weights_note"]
    assert done.batch.graph_format == "caffe"


def test_a_caffe_net_uses_the_weights_beside_it(tmp_path):
    need(find_spec("cv2"), "the extra caffe is not installed")
    (tmp_path / "deploy.prototxt").write_text(
        'input: "x" input_shape { dim: [2, 3] } '
        'layer { name: "fc" type: "InnerProduct" bottom: "x" top: "fc" '
        "inner_product_param { num_output: 2 bias_term: false } }"
    )
    weights = np.array([[1, 2, 3], [0, -1, 0]], np.float32)
    blob = field(7, field(1, varint(2) + varint(3))) + field(5, weights.tobytes())
    (tmp_path / "trained.caffemodel").write_bytes(field(100, field(1, b"fc") + field(7, blob)))
    assert (
        "weights_note"
        not in run(tmp_path, tmp_path / "deploy.prototxt", operators=False).batch.conditions
    )
    X.tofile(tmp_path / "x.raw")
    np.save(tmp_path / "y.npy", X @ weights.T)
    model = {
        "format": "caffe",
        "files": {"model": "deploy.prototxt", "weights": "trained.caffemodel"},
    }
    spec = write_spec(
        tmp_path, model, input_files=["x.raw"], golden={"fc": "y.npy"}, operators=False
    )
    assert run(tmp_path, spec).net["max_abs_error"].values == [0]


def test_a_net_for_training_is_told_from_one_for_deployment():
    (declared,) = net_inputs((FOLDER / "lenet.prototxt").read_text())
    assert (declared["name"], declared["dims"]) == ("data", [1, 1, 28, 28])
    with pytest.raises(Refusal, match="deploy"):
        net_inputs('layer { name: "images" type: "Data" top: "data" }')


def test_executorch_runs_a_program_in_the_interpreter_that_is_named(tmp_path):
    need(
        (EXECUTORCH / "model.pte").exists(),
        "ExecuTorch is not installed: run tests/rig/fetch-executorch.sh",
    )
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", X.clip(0) * 2 + 1)
    model = {"format": "executorch", "files": {"model": str(EXECUTORCH / "model.pte")}}
    spec = write_spec(
        tmp_path, model, iter=4, threads=1, input_files=["x.npy"], golden={"0": "y.npy"}
    )
    done = run(tmp_path, spec, python=EXECUTORCH / "bin/python")
    assert (len(done.net["latency"].values), done.net["max_abs_error"].values) == (4, [0])
    samples = {operator.op_type: len(operator.values) for operator in done.operators}
    assert samples.items() >= {"relu": 4, "mul": 4, "add": 4}.items()
    assert {operator.facts.compute_unit for operator in done.operators} == {"cpu"}
    assert "--describe" not in done.log


def test_a_programs_inputs_are_read_from_its_file_unless_it_is_damaged(tmp_path):
    model = EXECUTORCH / "model.pte"
    need(model.exists(), "ExecuTorch is not installed: run tests/rig/fetch-executorch.sh")
    inputs = [Input("input0", "float32", [4, 3], True), Input("input1", "int64", [3], True)]
    assert read_signature(model, "forward") == Signature(inputs, [Output("output0", True)])
    assert read_signature(model, "backward") is None
    (tmp_path / "cut.pte").write_bytes(model.read_bytes()[:100])
    assert read_signature(tmp_path / "cut.pte", "forward") is None


@pytest.mark.parametrize(
    ("model", "package", "extra"),
    [("m.tflite", "ai_edge_litert", "litert"), ("m.prototxt", "cv2", "caffe")],
)
def test_a_missing_runtime_is_one_line_that_names_the_extra(tmp_path, model, package, extra):
    (tmp_path / "python").write_text(
        f"#!/bin/sh\nPYTHONPATH='{tmp_path}/packages' exec '{sys.executable}' -S \"$@\"\n"
    )
    (tmp_path / "python").chmod(0o755)
    (tmp_path / "packages").mkdir()
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (tmp_path / "packages" / folder.name).symlink_to(folder)
    (tmp_path / model).write_text("model")
    error = run(tmp_path, tmp_path / model, status="USER_ERROR", python=tmp_path / "python").error
    assert f"has no {package}. Run pip install 'ailab[{extra}]'" in error
    assert "\n" not in error


def test_a_board_whose_python_has_the_runtime_is_sent_no_library(tmp_path, rack):
    board = rack.board()
    done = run(
        tmp_path,
        FOLDER / "classifier.onnx",
        platform="ssh",
        config=board.config(python=sys.executable),
        iter=3,
    )
    assert [(operator.type, len(operator.values)) for operator in done.operators] == [
        ("dense", 3),
        ("softmax", 3),
    ]
    assert "site-packages/onnxruntime/capi/libonnxruntime" in done.batch.command


@pytest.mark.parametrize("runtime", ["caffe", "executorch"])
def test_every_other_runner_takes_turns(tmp_path, runtime):
    if runtime == "caffe":
        need(find_spec("cv2"), "the extra caffe is not installed")
        model, settings = FOLDER / "lenet.prototxt", {}
    else:
        need(
            (EXECUTORCH / "model.pte").exists(),
            "ExecuTorch is not installed: run tests/rig/fetch-executorch.sh",
        )
        model, settings = EXECUTORCH / "model.pte", {"python": EXECUTORCH / "bin/python"}
    work = plan_comparison(
        model, settings=settings | {"iter": 5}, treatment_settings={"threads": 2}, max_pairs=1
    )
    (job,) = run_local(work).jobs
    found = job.outcome.comparisons[0]
    assert found.turns and found.outputs.cosine_similarity == pytest.approx(1)
