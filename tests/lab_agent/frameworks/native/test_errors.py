import struct

import numpy as np
import onnx
import psutil
import pytest

from tests.lab_agent.frameworks.native.launches import installed_library, shared_library
from tests.lab_agent.frameworks.native.models import (
    IMAGE,
    INT32,
    ROWS,
    chain,
    convolution,
    rows,
    save_tflite,
)
from tests.rig.onnx_models import FLOAT, INT64, echo, encoder, node, save, tensor

OLD_ONNXRUNTIME = """
static const char *version(void) { return "1.11.1"; }
static void *base[] = {0, version};
void *OrtGetApiBase(void) { return base; }
"""
RISC_V = 243
# As the side of a square of floats, it is beyond any address space, so no machine starts to swap.
VAST = 2**24


@pytest.fixture
def model(tmp_path):
    return convolution(tmp_path / "m.onnx")


def filling_onnx(path):
    """Makes a tensor of the shape that it is given."""
    nodes = [node("ConstantOfShape", ["shape"], ["y"])]
    return save(path, nodes, [tensor("shape", INT64, [2])], [tensor("y", FLOAT, [None, None])])


def filling_tflite(path, side):
    tensors = [
        {"name": "value", "shape": []},
        {"name": "shape", "shape": [2], "type": INT32, "data": np.int32([side, side])},
        {"name": "y", "shape": [1, 1]},
    ]
    return save_tflite(path, [("FILL", [1, 0], 2)], tensors)


def test_a_corrupt_onnx_model(runner, model):
    model.write_bytes(model.read_bytes()[:1000])
    said = runner.refusal(4, model, "--describe")
    assert said.startswith("ONNX Runtime cannot load m.onnx: ")
    assert said.endswith("Protobuf parsing failed.")


def test_a_corrupt_tflite_model(runner, tmp_path):
    model = chain(tmp_path / "m.tflite", "ABS")
    model.write_bytes(model.read_bytes()[:150])
    said = runner.refusal(4, model, "--describe")
    assert said.startswith("LiteRT cannot load m.tflite: ")
    assert "not a valid" in said


def test_an_operator_that_onnx_runtime_lacks(runner, model):
    changed = onnx.load(model)
    changed.graph.node[1].op_type = "Nope"
    onnx.save(changed, model)
    said = runner.refusal(4, model, "--describe")
    assert "No Op registered for Nope" in said


@pytest.mark.parametrize("operator", ["Nope", "FlexErf"])
def test_an_operator_that_litert_lacks(runner, tmp_path, operator):
    said = runner.refusal(4, chain(tmp_path / "m.tflite", operator), inputs=[ROWS])
    assert said.startswith("LiteRT cannot load m.tflite: ")
    assert operator in said


def test_inputs_that_onnx_runtime_cannot_run(runner, tmp_path):
    said = runner.refusal(5, encoder(tmp_path / "m.onnx"), inputs=[np.int64([[50]])])
    assert said.startswith("ONNX Runtime cannot run m.onnx: ")
    assert "idx=50" in said


def test_inputs_that_litert_cannot_run_with_no_line_of_its_source(runner, tmp_path):
    tensors = [rows("left"), rows("right"), rows("y")]
    model = save_tflite(tmp_path / "m.tflite", [("POW", [0, 1], 2)], tensors, [0, 1])
    said = runner.refusal(5, model, inputs=[ROWS, np.ones((3, 3), np.float32)])
    assert said.startswith("LiteRT cannot run m.tflite: ")
    assert "not broadcastable" in said
    assert ".cc" not in said


def test_a_library_for_another_processor(runner, model, tmp_path):
    header = bytearray(installed_library("onnxruntime").open("rb").read(64))
    struct.pack_into("<H", header, 18, RISC_V)
    (tmp_path / "lib.so").write_bytes(header)
    said = runner.refusal(3, model, "--describe", library="lib.so")
    assert said.startswith("lib.so is built for another processor, but the device needs a build")


def test_a_library_for_android(runner, model, tmp_path):
    needed = shared_library(tmp_path / "needed.so", "", "-Wl,-soname,liblog.so")
    library = shared_library(tmp_path / "lib.so", "", "-Wl,--no-as-needed", needed)
    assert "built for Android" in runner.refusal(3, model, "--describe", library=library)


def test_a_library_that_is_cut_short(runner, model, tmp_path):
    with installed_library("onnxruntime").open("rb") as whole:
        (tmp_path / "lib.so").write_bytes(whole.read(100_000))
    said = runner.refusal(3, model, "--describe", library="lib.so")
    assert said == "lib.so is cut short. Copy or download it again."


def test_libraries_that_are_too_old_or_of_the_other_runtime(runner, model, tmp_path):
    old_onnx = shared_library(tmp_path / "ort.so", OLD_ONNXRUNTIME)
    old_litert = shared_library(tmp_path / "lrt.so", "void LiteRtCreateModelFromFile(void) {}")
    said = runner.refusal(3, model, "--describe", library=old_onnx)
    assert said == "ort.so is ONNX Runtime 1.11.1. The built-in runner needs 1.12 or a later 1.x."
    said = runner.refusal(3, "m.tflite", "--describe", library=old_litert)
    assert said.endswith("The built-in runner needs libLiteRt of LiteRT 2.1.6 or later.")
    said = runner.refusal(3, model, "--describe", library=old_litert)
    assert said == "lrt.so is not ONNX Runtime's library: it has no OrtGetApiBase."


def test_a_file_larger_than_the_memory_is_refused_unread(runner, model):
    # The file is sparse.
    with model.open("ab") as file:
        file.truncate(2 * (psutil.virtual_memory().total + psutil.swap_memory().total))
    said = runner.refusal(6, model, "--describe")
    assert said.startswith("The device has too little memory: m.onnx takes ")


# The address sanitizer's allocator does not fail as the system's does, so these go without it.
def test_a_tensor_of_onnx_runtime_that_is_larger_than_any_memory(shipped, tmp_path):
    said = shipped.refusal(6, filling_onnx(tmp_path / "m.onnx"), inputs=[np.int64([VAST, VAST])])
    assert said.startswith("ONNX Runtime cannot run m.onnx, since the device has too little memory")


def test_a_tensor_of_litert_that_is_larger_than_any_memory(shipped, tmp_path):
    model = filling_tflite(tmp_path / "m.tflite", VAST)
    said = shipped.refusal(6, model, inputs=[np.array(1, np.float32)])
    assert said.startswith("LiteRT cannot run m.tflite, since the device has too little memory")


def test_tensors_larger_than_a_small_devices_memory(shipped, tmp_path):
    shipped.program = ["prlimit", f"--data={500 * 10**6}", *shipped.program]
    onnx_model = filling_onnx(tmp_path / "m.onnx")
    assert shipped.report(onnx_model, "--threads", 1, inputs=[np.int64([100, 100])])
    said = shipped.refusal(6, onnx_model, "--threads", 1, inputs=[np.int64([16000, 16000])])
    assert "too little memory" in said
    tflite_model = filling_tflite(tmp_path / "m.tflite", 16000)
    assert "too little memory" in shipped.refusal(6, tflite_model, inputs=[np.array(1, np.float32)])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--runs", "-1"], '--runs takes a whole number from 0 to 2147483647, not "-1".'),
        (["--seconds", "soon"], '--seconds takes a number above 0, not "soon".'),
        (["--output", "y.bin"], '--output takes two parts with ":" between, not "y.bin".'),
        (["--runs"], "--runs has no value."),
        (["--fast", "1"], "The runner has no option --fast."),
        (["--output", "1:y.bin"], "The model has no output at position 1."),
        (["--input", "1:m.onnx"], "The model's inputs number 1, and those given 2."),
        (["--output", "0:/dev/full"], "/dev/full cannot be written: No space left on device."),
    ],
)
def test_a_wrong_command_line(runner, model, flags, said):
    assert runner.refusal(2, model, *flags, inputs=[IMAGE]) == said


def test_an_input_file_that_does_not_fit_its_shape(runner, model, tmp_path):
    said = runner.refusal(2, model, inputs=[IMAGE.astype(np.float16)])
    assert said == "input:0.bin holds 576 bytes, but the input x takes 1152 in that shape."
    strings = echo(tmp_path / "strings.onnx", x=(onnx.TensorProto.STRING, [2]))
    (tmp_path / "x.bin").write_bytes(b"ended\0not ended")
    said = runner.refusal(2, strings, "--input", "2:x.bin")
    assert said == "x.bin does not hold 2 strings that each end in a zero."
