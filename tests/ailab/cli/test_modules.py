"""Modules in the terminal, in summaries and in --json, from real runs."""

import re
from pathlib import Path

from tests.rig.onnx_models import blocks
from tests.rig.tflite_models import branches_tflite

QUICK = ("--local", "--set", "iter=5", "--set", "warmup=1", "--set", "threads=1")


def test_a_run_names_its_slowest_operators_and_modules_in_the_users_words(ailab):
    blocks("m.onnx", rows=256, size=512, batch=1)
    shown = ailab("run", "m.onnx", *QUICK).out
    assert re.search(r"\n/layers\.\d/\w+/MatMul \+ Add +Gemm .*%", shown)
    # Four products of 256 × 512 × 512.
    assert re.search(r"\nlayers\.\*/mlp .*% +134\.2 M +\d", shown)
    assert re.search(r"\nAll operators .* 100\.0% +268\.4 M +\d", shown)


def test_a_run_says_where_the_work_leaves_a_delegate(ailab):
    branches_tflite(Path("m.tflite"))
    shown = ailab("run", "m.tflite", *QUICK).out
    assert re.search(r"\nlarge +FULLY_CONNECTED +cpu \(xnnpack\) ", shown)
    assert "leaves cpu (xnnpack) for the CPU's own kernels once, at reversed (REVERSE_V2)." in shown


def test_two_different_graphs_are_compared_by_module_and_by_type(ailab):
    blocks("float.onnx", count=1, rows=64, size=256)
    blocks("int8.onnx", count=8, rows=64, size=256, quantized=True)
    sides = ("--control", "float.onnx", "--treatment", "int8.onnx", "--max-pairs", 8)
    done = ailab("compare", *sides, *QUICK, "--json", "--markdown", "summary.md", status=1)
    found = done.json["comparisons"][0]["operators"]
    modules = {change["name"]: change for change in found["changed_modules"]}
    assert modules["layers.*/attention"]["added"] > 0 and modules["layers.7/mlp"]["control"] == 0
    types = {change["name"]: change["op_type"] for change in found["changed_types"]}
    assert "DynamicQuantizeMatMul" in types["MatMul"]
    summary = Path("summary.md").read_text()
    assert "Modules that changed most" in summary and "Operator types that changed" in summary
