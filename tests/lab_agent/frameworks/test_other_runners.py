import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from ailab import plan_comparison, run_local
from ailab.examples import FOLDER
from lab_agent.frameworks.runners.caffe_net import net_inputs
from lab_agent.frameworks.runners.protobuf import field, varint
from lab_agent.frameworks.runners.refusal import Refusal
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
layer { name: "pool" type: "Pooling" bottom: "up" top: "pool" pooling_param { pool: MAX kernel_size: 3 stride: 2 } }
layer { name: "fc" type: "InnerProduct" bottom: "pool" top: "fc" inner_product_param { num_output: 10 } }
"""


def made(kind, **fields):
    vars(table := kind()).update(fields)
    return table


def save_tflite(path, kind, tensors, inputs, data=b"", **options):
    """One operator, whose result is the last tensor. `data` is buffer 1."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    for fields in tensors:
        if scale := fields.pop("scale", None):
            fields["quantization"] = made(
                schema.QuantizationParametersT, scale=[scale], zeroPoint=[-128]
            )
    operator = made(
        schema.OperatorT,
        inputs=list(range(len(tensors) - 1)),
        outputs=[len(tensors) - 1],
        **options,
    )
    graph = made(schema.SubGraphT, inputs=inputs, outputs=operator.outputs, operators=[operator])
    graph.tensors = [made(schema.TensorT, **fields) for fields in tensors]
    code = getattr(schema.BuiltinOperator, kind)
    codes = [made(schema.OperatorCodeT, builtinCode=code, deprecatedBuiltinCode=code)]
    buffers = [schema.BufferT(), made(schema.BufferT, data=list(data))]
    model = made(schema.ModelT, version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def relu_tflite(path, **fields):
    tensors = [
        {"name": name, "shape": [1, 3], "shapeSignature": [-1, 3], **fields}
        for name in ("x:0", "y")
    ]
    return save_tflite(path, "RELU", tensors, [0])


def test_litert_looks_up_indices_that_vary_within_their_table(tmp_path):
    need(find_spec("ai_edge_litert"), "the extra litert is not installed")
    from ai_edge_litert import schema_py_generated as schema

    tensors = [
        {"name": "table", "shape": [5, 1], "buffer": 1},
        {"name": "ids", "shape": [200], "type": schema.TensorType.INT32},
        {"name": "rows", "shape": [200, 1]},
    ]
    options = {
        "builtinOptionsType": schema.BuiltinOptions.GatherOptions,
        "builtinOptions": schema.GatherOptionsT(),
    }
    save_tflite(
        tmp_path / "m.tflite",
        "GATHER",
        tensors,
        [1],
        np.arange(5, dtype=np.float32).tobytes(),
        **options,
    )
    spec = write_spec(
        tmp_path,
        {"format": "tflite", "files": {"graph": "m.tflite"}},
        output_files={"rows": "rows.npy"},
    )
    assert set(np.load(run(tmp_path, spec, iter=1).artifact("rows.npy")).ravel()) == set(range(5))


def test_a_quantised_model_and_its_original_get_the_same_real_numbers(tmp_path):
    need(find_spec("ai_edge_litert"), "the extra litert is not installed")
    int8 = 9
    original = relu_tflite(tmp_path / "float.tflite")
    quantised = relu_tflite(tmp_path / "int8.tflite", type=int8, scale=1 / 255)
    (job,) = run_local(
        plan_comparison(control=original, treatment=quantised, max_pairs=1, settings={"iter": 5})
    ).jobs
    found = job.outcome.comparisons[0]
    assert found.turns and not found.answers_differ
    assert 0 < found.outputs.max_abs_error <= 0.5 / 255


def test_litert_runs_a_model_on_given_inputs_and_writes_its_outputs(tmp_path):
    need(find_spec("ai_edge_litert"), "the extra litert is not installed")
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
        'input: "x" input_shape { dim: [2, 3] } layer { name: "fc" type: "InnerProduct" bottom: "x" top: "fc" '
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
    assert [str(one) for one in net_inputs((FOLDER / "lenet.prototxt").read_text())] == [
        "data [1, 1, 28, 28]"
    ]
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


def test_a_missing_runtime_is_one_line_that_names_the_extra(tmp_path):
    (tmp_path / "python").write_text(
        f"#!/bin/sh\nPYTHONPATH='{tmp_path}/packages' exec '{sys.executable}' -S \"$@\"\n"
    )
    (tmp_path / "python").chmod(0o755)
    (tmp_path / "packages").mkdir()
    for package in Path(np.__file__).parents[1].glob("numpy*"):
        (tmp_path / "packages" / package.name).symlink_to(package)
    (tmp_path / "m.tflite").write_text("model")
    error = run(
        tmp_path, tmp_path / "m.tflite", status="USER_ERROR", python=tmp_path / "python"
    ).error
    assert "has no ai_edge_litert. Run pip install 'ailab[litert]'" in error
    assert "\n" not in error


def test_a_runner_works_on_a_board(tmp_path, rack):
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
