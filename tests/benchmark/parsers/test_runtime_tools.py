"""The tools of TensorRT, OpenVINO, MNN, ncnn, MLPerf, ExecuTorch and ONNX Runtime."""

import json

import pytest

from benchmark.parsers import ParseError, parse
from tests.benchmark.parsers.reading import LOGS, one, results


def figures(result):
    return result.p0, result.p50, result.mean, result.p100, result.num_runs


def test_trtexec_s_latency_is_the_host_s():
    parsed = parse(LOGS["trtexec"])
    assert figures(one(parsed, net_name="tiny")) == (3000, 3250, 3500, 5000, 900)
    assert (
        one(parsed).p99,
        one(parsed, "gpu_compute_time").mean,
        one(parsed, "throughput").mean,
    ) == (4500, 3000, 300)
    assert [(m.type, m.summary.mean) for m in parsed.measurements if m.scope == "operator"] == [
        ("stem + relu 1", 2000),
        ("head", 1000),
    ]


def test_trtexec_s_runs_are_told_apart_by_their_flags_and_gpus():
    log = LOGS["trtexec"]
    parsed = parse(log + log.replace("--fp16", "--int8") + log.replace("Orin", "T4"))
    assert [tuple(r.params.values()) for r in results(parsed)] == [
        ("--fp16", "Orin"),
        ("--int8", "Orin"),
        ("--fp16", "T4"),
    ]


def test_trtexec_7_is_read():
    host = "Host Latency\nmin: 1 ms (end to end 2 ms)\nmean: 1.5 ms (end to end 3 ms)\n"
    host += "percentile: 1.75 ms at 99% (end to end 4 ms at 99%)\nthroughput: 0 qps\n"
    parsed = parse(host + "GPU Compute\nmin: 0.5 ms\nmean: 0.75 ms\n")
    assert (one(parsed).p0, one(parsed).mean, one(parsed).p99) == (1000, 1500, 1750)
    assert (one(parsed, "gpu_compute_time").mean, results(parsed, "throughput")) == (750, [])


def test_trtexec_5_is_read():
    parsed = parse(
        "Average over 10 runs is 2 ms (host walltime is 2.5 ms, 99% percentile time is 3).\n" * 2
    )
    assert (one(parsed).values, one(parsed, "gpu_compute_time").values) == (
        [2500, 2500],
        [2000, 2000],
    )


@pytest.mark.parametrize(("title", "median"), [("", ""), ("   Median Time (ms)", "   1.9000")])
def test_trtexec_s_older_profile_has_the_name_first(title, median):
    log = f"=== Profile (100 iterations ) ===\nLayer   Time (ms)   Avg. Time (ms){title}   Time %\n"
    log += f"conv 2   200.00   2.0000{median}   100.0\nTotal   200.00   2.0000{median}   100.0\n"
    assert [(m.type, m.summary.mean) for m in parse(log).measurements] == [("conv 2", 2000)]


def test_a_run_of_trtexec_that_failed_has_no_result():
    parsed = parse(LOGS["trtexec"].replace("PASSED", "FAILED"))
    assert (parsed.measurements, parsed.failures) == ([], ["trtexec failed on tiny."])


def test_openvino_s_units_are_those_that_it_prints():
    parsed = parse(LOGS["openvino"])
    assert figures(one(parsed)) == (650, 700, 750, 1200, 50)
    assert one(parse(LOGS["openvino"].replace(" us", " ms"))).p50 == 700_000
    assert (one(parsed, "load_time").mean, one(parsed, type="Convolution").mean) == (100_000, 600)
    assert [parsed.conditions[name] for name in ("runtime", "hint", "requests")] == [
        "CPU",
        "THROUGHPUT",
        "4",
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("Latency:    5.00 ms", {"p50": 5000, "mean": None}),
        ("Latency (90 percentile):    5.00 ms", {"p50": None, "p90": 5000}),
        (
            "Latency:\n   90 percentile:     5.00 ms\n   Average: 4.00 ms",
            {"p50": None, "p90": 5000, "mean": 4000},
        ),
        (
            "Latency:\n(90 percentile):  5.00 ms\n  AVG:  4.00 ms\n  MAX:  6.00 ms",
            {"p90": 5000, "p100": 6000},
        ),
    ],
)
def test_openvino_s_older_forms_and_percentiles_are_read(lines, expected):
    result = one(
        parse(f"Count:      8 iterations\nDuration:   40.00 ms\n{lines}\nThroughput: 200.00 FPS\n")
    )
    assert {name: getattr(result, name) for name in expected} == expected


def test_openvino_s_groups_of_shapes_do_not_replace_the_whole():
    groups = (
        "Latency for each data shape group:\n1. x: [1,8]\nMedian: 1.00 ms\n2. x: [1,64]\n"
        "Median: 9.00 ms\n"
    )
    parsed = parse(LOGS["openvino"].replace("Throughput:", groups + "Throughput:"))
    assert [(r.identifier, r.p50) for r in results(parsed)] == [
        ("", 700),
        ("x: [1,8]", 1000),
        ("x: [1,64]", 9000),
    ]


def test_another_program_s_throughput_is_not_openvino_s():
    with pytest.raises(ParseError):
        parse("Latency: 5.00 ms\nThroughput: 200.00 FPS\n")


def test_mnn_s_order_is_max_min_avg():
    parsed = parse(LOGS["mnn"])
    assert figures(one(parsed, net_name="tiny")) == (1000, None, 2000, 3000, 10)
    assert parsed.conditions["backend"] == "OpenCL"
    assert parse(LOGS["mnn"].replace(" - ", " – ")) == parsed


def test_mnn_s_backend_is_the_one_that_ran():
    parsed = parse(LOGS["mnn"].replace("[ - ]", "Can't Find type=3 backend, use 0 instead\n[ - ]"))
    assert (parsed.conditions["backend"], parsed.conditions["declined_backend"]) == (
        "CPU",
        "OpenCL",
    )


def test_mnn_s_time_after_a_fault_of_the_gpu_is_no_result():
    parsed = parse(LOGS["mnn"].replace("[ - ] tiny", "CL ERROR CODE : -5, info:run3d\n[ - ] tiny"))
    assert ([r.net_name for r in results(parsed)], len(parsed.failures)) == (["large"], 1)


@pytest.mark.parametrize(
    ("fault", "kept"),
    [("vkQueueSubmit failed -4", ["a", "d"]), ("vkAllocateMemory failed -2", ["a", "c", "d"])],
)
def test_ncnn_s_times_after_a_fault_of_the_gpu_are_no_results(fault, kept):
    start, row = (
        "loop_count = 4\ngpu_device = 0\n",
        "{}  min = 1.00  max = 3.00  avg = 2.00\n".format,
    )
    parsed = parse(start + row("a") + fault + "\n" + row("b") + row("c") + start + row("d"))
    assert [result.net_name for result in results(parsed)] == kept
    assert parsed.failures[0] == f"The GPU failed while b ran: {fault}"


def test_mlperf_s_times_are_told_apart():
    parsed = parse(LOGS["mlperf"])
    assert figures(one(parsed, identifier="SingleStream")) == (3000, 3900, 4000, 9000, None)
    assert (one(parsed).p99, one(parsed, "throughput").mean) == (7000, 250)
    assert (one(parsed, "time_to_first_token").p50, one(parsed, "time_per_output_token").p99) == (
        1900,
        600,
    )
    assert (one(parsed, "token_throughput").mean, results(parsed, "tokens_per_second")) == (
        1250,
        [],
    )


def test_an_invalid_mlperf_run_is_a_failure_and_stays_apart():
    invalid = (
        LOGS["mlperf"]
        .replace("VALID", "INVALID")
        .replace("duration satisfied : Yes", "duration satisfied : NO")
    )
    parsed = parse(LOGS["mlperf"] + invalid)
    assert [result.params for result in results(parsed)] == [
        {"result": "VALID"},
        {"result": "INVALID"},
    ]
    assert parsed.failures == [
        "LoadGen calls the SingleStream run INVALID. Not satisfied: min duration."
    ]


def test_executor_runner_s_iterations_are_the_samples():
    parsed = parse(LOGS["executorch-runner"])
    assert (one(parsed, net_name="tiny").values, one(parsed, "load_time").mean) == (
        [5000, 3000, 4000],
        8500,
    )
    total = one(parse(LOGS["executorch-runner"].splitlines()[-1]))
    assert (total.mean, total.num_runs) == (4000, 3)


@pytest.mark.parametrize("word", ["Total ", ""])
def test_the_qnn_runner_s_closing_line_does_not_count(word):
    log = (
        "10 inference took 20.000000 ms, avg 2.000000 ms\n"
        "10 inference took 40.000000 ms, avg 4.000000 ms\n"
    )
    result = one(parse(log + f"{word}2 inference took 60.000000 ms, avg 30.000000 ms\n"))
    assert (result.mean, result.num_runs) == (3000, 20)


def test_the_time_of_an_execution_that_failed_is_no_result():
    log = (
        "5 inferences took 0.100000 ms, avg 0.020000 ms\n"
        "assert failed: Execution of method forward failed with "
    )
    parsed = parse(log + "status 0x1")
    assert (parsed.measurements, len(parsed.failures)) == ([], 1)


def test_a_runner_that_reports_in_observer_lines_is_not_cut():
    assert parse("Model file tiny.pte is loaded.\n" + LOGS["observer"]).failures == []


def test_a_profile_s_loop_counts_once():
    parsed = parse(LOGS["onnxruntime-profile"])
    assert (one(parsed).values, one(parsed, "load_time").mean) == ([300, 280], 500)
    operators = {m.type: m.values for m in parsed.measurements if m.scope == "operator"}
    assert operators == {"stem": [100, 80], "decode": [70, 70]}


def test_the_profiles_of_two_sessions_stay_apart():
    assert [r.params for r in results(parse(LOGS["onnxruntime-profile"] * 2))] == [
        {"profile": 1},
        {"profile": 2},
    ]


def test_a_gpu_node_s_latency_is_that_of_its_kernels_and_never_of_its_launch():
    events = json.loads(LOGS["onnxruntime-profile"].replace("CPUEx", "CUDAEx"))
    parsed = parse(json.dumps(events))
    assert (results(parsed, type="stem"), one(parsed, "launch_time", "stem").values) == (
        [],
        [100, 80],
    )
    kernel = {
        "cat": "Kernel",
        "name": "gemm",
        "ts": 0,
        "dur": 400,
        "args": {"parent_name": "stem_kernel_time"},
    }
    traced = []
    for event in events:
        traced += [event, kernel, kernel] if event["name"] == "stem_kernel_time" else [event]
    assert one(parse(json.dumps(traced)), type="stem").values == [800, 800]


def test_a_real_profile_s_operators_fit_within_their_run(samples):
    parsed = parse((samples / "profiles" / "ort_profile_squeezenet.json").read_text())
    operators = sum(m.statistics().mean for m in parsed.measurements if m.scope == "op_type")
    assert 0.5 < operators / one(parsed).mean < 1


def test_onnxruntime_perf_tests_result_file_gives_each_run():
    rows = "a,b,0.5,1000,97,0\na,b,0.002,1000,97,1\na,b,6e-03,1000,97,2\n"
    file = f"{rows}\nMin Latency: 0.002 s\nMax Latency: 0.5 s\nP50 Latency: 0.006 s\n"
    assert one(parse(file)).values == [500_000, 2000, 6000]
    warm = parse(file + file, warmup=1)
    assert (one(warm).values, one(warm, "throughput").mean) == ([2000, 6000] * 2, 250)
    with pytest.raises(ParseError, match="leaves none of the 3 samples"):
        parse(file, warmup=3)
