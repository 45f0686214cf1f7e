"""The formats that need only a few cases each."""

import pytest
from pytest import approx

from benchmark.parsers import parse
from tests.benchmark.parsers.reading import LOGS, one, results


def means(parsed):
    return {(m.type, m.metric): m.statistics().mean for m in parsed.measurements}


def test_speed_benchmark_reads_times_and_leaves_flops():
    assert means(parse(LOGS["speed-benchmark"])) == {
        ("NET", "latency"): 12_500,
        ("NET", "throughput"): 80,
        ("stem", "latency"): 8000,
        ("stem #2", "latency"): 150,
        ("head", "latency"): 4000,
        ("Conv", "latency"): 12_000,
        ("Relu", "latency"): 150,
    }


def test_the_ios_app_s_two_lines_are_read():
    parsed = parse("Main run finished. Milliseconds per iter: 25.000\nIters per second: : 40.000")
    assert means(parsed) == {("NET", "latency"): 25_000, ("NET", "throughput"): 40}


def test_fai_pep_s_screen_gives_run_order_and_not_the_difference():
    parsed = parse(LOGS["faipep-screen"])
    assert (one(parsed).p50, one(parsed).MAD, one(parsed).net_name) == (900, 12, "tiny")
    assert [m.type for m in parsed.measurements if m.scope == "operator"] == [
        "ID_2_Conv_stem",
        "ID_10_Relu_out",
    ]


def test_mace_s_restart_rounds_are_samples_counted_once():
    parsed = parse(LOGS["mace"])
    assert (one(parsed).values, one(parsed, "load_time").values) == (
        [10_000, 12_000],
        [100_000, 80_000],
    )
    assert (one(parsed).net_name, parsed.conditions["runtime"]) == ("tiny", "GPU")


def test_mace_s_tables_give_operators_and_a_stdev_in_us():
    parsed = parse(LOGS["mace"])
    assert (one(parsed, "ops_latency").mean, one(parsed, "ops_latency").stdev) == (8000, 250)
    assert (one(parsed, type="head").mean, one(parsed, type="Conv2D").mean) == (2000, 6000)


def test_mace_s_benchmark_model_has_its_latency_without_statistics():
    table = (
        "{}\n| round | first(ms) | curr(ms) | min(ms) | max(ms) | avg(ms) | std |\n"
        "| 5 | 1 | 1 | 1 | 9 | {} | 10 |\n"
    )
    tables = {"Warm Up": 9, "Run without statistics": 4, "Run with statistics": 6}
    assert one(parse("".join(table.format(*pair) for pair in tables.items()))).mean == 4000


@pytest.mark.parametrize("crash", ["Bus error", "Segmentation fault", "Aborted (core dumped)"])
def test_a_mace_run_that_crashed_is_a_failure(crash):
    assert parse(f"I mace_run.cc:1] model name: tiny\n{crash}", "mace").failures == [
        f"The run failed: {crash}"
    ]


def test_caffe_s_latency_is_the_forward_pass():
    parsed = parse(LOGS["caffe"])
    assert (one(parsed).mean, one(parsed).num_runs, one(parsed).net_name) == (10_000, 2, "tiny")
    assert one(parsed, "iteration_time").values == [31_000, 29_000]
    assert (
        one(parsed, "backward_latency", "stem/3x3").mean,
        one(parsed, type="Convolution").mean,
    ) == (19_500, 9500)


def test_caffe_s_totals_of_2014_are_divided_by_the_iterations():
    log = (
        "*** Benchmark begins ***\nTesting for 50 iterations.\nconv1\tforward: 100 milliseconds.\n"
    )
    assert means(parse(log + "Forward pass: 500 milliseconds.")) == {
        ("conv1", "latency"): 2000,
        ("NET", "latency"): 10_000,
    }


def test_mxnet_s_profile_gives_operators_and_storage_in_kb():
    parsed = parse(LOGS["mxnet-profile"])
    assert means(parsed) == {
        ("Convolution", "latency"): 2500,
        ("Convolution", "total_time"): 10_000,
        ("NET", "peak_memory"): 640_000,
    }


def test_mxnet_s_metric_rows_are_told_apart_and_a_failed_one_is_no_result():
    parsed = parse(LOGS["mxnet-metrics"])
    assert [(r.identifier, r.params["batch_size"], r.mean) for r in results(parsed)] == [
        ("acc", 16, 250_000),
        ("acc", 64, 95),
    ]
    assert parsed.failures == ["acc gpu(0) cpu(0) 4096 64 128 failed."]


def test_onnxruntime_s_mixed_units_become_one():
    parsed = parse(LOGS["onnxruntime"])
    latency = one(parsed)
    assert (latency.mean, latency.p0, latency.p50, latency.p99, latency.num_runs) == (
        4000,
        3000,
        3500,
        5500,
        20,
    )
    assert (one(parsed, "load_time").mean, one(parsed, "peak_memory").mean) == (250_000, 5e6)


def test_ncnn_s_order_is_min_max_avg():
    rows = [(r.params, r.p0, r.p100, r.mean, r.num_runs) for r in results(parse(LOGS["ncnn"]))]
    assert rows == [
        ({"num_threads": 2}, 1000, 3000, 2000, 4),
        ({"num_threads": 1}, 4000, 6000, 5000, 8),
    ]


def test_simpleperf_s_counts_of_part_of_the_time_are_also_given_scaled():
    parsed = parse(LOGS["simpleperf"])
    assert {m.metric: m.summary.mean for m in parsed.measurements} == {
        "cpu_cycles": 2e9,
        "cache_misses_u": 5000,
        "cache_misses_u_scaled": approx(5000 / 0.6),
        "task_clock": 750_500,
        "total_time": 1.5e6,
    }
    assert "part of the time" in parsed.notes[0]


@pytest.mark.parametrize(
    "table",
    [
        ":\n# thread_name pid tid count event_name # rate\n"
        "Render Thread 1 2 1,000 cpu-cycles #\nmain 1 1 500 cpu-cycles #",
        ",\nthread_name,pid,tid,count,event_name,\n"
        "Render Thread,1,2,1000,cpu-cycles,,\nmain,1,1,500,cpu-cycles,1.0,GHz,",
    ],
)
def test_simpleperf_s_threads_are_given_singly_and_in_sum(table):
    counts = results(parse("Performance counter statistics" + table), "cpu_cycles")
    assert [(r.params.get("thread_name"), r.mean) for r in counts] == [
        (None, 1500),
        ("Render Thread", 1000),
        ("main", 500),
    ]


@pytest.mark.parametrize("marks", [",.", ".,", "\u202f,", "\xa0,", "'."])
def test_perf_is_read_in_any_locale(marks):
    parsed = parse(LOGS["perf-stat"].translate(str.maketrans(",.", marks)))
    assert {m.metric: m.summary.mean for m in parsed.measurements} == approx(
        {
            "task_clock_u": 1_250_500,
            "cpu_cycles": 3e9,
            "page_faults": 1024,
            "total_time": 1_253_000,
            "user_time": 1.2e6,
        }
    )
    assert parsed.notes == ["branch-misses was not supported."]


@pytest.mark.parametrize(
    "row",
    [
        "Performance counter stats for 'x':\n 2.500000 task-clock (msec) # 1 CPUs",
        "Performance counter stats for 'x':\n 2,500,000 task-clock # 1 CPUs",
        "Performance counter stats for 'x':\nCPU0 1.00 msec task-clock\nCPU1 1.50 msec task-clock",
        "2.50,msec,task-clock,2500000,100.00,0.9,CPUs utilized",
        "2.50;msec;task-clock;1.20%;2500000;100.00;0.9;CPUs utilized",
    ],
)
def test_perf_s_task_clock_is_read_in_every_version_s_form(row):
    assert one(parse(row), "task_clock").mean == 2500


def test_google_benchmark_s_repetitions_are_the_samples():
    parsed = parse(LOGS["google-benchmark"])
    conv, pool = results(parsed)
    assert (conv.identifier, conv.values, conv.stdev) == ("conv/8", [2000, 4000], approx(1000))
    assert (pool.identifier, pool.mean, pool.stdev) == ("pool", 7, 0.5)
    assert one(parsed, "items_per_second").values == [50]
    assert (parsed.failures, parsed.notes) == (["gpu failed: no GPU"], ["npu was skipped: no NPU"])


def test_json_that_was_cut_short_gives_its_whole_entries():
    log = LOGS["google-benchmark"]
    parsed = parse(log[: log.index("pool_mean")])
    assert (one(parsed).values, parsed.skipped > 0) == ([2000, 4000], True)


def test_pytest_benchmark_s_samples_count_only_if_all_are_there():
    whole = one(parse(LOGS["pytest-benchmark"]), params={"size": 8})
    assert (whole.values, whole.stdev) == ([1000, 3000], approx(1000))
    cut = one(parse(LOGS["pytest-benchmark"].replace("0.001, 0.003]", "0.001]")))
    assert (cut.values, cut.stdev, cut.num_runs) == (None, 1400, 2)


def test_an_ncnn_row_of_zeros_is_a_failure():
    parsed = parse(LOGS["ncnn"] + "   huge  min =    0.00  max =    0.00  avg =    0.00\n")
    assert (results(parsed, net_name="huge"), parsed.failures) == (
        [],
        ["huge did not run: its times are 0."],
    )


def test_mace_tables_pasted_together_stay_apart():
    table = "Stat by Op Type\n| Op Type | Count | Avg(ms) |\n| Conv2D | 3 | {} |\n"
    headless = (
        "| Conv2D | 0.0 | 1.1 | 1.0 | 9.0 | 9.0 | 2.0 | [1,1] | SAME | [8] | [8] | | stem |\n"
    )
    parsed = parse(headless + table.format(9) + table.format(4))
    assert [(r.params, r.mean) for r in results(parsed, type="Conv2D")] == [
        ({"run": 1}, 9000),
        ({"run": 2}, 4000),
    ]
    assert one(parsed, type="stem").mean == 1000


@pytest.mark.parametrize("lines_before", [0, 5_000, 100_000])
def test_a_long_json_document_is_found_amid_other_output(lines_before):
    log = (
        LOGS["pytest-benchmark"]
        .replace('"rounds": 2', '"rounds": 1000')
        .replace("0.003]", "0.003, " * 998 + "0.003]")
    )
    parsed = parse("collecting\n" * lines_before + '{"broken": \n oops\n' + log + "done\n")
    assert (len(one(parsed).values), parsed.skipped) == (1000, 1)


def test_the_results_of_each_pasted_mace_run_share_its_number():
    run = (
        "init warmup run_avg\ntime {} 50 {}\nStat by Op Type\n| Op Type | Count | Avg(ms) |\n"
        "| Conv2D | 3 | {} |\n"
    )
    parsed = parse(run.format(100, 10, 9) + run.format(200, 5, 4))
    for number, expected in ((1, [100_000, 10_000, 9000]), (2, [200_000, 5000, 4000])):
        subjects = (("load_time", "NET"), ("latency", "NET"), ("latency", "Conv2D"))
        assert [
            one(parsed, *subject, params={"run": number}).mean for subject in subjects
        ] == expected


@pytest.mark.parametrize(
    ("excerpt", "name"),
    [
        ("Time per operator type:\n {} ms. 100%. Conv\n 9 ms in Total\n", "Conv"),
        ("Time per operator type:\n {} Conv\n", "Conv"),
        ("Operator #0 (stem, Conv) {} ms/iter\n", "stem"),
        ("stem\tforward: {} ms.\nAverage Forward pass: 9 ms.\n", "stem"),
    ],
)
def test_two_excerpts_of_a_profile_are_two_runs(excerpt, name):
    found = results(parse(excerpt.format(3) + excerpt.format(4)), type=name)
    assert [(r.params, r.mean) for r in found] == [({"run": 1}, 3000), ({"run": 2}, 4000)]


@pytest.mark.parametrize(
    "log",
    [
        (
            "Performance counter stats for 'x':\nS0-D0-C0  2  1,000  cycles\n"
            "S0-D0-C1  2  2,000  cycles"
        ),
        (
            "# time counts unit events\n1.000100200 1,000 cycles\n# time counts unit events\n"
            "2.000100200 2,000 cycles"
        ),
        "1.000100200,1000,,cycles,5,100.00,,\n2.000100200,2000,,cycles,5,100.00,,",
        (
            '{"counter-value" : "3000,000000", "unit" : "", "event" : "cycles", '
            '"pcnt-running" : 100,00}'
        ),
        "12 files\n 3,000  cycles\n 0.5 +- 0.1  seconds time elapsed",
        "12 files\n 3,000  cpu-cycles  # 1 GHz\nTotal test time: 0.5 seconds.",
    ],
)
def test_counters_are_read_in_parts_as_json_and_without_their_title(log):
    found = means(parse(log))
    assert (found.pop(("NET", "total_time"), 5e5), found) == (5e5, {("NET", "cpu_cycles"): 3000})


def test_perf_reads_an_event_with_terms():
    parsed = parse("Performance counter stats for 'x':\n 1,500  cpu/event=0x3c,umask=0x1/u")
    assert means(parsed) == {("NET", "cpu_event_0x3c_umask_0x1_u"): 1500}
