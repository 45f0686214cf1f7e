"""Each tool's public logs, and the forms that users post, against the facts beside them."""

import json
import os
import re
import subprocess
import sys

import pytest

from benchmark.core.results.result import Result
from benchmark.parsers import parse

TOOLS = {
    "caffe": {"caffe"},
    "executorch": {"executorch"},
    "executorch-llm": {"executorch-llm"},
    "google-benchmark": {"google-benchmark"},
    "llama-bench": {"llama-bench"},
    "mace": {"mace"},
    "mxnet": {"mxnet-metrics", "mxnet-profile"},
    "ncnn": {"ncnn"},
    "observer": {"observer", "speed-benchmark", "faipep-screen"},
    "onnx-mlir": {"onnx-mlir"},
    "onnxruntime": {"onnxruntime"},
    "pytest-benchmark": {"pytest-benchmark"},
    "simpleperf": {"simpleperf"},
    "tflite": {"tflite"},
    "xctest": {"xctest"},
}


REPORTED = {
    "executorch-runner": {"executorch-runner"},
    "google-benchmark": {"google-benchmark"},
    "hyperfine": {"hyperfine"},
    "jetpack": {"jetpack"},
    "llama-bench": {"llama-bench"},
    "llama-benchy": {"llama-benchy"},
    "llama-cli": {"llama-perf"},
    "llama-sweep-bench": {"llama-sweep-bench"},
    "mlperf": {"mlperf"},
    "mnn": {"mnn", "mnn-llm"},
    "ncnn": {"ncnn"},
    "onnxruntime": {"onnxruntime-profile"},
    "openvino": {"openvino"},
    "tflite": {"tflite"},
    "trtexec": {"trtexec"},
}
FOLDERS = {f"tool-outputs/{tool}": formats for tool, formats in TOOLS.items()}
FOLDERS |= {f"reported/{tool}": formats for tool, formats in REPORTED.items()}


def metric_of(fact):
    """The facts go by llama-bench's one column of rates, which holds those of prompts too."""
    is_of_prompt = re.search(r"(^| )pp\d+( |$)", fact.get("test", ""))
    if is_of_prompt and fact["metric"] == "tokens_per_second":
        return "prefill_tokens_per_second"
    return fact["metric"]


def stated(parsed, fact, conditions=""):
    """The values of the results that a fact could be about."""
    values = []
    for result in map(Result.of, parsed.measurements):
        names = f"{result.identifier} {result.net_name} {result.params} {conditions}".lower()
        is_of_test = all(word in names for word in fact.get("test", "").lower().split())
        if is_of_test and (result.type, result.metric, result.unit) == (
            fact["type"],
            metric_of(fact),
            fact["unit"],
        ):
            values.append(getattr(result, fact["stat"]))
    return values


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_sample_log_yields_its_facts(samples, folder):
    expectations = sorted((samples / folder).glob("*.expected.json"))
    assert expectations
    for expected in expectations:
        name = expected.name.removesuffix(".expected.json")
        (log,) = [path for path in expected.parent.iterdir() if path.stem == name]
        parsed = parse(log.read_bytes().decode(), warmup=2 if name.endswith("_w2") else 0)
        assert (parsed.format in FOLDERS[folder], parsed.skipped) == (True, 0), log
        conditions = parsed.conditions if folder.startswith("reported") else ""
        for fact in json.loads(expected.read_text()):
            assert pytest.approx(fact["value"], rel=1e-6) in stated(parsed, fact, conditions), (
                log,
                fact,
            )
        for absent in expected.parent.glob(f"{name}.absent.json"):
            assert not any(stated(parsed, fact) for fact in json.loads(absent.read_text())), log


@pytest.mark.parametrize(
    ("name", "format", "key", "mean"),
    [
        ("caffe2_benchmark_net.txt", "speed-benchmark", ("Conv", "latency"), 95.6288),
        ("litert_benchmark.txt", "tflite", ("NET", "load_time"), 4240),
        ("mxnet_aggregate.txt", "mxnet-profile", ("Convolution", "total_time"), 7363),
        ("perf_stat.txt", "perf-stat", ("NET", "task_clock"), 1510),
        ("perf_stat.csv", "perf-stat", ("NET", "page_faults"), 48),
    ],
)
def test_a_real_runtime_s_output_is_read(samples, name, format, key, mean):
    parsed = parse((samples / "profiles" / name).read_text())
    assert (parsed.format, parsed.skipped) == (format, 0)
    assert {(m.type, m.metric): m.statistics().mean for m in parsed.measurements}[
        key
    ] == pytest.approx(mean)


def test_a_job_whose_output_is_cut_fails(samples, tmp_path):
    spec = samples / "reported" / "job-status" / "cut_output.yaml"
    command = [sys.executable, "-c", "from ailab.cli import main; main()", "run", spec, "--local"]
    environment = os.environ | {"AILAB_HOME": str(tmp_path)}
    ended = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120
    )
    assert (ended.returncode, "stops before the measured runs of leafnet" in ended.stderr) == (
        2,
        True,
    )
