"""Output that stops early is a failure, and a figure that is cut is no result."""

import pytest

from benchmark.parsers import parse
from tests.benchmark.parsers.reading import LOGS, results

STOPS = "The output stops"


def until(format, end):
    log = LOGS[format]
    return log[: log.index(end) + len(end)]


def is_cut(parsed):
    return any(failure.startswith(STOPS) for failure in parsed.failures)


@pytest.mark.parametrize("format", LOGS)
def test_whole_output_is_not_cut_even_without_its_last_line_feed(format):
    assert parse(LOGS[format].rstrip()) == parse(LOGS[format])
    assert not is_cut(parse(LOGS[format]))


@pytest.mark.parametrize(
    "log",
    [
        until("caffe", "iterations."),
        until("executorch-runner", "is loaded."),
        until("llama-bench", "t/s |"),
        until("llama-benchy", "e2e_ttft (ms) |"),
        until("llama-perf", "80.00 tokens per second)"),
        until("llama-sweep-bench", "S_TG t/s |"),
        until("mlperf", "PerformanceOnly"),
        until("mnn", "warmup = 5"),
        until("mnn-llm", "loadingTime(s) |"),
        until("onnxruntime", "9 ms"),
        until("onnxruntime-profile", '"CPUExecutionProvider"}},'),
        until("openvino", "4.00 ms"),
        until("trtexec", "Orin"),
        "mace_run.cc:1] model name: tiny\n1st warm up run latency: 9 ms",
        "loop_count = 4\ngpu_device = -1",
        "Running warmup runs.\nMain runs.",
        "Benchmark   Time   CPU   Iterations",
        "Test Case '-[Tests test_forward]' started.",
    ],
    ids=lambda log: log.strip()[:24],
)
def test_a_tool_that_began_and_gave_no_result_is_a_failure(log):
    parsed = parse(log + "\nJob succeeded\n" if "llama_perf" not in log else log)
    assert (is_cut(parsed), results(parsed), results(parsed, "tokens_per_second")) == (True, [], [])


@pytest.mark.parametrize(
    ("format", "line"),
    [
        ("executorch-runner", "Model file large.pte is loaded.\nIteration 1 of 3: 7"),
        ("faipep-screen", "NET energy: value median 7"),
        ("google-benchmark", '{"benchmarks": [{"name": "next", "real_time": 7'),
        ("hyperfine", "Benchmark 3: ./next\n  Time (mean ± σ):     7"),
        ("llama-bench", "| large | 1 GiB | 1 B | CPU | 4 | tg128 | 7"),
        ("llama-sweep-bench", "|   512 |    128 |   1024 |    4.000 |   128.00 |    8.000 |    7"),
        ("mace", "time      55.000      80.000      20.000      7"),
        ("mlperf", "95.00 percentile latency (ns)   : 7"),
        ("mnn", "[ - ] next.mnn    max =   80.000 ms  min =   60.000 ms  avg =   7"),
        ("ncnn", "next  min =   60.00  max =   80.00  avg =   7"),
        ("observer", 'PyTorchObserver {"metric": "latency", "unit": "ms", "value": 7'),
        ("onnxruntime", "P90 Latency: 7"),
        ("speed-benchmark", "Main run finished. Milliseconds per iter: 7"),
    ],
)
def test_a_last_result_that_is_cut_is_a_failure_and_the_others_are_kept(format, line):
    parsed = parse(LOGS[format] + line)
    assert is_cut(parsed)
    assert [m.statistics() for m in parsed.measurements] == [
        m.statistics() for m in parse(LOGS[format]).measurements
    ]


def test_json_that_is_malformed_at_its_end_is_not_cut():
    parsed = parse(LOGS["jetpack"].rstrip().removesuffix("}") + ",}")
    assert (is_cut(parsed), parsed.skipped, len(results(parsed))) == (False, 1, 1)
