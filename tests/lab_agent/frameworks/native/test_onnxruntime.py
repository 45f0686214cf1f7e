import json

import numpy as np
import onnx
import pytest

from tests.lab_agent.frameworks.native.launches import installed_library, shared_library
from tests.lab_agent.frameworks.native.models import IMAGE, ROWS, convolution, onnx_answers
from tests.rig.onnx_models import FLOAT, echo, node, save, tensor

# The real library, which claims to have more providers. NNAPI's entry is a stand-in.
MORE_PROVIDERS = """
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef struct { void **(*api)(unsigned); const char *(*version)(void); } Base;
static Base real, own;
static void *table[410];
static char *names[] = {"CUDAExecutionProvider", "TensorrtExecutionProvider",
    "CANNExecutionProvider", "DnnlExecutionProvider", "NnapiExecutionProvider"};
static void *providers(char ***found, int *count) { *found = names; *count = 5; return 0; }
static void **api(unsigned release) {
    memcpy(table, real.api(release), sizeof table);
    table[125] = providers;
    return table;
}
Base *OrtGetApiBase(void) {
    real = *((Base *(*)(void))dlsym(dlopen(REAL, RTLD_LAZY), "OrtGetApiBase"))();
    own = (Base){api, real.version};
    return &own;
}
void *OrtSessionOptionsAppendExecutionProvider_Nnapi(void *options, unsigned flags) {
    printf("flags %u, telemetry off %s", flags, getenv("ORT_DISABLE_TELEMETRY"));
    fflush(stdout);
    return 0;
}
"""


@pytest.fixture(scope="module")
def more_providers(tmp_path_factory):
    path = tmp_path_factory.mktemp("providers") / "libmore.so"
    return shared_library(path, MORE_PROVIDERS, f'-DREAL="{installed_library("onnxruntime")}"')


@pytest.fixture
def model(tmp_path):
    return convolution(tmp_path / "m.onnx")


def test_outputs_equal_those_of_the_python_package(runner, model):
    (output,) = runner.outputs(model, "--runs", 3, inputs=[IMAGE])
    np.testing.assert_array_equal(output, onnx_answers(model, [IMAGE])[0], strict=True)


def test_tensors_of_every_type_and_odd_shapes_come_back_unchanged(runner, tmp_path):
    numbers = ["bool", "float16", "float32", "float64", "int8", "int16", "int32", "int64"]
    numbers += ["uint8", "uint16", "uint32", "uint64"]
    given = {dtype: np.arange(6).reshape(2, 3).astype(dtype) for dtype in numbers}
    given["scalar"] = np.array(7, np.int64)
    given["empty"] = np.zeros((2, 0), np.float32)
    given["strings"] = np.array([["né", ""], ["a b", "c"]], object)
    declared = {}
    for name, values in given.items():
        declared[name] = (onnx.helper.np_dtype_to_tensor_dtype(values.dtype), values.shape)
    model = echo(tmp_path / "m.onnx", **declared)
    outputs = runner.outputs(model, inputs=given.values(), count=len(given))
    for output, values in zip(outputs, given.values(), strict=True):
        np.testing.assert_array_equal(output, values, strict=True)


def test_a_description_has_names_types_and_named_dimensions(runner, tmp_path):
    name = 'a "b"\\:c=\né'
    model = echo(tmp_path / "m.onnx", **{name: (FLOAT, ["past + 1", None, 3])})
    report = runner.report(model, "--describe")
    assert report["inputs"] == [{"name": name, "type": "float32", "dims": ["past + 1", "", 3]}]
    assert list(report["phases"]) == ["start", "library", "first_load"]
    assert installed_library("onnxruntime").name.endswith(report["version"])
    assert "latency" not in report


def test_an_output_that_is_no_tensor_has_no_shape_and_cannot_be_written(runner, tmp_path):
    sequence = onnx.helper.make_tensor_sequence_value_info("y", FLOAT, None)
    nodes = [node("SequenceConstruct", ["x"], ["y"])]
    model = save(tmp_path / "m.onnx", nodes, [tensor("x", FLOAT, [2, 3])], [sequence])
    report = runner.report(model, inputs=[ROWS])
    assert report["outputs"] == [{"name": "y", "type": "sequence", "dims": []}]
    said = runner.refusal(2, model, "--output", "0:y.bin", inputs=[ROWS])
    assert said == "The output y is of type sequence, which cannot be written to a file."


def test_a_profile_has_every_run_and_the_saved_graph_no_weights(runner, model, tmp_path):
    flags = ["--profile", "profile.json", "--optimized-model", "graph.onnx", "--later-load"]
    runner.report(model, *flags, "--warmup", 1, "--runs", 3, inputs=[IMAGE])
    events = json.loads((tmp_path / "profile.json").read_bytes())
    assert [event["name"] for event in events].count("erf_kernel_time") == 4
    saved = onnx.load(tmp_path / "graph.onnx", load_external_data=False)
    assert "erf" in [operator.name for operator in saved.graph.node]
    assert saved.ByteSize() < model.stat().st_size / 2
    left = {path.name for path in tmp_path.iterdir()} - {"m.onnx", "input:0.bin"}
    assert left == {"report.json", "profile.json", "graph.onnx"}


def test_a_graph_that_cannot_be_saved_is_still_run(runner, model, tmp_path):
    (tmp_path / "graph.onnx").symlink_to("missing/graph.onnx")
    report = runner.report(model, "--optimized-model", "graph.onnx", inputs=[IMAGE])
    assert len(report["latency"]) == 1
    assert not list(tmp_path.glob("graph*"))


def test_operators_are_counted_for_the_provider_that_took_them(runner, model):
    report = runner.report(model, "--describe", "--provider", "Azure")
    assert report["units"] == [{"name": "CPUExecutionProvider", "operators": 2}]


def test_a_model_in_the_runtimes_own_format_runs(runner, model, tmp_path):
    runner.report(model, "--describe", "--optimized-model", "m.ort")
    (output,) = runner.outputs(tmp_path / "m.ort", inputs=[IMAGE])
    np.testing.assert_array_equal(output, onnx_answers(model, [IMAGE])[0])
    assert [unit["name"] for unit in runner.read_report()["units"]] == ["CPUExecutionProvider"]


def test_an_unknown_provider_is_told_those_that_there_are(runner, model):
    said = runner.refusal(4, model, "--describe", "--provider", "qnn")
    assert said == 'This build of ONNX Runtime has no provider "qnn". It has: azure, cpu.'


@pytest.mark.parametrize(
    ("provider", "title"),
    [("cuda", "CUDA"), ("tensorrt", "TensorRT"), ("cann", "CANN"), ("dnnl", "oneDNN")],
)
def test_a_provider_that_cannot_start_is_not_replaced_by_the_cpu(
    runner, model, more_providers, provider, title
):
    said = runner.refusal(4, model, "--describe", "--provider", provider, library=more_providers)
    # The words are the real library's, so the runner has called that provider's own function.
    assert f"{title} execution provider is not enabled" in said


def test_nnapis_options_become_its_flags_and_telemetry_is_off(runner, model, more_providers):
    runner.env = runner.env | {"ORT_DISABLE_TELEMETRY": "0"}
    flags = ["--describe", "--provider", "nnapi"]
    for option in ("use_fp16=1", "use_nchw=0", "cpu_disabled=true"):
        flags += ["--provider-option", option]
    assert runner.launch(model, *flags, library=more_providers).stdout == "flags 5, telemetry off 1"
    said = runner.refusal(4, model, *flags, "--provider-option", "fp16=1", library=more_providers)
    assert said.startswith("NNAPI does not take fp16=1. It takes use_fp16,")


def test_a_session_option_reaches_the_runtime(runner, model):
    option = "session.load_model_format=ORT"
    assert "ORT model" in runner.refusal(4, model, "--describe", "--session-option", option)
