"""Harnesses that time any code: hyperfine, Jetpack and Google Benchmark's console."""

import json

import pytest
from pytest import approx

from benchmark.parsers import ParseError, parse
from tests.benchmark.parsers.reading import LOGS, one, results

EXPORTED = {
    "command": "./infer",
    "mean": 0.002,
    "stddev": 0.0014,
    "times": [0.001, 0.003],
    "exit_codes": [0, 0],
}
HEADER = "Benchmark        Time             CPU   Iterations"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "cp437"])
def test_hyperfine_s_console_is_read_in_any_terminal(encoding):
    tiny, large = results(parse(LOGS["hyperfine"].encode().decode(encoding, errors="replace")))
    assert (tiny.identifier, tiny.mean, tiny.stdev) == ("./infer tiny", 850, 20)
    assert (tiny.p0, tiny.p100, tiny.num_runs) == (800, 900, 40)
    assert (large.mean, large.num_runs) == (1.5e6, 1)


def test_hyperfine_s_json_has_the_samples_and_outranks_its_console():
    log = json.dumps({"results": [EXPORTED | {"parameters": {"threads": "2"}}]})
    assert one(parse(LOGS["hyperfine"] + log), params={"threads": "2"}).values == [1000, 3000]


@pytest.mark.parametrize(
    "log",
    [
        (
            "command,mean,stddev,median,user,system,min,max\n"
            '"./infer a,b",0.002,0.0005,0.002,0,0,0.001,0.003\n'
        ),
        (
            '"max"; "command"; "mean"; "stddev"; "min"; "notes"\n;;;;;\n'
            '0.003; "./infer a,b"; 0.002; 0.0005; 0.001; x\n'
        ),
        (
            "| Command | Mean [ms] | Min [ms] | Max [ms] | Relative |\n"
            "| `./infer a,b` | 2.0 ± 0.5 | 1.0 | 3.0 | 1.00 |\n"
        ),
    ],
)
def test_hyperfine_s_tables_are_read(log):
    result = one(parse(log), identifier="./infer a,b", params={})
    assert (result.mean, result.stdev, result.p0, result.p100) == (2000, 500, 1000, 3000)


@pytest.mark.parametrize(
    "log",
    [
        json.dumps({"results": [EXPORTED | {"exit_codes": [0, None]}]}),
        (
            "Benchmark #1: ./infer\n Time (mean ± σ): 1.0 ms ± 0.1 ms\n"
            " Warning: Ignoring non-zero exit code."
        ),
        "Benchmark 1: ./infer\nError: Command terminated with non-zero exit code: 1.",
    ],
)
def test_the_time_of_a_command_that_failed_is_no_result(log):
    parsed = parse(log)
    assert (parsed.measurements, parsed.failures) == (
        [],
        ["./infer exited with an error, so its times are left out."],
    )


def test_jetpack_s_names_give_the_units():
    parsed = parse(LOGS["jetpack"])
    assert {m.metric: (m.unit, m.values) for m in parsed.measurements} == {
        "latency": ("us", [4000, 2000]),
        "allocation_count": ("count", [3, 3]),
        "time_to_initial_display": ("us", [300_500]),
        "memory_rss_anon_max": ("B", [2**21]),
        "frame_duration_cpu": ("us", [4000, 5000, 6000]),
    }
    assert (one(parsed).params, parsed.conditions["device"]) == ({"threads": "2"}, "Phone A")


@pytest.mark.parametrize(
    ("format", "first", "second"),
    [
        ("jetpack", "Phone A", "Phone B"),
        ("google-benchmark", "bench-1", "bench-2"),
        ("pytest-benchmark", "bench-1", "bench-2"),
    ],
)
def test_the_files_of_two_devices_are_not_pooled(format, first, second):
    log = LOGS[format]
    parsed = parse(log + log.replace(first, second))
    assert {result.params["device"] for result in results(parsed)} == {first, second}


def test_google_benchmark_s_console_gives_repetitions_and_failures():
    rows = ["conv 3x3   2.00 ms   1.00 ms   300", "conv 3x3   4.00 ms   1.00 ms   300"]
    rows += ["conv 3x3_mean   3.00 ms   1.00 ms   2", "conv 3x3_cv   47.14 %   0.00 %   2"]
    rows += [
        "sort_BigO   36.84 N   15.48 N",
        "sort_RMS   35 %   41 %",
        "gpu   ERROR OCCURRED: 'no GPU'",
    ]
    parsed = parse("\n".join([HEADER, *rows]))
    assert (one(parsed, identifier="conv 3x3").values, one(parsed, "cpu_time").mean) == (
        [2000, 4000],
        1000,
    )
    assert (parsed.failures, parsed.skipped) == (["gpu failed: no GPU"], 0)


def test_google_benchmark_s_aggregates_stand_alone_and_for_each_run():
    rows = (
        "BM_a_mean   {} us   3.00 us   5\nBM_a_stddev   0.300 us   0.100 us   5\n"
        "BM_a_cv   10.00 %   3.33 %   5\n"
    )
    found = [
        (r.mean, r.stdev, r.cv, r.num_runs) for r in results(parse(rows.format(3) + rows.format(4)))
    ]
    assert found == [(3, 0.3, 0.1, 5), (4, 0.3, 0.1, 5)]


@pytest.mark.parametrize(
    ("columns", "counters", "items"),
    [
        (" UserCounters...", "bytes_per_second=2Mi/s items_per_second=1.5k/s a label", 1500),
        (" UserCounters...", "bytes_per_second=2M/s items_per_second=1.5k/s", 1500),
        (" bytes_per_second items_per_second", "2Mi/s 1.5k/s", 1500),
        ("", "2MB/s 1.5k items/s", 1536),
    ],
)
def test_google_benchmark_s_counters_are_scaled_as_each_version_does(columns, counters, items):
    parsed = parse(f"{HEADER}{columns}\ncopy   10 ns   10 ns   900 {counters}\n")
    assert (one(parsed, "bytes_per_second").mean, one(parsed, "items_per_second").mean) == (
        2**21,
        approx(items),
    )


def test_two_programs_benchmarks_of_one_name_are_not_pooled():
    run = "Running ./{}\nRun on (2 X 2400 MHz CPU s)\nBM_a   {} us   1 us   900\n".format
    found = [(r.params, r.mean) for r in results(parse(run("old", 2) + run("new", 1)))]
    assert found == [({"executable": "./old"}, 2), ({"executable": "./new"}, 1)]


def test_another_program_s_two_times_are_no_row():
    with pytest.raises(ParseError):
        parse("Max Iterations: 5\nconv 1.5 ms 1.2 ms 100\n")
