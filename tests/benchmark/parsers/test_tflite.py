import pytest

from benchmark.parsers import parse
from tests.benchmark.parsers.reading import LOGS, one, results

LOG = LOGS["tflite"]
BLOCK = (
    "Model initialization: 4.50 ms\nInference (avg):      0.46 ms (200 runs)\n"
    "Inference (min):      0.44 ms\n"
)


def test_latency_is_the_second_count_line():
    parsed = parse(LOG)
    latency = one(parsed)
    assert (latency.num_runs, latency.mean, latency.p50, latency.p0, latency.p90) == (
        60,
        1.25e6,
        1.24e6,
        1.1e6,
        None,
    )
    assert (latency.net_name, parsed.conditions["threads"]) == ("tiny", 2)
    assert (one(parsed, "warmup_time").mean, one(parsed, "load_time").mean) == (2.5e6, 3500)
    assert (one(parsed, "memory_footprint").mean, one(parsed, "peak_memory").mean) == (
        2.5 * 2**20,
        8 * 2**20,
    )


def test_operators_are_those_of_inference_and_cover_all_their_calls():
    operators = [
        (m.type, m.op_type, m.summary.mean, m.calls)
        for m in parse(LOG).measurements
        if m.scope == "operator"
    ]
    assert operators == [
        ("stem/conv, stem/bias", "Convolution (NHWC, F32) IGEMM 2", 800_000, 1),
        ("loop/add", "ADD", 450_000, 3),
    ]
    assert one(parse(LOG), type="ADD").mean == 450_000


@pytest.mark.parametrize(
    ("log", "mean", "runs"),
    [
        ("count=0\ncount=5 curr=70(all same)\n", 70, 5),
        ("Average inference timings in us: Warmup: 90, Init: 4, Inference: 80.5", 80.5, None),
        (
            "count=1 curr=90\nAverage inference timings in us: Warmup: 90, Init: 4, no stats: 80",
            80,
            None,
        ),
        ("count=9 first=1 curr=2 min=1 max=3 avg=2.5 std=1", 2.5, 9),
        (
            (
                "count=1 curr=80\ncount=1 curr=95\n"
                "Average inference timings in us: no stats: 80, with stats: 95"
            ),
            80,
            1,
        ),
        (BLOCK, 460, 200),
        ("count=200 first=1 curr=2 min=442 max=979 avg=464.5 std=1\n" + BLOCK, 464.5, 200),
    ],
)
def test_old_forms_and_excerpts_give_the_latency(log, mean, runs):
    assert (one(parse(log)).mean, one(parse(log)).num_runs) == (mean, runs)


def test_a_run_that_ended_after_its_warmup_has_no_latency():
    parsed = parse(LOG[: LOG.index("count=60")] + "ERROR: Benchmarking failed.")
    assert (results(parsed), parsed.failures) == ([], ["tiny: Benchmarking failed."])


@pytest.mark.parametrize(
    "line", ["ERROR: Benchmarking failed.", "ERROR: Node number 3 (ADD) failed to invoke."]
)
def test_the_times_of_inferences_that_failed_are_no_result(line):
    parsed = parse(LOG + line + "\n" + LOG.replace("tiny", "next"))
    assert ({m.net_name for m in parsed.measurements}, len(parsed.failures)) == ({"next"}, 1)


@pytest.mark.parametrize("end", ["Initialized", "count=1", "count=60", " std=900"])
def test_output_that_stops_before_the_measured_runs_end_is_a_failure(end):
    parsed = parse(LOG.replace("tiny", "whole") + LOG[: LOG.index(end)])
    assert [result.net_name for result in results(parsed)] == ["whole"]
    assert parsed.failures[0].startswith("The output stops before the measured runs of tiny end")


def test_a_closing_line_that_is_cut_within_its_number_changes_nothing():
    assert one(parse(LOG[: LOG.index("Inference (avg): 1.25e+06") + 20])).mean == 1.25e6


def test_a_script_s_own_heading_is_no_run():
    assert parse("Model: tiny\n" + LOG).failures == []


def test_a_dry_run_is_no_failure():
    parsed = parse("Initialized session in 3ms.\ncount=0\ncount=0\n")
    assert (parsed.failures, one(parsed, "load_time").mean) == ([], 3000)


def test_flags_that_the_tool_ignored_are_a_failure_that_names_them():
    flags = "--input_layer=x --output_filepath=y"
    parsed = parse(
        LOG.replace("STARTING!\n", f"STARTING!\nWARN: Unconsumed cmdline flags: {flags}\n")
    )
    assert parsed.failures == [f"The tool ignored flags that it does not know: {flags}"]
    assert one(parsed).mean == 1.25e6


def test_a_flag_for_a_profile_may_be_ignored_only_where_there_is_a_profile():
    ignoring = "STARTING!\nWARN: Unconsumed cmdline flags: --use_profiler=true\n"
    assert parse(LOG.replace("STARTING!\n", ignoring)).failures == []
    (failure,) = parse(f"{ignoring}count=1 curr=9\ncount=1 curr=8\n").failures
    assert failure.endswith("does not know: --use_profiler=true")


def test_runs_are_told_apart_by_their_settings():
    parsed = parse(LOG + LOG.replace("threads: [2]", "threads: [4]").replace("1.25e+06", "1e+06"))
    assert [(result.params, result.mean) for result in results(parsed)] == [
        ({"threads": 2}, 1.25e6),
        ({"threads": 4}, 1e6),
    ]


def test_a_delegate_that_declined_is_reported():
    parsed = parse(
        (
            "Though GPU delegate is explicitly applied, "
            "the model graph will not be executed by the delegate.\n"
        )
        + BLOCK
    )
    assert parsed.conditions["delegate"] == "declined"


def test_an_operator_called_0_times_is_kept_only_if_it_ran_in_most_passes():
    header = "[node type] [avg ms] [%] [times called] [Name]\n"
    rows = (
        "CONV_2D 8.000 80.000% 1 [a]:0\nADD 2.020 19.990% 0 [b]:1\n"
        "AllocateTensors 5.000 0.010% 0 AllocateTensors/0\n"
    )
    # The second table, whose title is lost, repeats the first.
    parsed = parse((header + rows) * 2)
    assert [(m.type, m.summary.mean) for m in parsed.measurements if m.scope == "operator"] == [
        ("a", 8000),
        ("b", 2020),
    ]


def test_the_delegate_is_the_one_that_took_the_graph():
    lines = [
        "Created TensorFlow Lite delegate for NNAPI.\n",
        (
            "Though NNAPI delegate is explicitly applied, "
            "the model graph will not be executed by the delegate.\n"
        ),
        (
            "Explicitly applied GPU delegate, "
            "and the model graph will be completely executed by the delegate.\n"
        ),
    ]
    for order in (lines, lines[::-1]):
        assert parse("".join(order) + BLOCK).conditions["delegate"] == "GPU"


XNNPACK = "Created TensorFlow Lite XNNPACK delegate for CPU.\n"
FLEX = "Created TensorFlow Lite delegate for select TF ops.\n"
TAKES = (
    "Replacing 3 out of 9 node(s) with delegate ({}) node, yielding 2 partitions for subgraph 0.\n"
)
EXPLICIT = (
    "Explicitly applied {} delegate, "
    "and the model graph will be partially executed by the delegate.\n"
)
UNUSED = (
    "Though NNAPI delegate is explicitly applied, "
    "the model graph will not be executed by the delegate.\n"
)
DYNAMIC = (
    "Attempting to use a delegate that only supports static-sized tensors with a graph that "
    "has others.\n"
)
RESTORED = "Restored original execution plan after delegate application failure.\n"


@pytest.mark.parametrize(
    ("lines", "ran", "declined"),
    [
        ([XNNPACK], "XNNPACK", None),
        ([XNNPACK, DYNAMIC], "declined", None),
        ([XNNPACK, TAKES.format("TfLiteXNNPackDelegate"), RESTORED], "declined", None),
        ([FLEX, XNNPACK], "FLEX+XNNPACK", None),
        ([FLEX, XNNPACK, DYNAMIC], "FLEX", "XNNPACK"),
        ([FLEX, TAKES.format("TfLiteFlexDelegate"), EXPLICIT.format("GPU")], "FLEX+GPU", None),
        ([UNUSED, XNNPACK, TAKES.format("TfLiteXNNPackDelegate")], "XNNPACK", "NNAPI"),
        ([TAKES.format("TfLiteMetalDelegate"), EXPLICIT.format("GPU"), XNNPACK], "GPU", None),
        (
            [TAKES.format("TfLiteGpuDelegateV2"), TAKES.format("TfLiteXNNPackDelegate")],
            "GPU+XNNPACK",
            None,
        ),
        ([XNNPACK, TAKES.format("LITERT_CL")], "LITERT_CL", None),
    ],
)
def test_the_delegates_named_are_those_that_ran(lines, ran, declined):
    conditions = parse("".join(lines) + BLOCK).conditions
    assert (conditions["delegate"], conditions.get("declined_delegate")) == (ran, declined)


def test_each_performance_option_is_a_test():
    row = "INFO:   {}: count=50 first=1 curr=1 min=1 max=99 avg={} std=1\n"
    parsed = parse(
        row.format("cpu w/ 4 threads (xnnpack)", 30)
        + row.format("gpu-default", 50)
        + "nnapi(dsp): failed!"
    )
    assert [(m.identifier, m.metric, m.summary.mean) for m in parsed.measurements] == [
        ("cpu w/ 4 threads (xnnpack)", "latency", 30),
        ("gpu-default", "latency", 50),
    ]
    assert parsed.failures == ["nnapi(dsp) failed."]


def test_a_profile_is_read_as_csv():
    parsed = parse(
        "node type, first, avg_ms, %, cdf%, mem KB, times called, name\n"
        "Convolution (NHWC, F32) GEMM, 0.3, 0.25, 100%, 100%, 0, 2, [stem\t bias]:0\n"
        "node type, count, avg_ms, avg %, cdf %, mem KB, times called\n"
        "Convolution (NHWC, F32) GEMM, 1, 0.499, 100%, 100%, 0, 2\n"
    )
    assert [(m.type, m.summary.mean) for m in parsed.measurements] == [
        ("stem, bias", 500),
        ("Convolution (NHWC, F32) GEMM", 499),
    ]
