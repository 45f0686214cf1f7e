import pytest
from pytest import approx

from benchmark.parsers import ParseError, parse
from tests.benchmark.parsers.reading import LOGS, one

LOG = LOGS["onnx-mlir"]
LINES = LOG.splitlines(keepends=True)
LINES_PER_RUN = 9


def test_each_node_and_the_total_are_trimmed_on_their_own():
    parsed = parse(LOG, warmup=1)
    assert one(parsed, type="onnx.Conv").trimmed_mean == approx((200 + 400) / 2)
    add = one(parsed, type="onnx.Add")
    assert (add.calls, add.trimmed_mean) == (2, approx(2 * (20 + 30) / 2))
    assert one(parsed, type="onnx.Loop").trimmed_mean == approx(2)
    assert one(parsed).values == approx([422, 182, 242, 862])
    assert "5 read, 1 dropped as warm-up, 4 kept" in parsed.notes[0]


@pytest.mark.parametrize(("runs", "conv"), [(1, 9000), (2, 4700), (3, 9500 / 3)])
def test_one_two_or_three_runs_are_averaged(runs, conv):
    assert one(
        parse("".join(LINES[: runs * LINES_PER_RUN])), type="onnx.Conv"
    ).trimmed_mean == approx(conv)


def test_a_warmup_that_leaves_no_run_is_refused():
    with pytest.raises(ParseError, match=r"A warm-up of 5 leaves none .* Give at most 4"):
        parse(LOG, warmup=5)


def test_a_last_run_cut_off_anywhere_is_dropped_with_a_warning():
    start = LOG.rindex("==START-REPORT==") + len("==START-REPORT==")
    for end in range(start, LOG.rindex(","), 7):
        parsed = parse(LOG[:end])
        assert (one(parsed).num_runs, parsed.notes[0]) == (
            4,
            "Run 5, the last, is cut off and was dropped.",
        )


def test_a_run_that_crashed_before_more_were_appended_is_dropped():
    parsed = parse("".join(LINES[: LINES_PER_RUN + 4]) + LOG)
    assert (one(parsed).num_runs, parsed.notes[0]) == (6, "Run 2 is cut off and was dropped.")


def test_an_only_run_that_is_cut_off_gives_no_total():
    with pytest.raises(ParseError, match="cut off"):
        parse("".join(LINES[:4]))


def test_a_broken_line_is_counted():
    parsed = parse(LOG.replace("after, 0.000400", "after, 0.0#0400"))
    assert (parsed.skipped, one(parsed, type="stem").num_runs) == (1, 4)


def test_an_old_log_without_start_lines_is_split_into_runs():
    assert parse(LOG.replace("==START-REPORT==\n", "")).measurements == parse(LOG).measurements


def test_other_report_lines_are_not_broken_lines():
    extra = (
        '==COMPILE-INFO-REPORT==, {\n"version": 1}\n==MEM-REPORT==, onnx.Conv, stem, after, 4096\n'
    )
    assert parse(extra + LOG) == parse(LOG)


def test_the_run_script_s_iterations_are_samples():
    parsed = parse(LOGS["onnx-mlir-run"])
    assert (one(parsed).values, one(parsed, "warmup_time").values) == ([2000, 4000], [500_000])
    assert (
        one(parse("Statistics (excluding warmup): min 1e-3, max 3e-3, mean 2e-3, stdev 1e-4")).p100
        == 3000
    )


def test_two_models_that_were_appended_to_one_file_are_not_pooled():
    node = "==PERF-REPORT==, onnx.Gemm, lone, {}, 0.500000, 1.0\n"
    other = "==START-REPORT==\n" + node.format("before") + node.format("after")
    parsed = parse(LOGS["onnx-mlir"] + other * 2)
    assert one(parsed, params={"model": 1}).values == one(parse(LOGS["onnx-mlir"])).values
    assert one(parsed, params={"model": 2}).values == [500_000, 500_000]
