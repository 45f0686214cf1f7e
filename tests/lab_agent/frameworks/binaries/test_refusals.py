"""What a user's binary cannot be told is refused before the run."""

import re

import pytest

from ailab.planning.plans import check, plan
from benchmark.core.errors import UserError
from tests.lab_agent.frameworks.binaries.specs import MACE, MACE_INPUTS
from tests.lab_agent.frameworks.runs import standin, write_spec


@pytest.mark.parametrize(
    ("model_fields", "test", "said"),
    [
        ({"format": "tflte"}, {}, 'Did you mean "tflite"?'),
        ({"format": "onnx", "files": {}}, {}, 'needs an entry "model"'),
        ({"format": "onnx"}, {"iter": 0}, "iter should be a whole number from 1"),
        ({"format": "onnx"}, {"threads": "many"}, "threads should be a whole number"),
        ({"format": "onnx"}, {"python": "venv/bin/python"}, "should be an absolute path"),
        (
            {"format": "tflite"},
            {"flags": {"tflte": {"use_gpu": True}}},
            'should have the key "tflite"',
        ),
        ({"format": "pytorch"}, {}, 'needs "inputs"'),
        ({"format": "caffe2"}, {"output_files": {"prob": "out.txt"}}, 'should be named "prob.txt"'),
        ({}, {"command": "true", "golden": {"prob": "model"}}, 'has no output "prob"'),
        (MACE, {}, 'needs "inputs" and "outputs"'),
        (MACE, {"inputs": MACE_INPUTS, "runtime": "npu"}, "runtime should be one of cpu, gpu, dsp"),
        (MACE, {"inputs": MACE_INPUTS, "tuning": True}, "for runtime gpu"),
        (
            MACE,
            {"inputs": MACE_INPUTS, "gpu_perf_hint": 4},
            "one of default, low, normal, high, 0, 1, 2, 3",
        ),
        (MACE, {"inputs": MACE_INPUTS, "runtime_failure_ratio": 1.5}, "from 0 to 1"),
        (MACE, {"inputs": MACE_INPUTS, "outputs": ["prob"]}, "should give each tensor one shape"),
    ],
)
def test_a_spec_that_cannot_be_launched_names_its_field(tmp_path, model, model_fields, test, said):
    with pytest.raises(UserError, match=re.escape(said)):
        check(write_spec(tmp_path, {"files": {"model": "model"}, **model_fields}, **test))


APP = {"app": {"package": "com.example", "activity": ".Main"}}
FILES = {"input_files": {"x": "model"}}
SHAPES = {"inputs": {"x": {"shapes": [[1]]}}}
ON_ANDROID = {"format": "executorch", "platform": "android", "files": {"model": "m.pte"}}


@pytest.mark.parametrize(
    ("model_fields", "test", "said"),
    [
        ({"format": "caffe"}, {"warmup": 5}, "caffe time always makes one warm-up run"),
        ({"format": "caffe"}, SHAPES, '"inputs" would not reach caffe time'),
        ({"format": "caffe2"}, FILES | {"inputs": MACE_INPUTS}, "inputs.in:0 needs a file too"),
        ({"format": "gguf"}, {"warmup": 3}, "warmup should be a whole number from 0 to 1"),
        ({"format": "gguf"}, SHAPES, '"inputs" would not reach llama-bench'),
        ({"format": "onnx-mlir"}, FILES, '"input_files" would not reach run-onnx-lib'),
        (
            {"format": "pytorch"},
            SHAPES | FILES,
            '"input_files" would not reach speed_benchmark_torch',
        ),
        (
            {"format": "xctest"},
            {"flags": {"xctest": {"a": 1}}},
            '"flags" would not reach the test bundle',
        ),
        (MACE, {"inputs": MACE_INPUTS, "warmup": 0}, "mace_run always makes one warm-up run"),
        (ON_ANDROID, {"method": "encode"}, "method should be one of forward"),
        (ON_ANDROID, SHAPES, '"inputs" would not reach ExecuTorch\'s app'),
        (ON_ANDROID | {"files": {"model": "m.pte", "draft": "a.pte"}}, {}, "the only file"),
        (ON_ANDROID, {"threads": 4}, '"threads" would not reach the program'),
        ({"format": "xctest"}, {"iter": 5}, '"iter" would not reach the program'),
        ({"format": "tflite", "provider": "cuda"}, {}, '"provider" would not reach the program'),
        ({"format": "tflite"}, {"accelerator": "gpu"}, '"accelerator" would not reach'),
        ({"format": "onnx"}, {"runtime_library": "model"}, '"runtime_library" would not reach'),
        ({"format": "gguf"}, {"operators": True}, '"operators" would not reach the program'),
        ({"format": "gguf"}, {"matrix": {"batch": [1, 8]}}, '"batch" would not reach the program'),
        (APP, {"warmup": 0}, '"warmup" would not reach the program'),
        (APP, {"env": {"A": "1"}}, '"env" would not reach the app'),
    ],
)
def test_what_would_not_reach_the_tool_is_refused(tmp_path, model, model_fields, test, said):
    spec = write_spec(tmp_path, {"files": {"model": "model"}, **model_fields}, **test)
    with pytest.raises(UserError, match=re.escape(said)):
        check(spec, program=standin(tmp_path, "tool"))


def test_a_matrix_key_may_reach_the_tool_by_a_flag_or_a_files_name(tmp_path):
    (tmp_path / "q4.gguf").write_text("weights")
    matrix = {"batch": [1, 8], "size": ["q4"], "launches": [1]}
    test = {
        "matrix": matrix,
        "flags": {"llama-bench": {"batch-size": "{batch}"}},
        "operators": False,
    }
    spec = write_spec(tmp_path, {"format": "gguf", "files": {"m": "{size}.gguf"}}, **test)
    assert len(plan(spec, program=standin(tmp_path, "llama-bench")).plans[0].cells) == 2
