"""The tools that time language models: llama.cpp's, and those whose tables look like theirs."""

import json

import pytest
from pytest import approx

from benchmark.core.results.tokens import Lengths
from benchmark.parsers import ParseError, parse
from tests.benchmark.parsers.reading import LOGS, one, results

DECODING, PREFILL = "tokens_per_second", "prefill_tokens_per_second"
COMBINED = "combined_tokens_per_second"
HEADER = "| model | size | params | backend | test | t/s |\n| --- | --- | --- | --- | --- | --- |\n"
ROW = "| tiny | 1 GiB | 1 B | GPU | {} | {} ± 0.10 |\n"


def table(rate, build="0123abc"):
    return HEADER + ROW.format("tg128", rate) + f"\nbuild: {build} (1)\n"


def settings(result):
    """Its params, but for the lengths that its test's name gives."""
    named = Lengths.of(result.identifier).params
    assert named.items() <= result.params.items()
    return {name: value for name, value in result.params.items() if name not in named}


def rates(parsed, metric=DECODING):
    return [(settings(result), result.mean) for result in results(parsed, metric)]


def test_llama_bench_s_rows_are_told_apart_by_the_columns_that_differ():
    parsed = parse(LOGS["llama-bench"])
    found = results(parsed, PREFILL) + results(parsed, DECODING)
    assert [(r.identifier, settings(r), r.mean, r.stdev) for r in found] == [
        ("pp512", {"threads": "2"}, 100, 2),
        ("pp512", {"threads": "4"}, 180, 3),
        ("tg128 @ d256", {"threads": "4"}, 20, 0.5),
    ]
    assert (parsed.conditions["backend"], parsed.conditions["build_commit"]) == ("CPU", "0123abc")


def test_llama_bench_s_rows_are_read_without_their_header():
    assert (
        one(parse(LOGS["llama-bench"].splitlines()[3]), PREFILL, net_name="tiny 1B Q4_0").mean
        == 100
    )


def test_llama_bench_s_json_lines_and_csv_are_read():
    test = {
        "model_type": "tiny",
        "n_prompt": 0,
        "n_gen": 100,
        "n_depth": 8,
        "avg_ts": 75,
        "stddev_ts": 35,
    }
    sampled = one(
        parse("loading\n" + json.dumps(test | {"samples_ns": [1e9, 2e9]})), "tokens_per_second"
    )
    assert (sampled.identifier, sampled.values) == ("tg100 @ d8", [100, 50])
    table = ",".join(test) + "\n" + ",".join(f'"{value}"' for value in test.values())
    assert one(parse(table), "tokens_per_second", identifier="tg100 @ d8").stdev == 35


@pytest.mark.parametrize("quote", ['"', ""])
def test_llama_bench_s_csv_is_read_as_a_spreadsheet_saves_it(quote):
    rows = ["model_type n_prompt n_gen avg_ts avg_ttft_ms", "tiny 512 0 80 0", "tiny 0 128 20 5"]
    parsed = parse(
        "\n".join(",".join(quote + cell + quote for cell in row.split()) for row in rows)
    )
    assert (rates(parsed, PREFILL), rates(parsed)) == ([({}, 80)], [({}, 20)])


def test_llama_bench_lists_a_model_that_did_not_load_and_counts_a_row_it_cannot_read():
    log = (
        LOGS["llama-bench"].replace("tg128 @ d256", "other")
        + "main: error: failed to load model 'b.gguf'"
    )
    assert (parse(log).skipped, parse(log).failures) == (
        1,
        ["The tool failed to load model 'b.gguf'."],
    )


@pytest.mark.parametrize(
    ("test", "metrics", "params"),
    [
        ("pp512", {PREFILL: 64, "time_to_first_token": 8e6}, {"prompt_tokens": 512}),
        ("tg8", {DECODING: 64}, {"generated_tokens": 8}),
        ("tg8 @ d256", {DECODING: 64}, {"generated_tokens": 8, "context_depth": 256}),
        ("tg8@pp256", {DECODING: 64}, {"generated_tokens": 8, "context_depth": 256}),
        ("pp4+tg8", {COMBINED: 64}, {"prompt_tokens": 4, "generated_tokens": 8}),
    ],
)
def test_llama_bench_s_rate_is_named_by_its_test(test, metrics, params):
    found = parse(HEADER + ROW.format(test, 64)).measurements
    assert {result.metric: result.summary.mean for result in found} == metrics
    assert all(result.params == params for result in found)


def test_each_repetition_of_a_prompt_is_a_time_to_the_first_token():
    test = {"n_prompt": 100, "n_gen": 0, "avg_ts": 75, "samples_ns": [1e9, 2e9]}
    assert {result.metric: result.values for result in parse(json.dumps(test)).measurements} == {
        PREFILL: [100, 50],
        "latency": [1e6, 2e6],
        "time_to_first_token": [1e6, 2e6],
    }


@pytest.mark.parametrize(
    ("log", "time"), [("llama-perf", 500_000), ("llama-sweep-bench", 2e6), ("mnn-llm", 128_000)]
)
def test_a_prompt_s_time_is_the_time_to_the_first_token(log, time):
    assert results(parse(LOGS[log]), "time_to_first_token")[0].mean == approx(time)


@pytest.mark.parametrize(
    ("stated", "name", "rate"),
    [
        ({"test": "tg100@pp400", "avg_ts": 50}, "tg100@pp400", 50),
        ({"avg_ts": 50}, "tg100@pp400", 50),
        ({"test": "pp400+tg100", "avg_ts": 250}, "pp400+tg100", 250),
        ({"avg_ts": 250}, "pp400+tg100", 250),
    ],
)
def test_a_prompt_counts_only_where_it_was_timed(stated, name, rate):
    test = {"n_prompt": 400, "n_gen": 100, "avg_ns": 2e9, "samples_ns": [2e9]} | stated
    metric = COMBINED if "+" in name else DECODING
    assert one(parse(json.dumps(test)), metric, identifier=name).values == [rate]


def test_each_table_has_its_own_build():
    unsigned = HEADER + ROW.format("tg64", 10)
    assert rates(parse(unsigned + table(20) + table(30, "4567def"))) == [
        ({}, 10),
        ({"build_commit": "0123abc"}, 20),
        ({"build_commit": "4567def"}, 30),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "ggml_vulkan: 0 = {} | uma: 0 | fp16: 1",
        "Vulkan0: {} | uma: 0",
        "  Device 0: {}, compute capability 8.6, VMM: yes",
        "  Device 0: {}, gfx1100 (0x1100), VMM: no",
        "ggml_metal_device_init: GPU name:   {}",
        "ggml_opencl: selecting device: '{}'",
        "| 0| [level_zero:gpu:0]|      {}|    1.3|    512|",
    ],
)
def test_each_table_has_its_own_gpu(line):
    within = table(30).replace("| tiny", line.format("Card B") + "\n| tiny")
    parsed = parse(line.format("Card A") + "\n" + table(20) + within + table(5))
    assert (rates(parsed), parsed.skipped) == (
        [({"gpu": "Card A"}, 20), ({"gpu": "Card B"}, 30), ({}, 5)],
        0,
    )


def test_a_gpu_that_could_not_be_used_is_none():
    assert (
        parse("ggml_cuda_init: failed to initialize CUDA: no device\n" + table(5)).conditions["gpu"]
        == "none"
    )


@pytest.mark.parametrize("pattern", ["ffn_(up|down)=CPU", r"ffn_(up\|down)=CPU"])
def test_a_cell_may_hold_a_bar(pattern):
    parsed = parse(table(20).replace("backend", "ot").replace("GPU", pattern))
    assert (rates(parsed), parsed.conditions["ot"]) == ([({}, 20)], "ffn_(up|down)=CPU")


def test_a_rate_that_follows_a_fault_of_the_gpu_is_no_result():
    fault = "ggml_metal_graph_compute: command buffer 0 failed with status 5\n"
    parsed = parse(
        HEADER + ROW.format("tg1", 20) + fault + ROW.format("tg2", 900) + ROW.format("tg3", 21)
    )
    assert (rates(parsed), len(parsed.failures)) == ([({}, 20), ({}, 21)], 1)
    record = json.dumps({"n_prompt": 0, "n_gen": 8, "avg_ts": 900})
    for log in (record, LOGS["llama-perf"].split("\n", 3)[3]):
        parsed = parse(fault + log)
        assert (rates(parsed), rates(parsed, PREFILL), len(parsed.failures)) == ([], [], 1)


@pytest.mark.parametrize(
    "log",
    [
        (
            "| model | backend | test | t/s | ms/t | concurrency |\n"
            "| a | CUDA | tg 128 | 50.0±0.1 | 20.0±0.1 | 1 |"
        ),
        "| Model | Test | t/s master | t/s new | Speedup |\n| a | tg128 | 50.0 | 55.0 | 1.10 |",
    ],
)
def test_an_unknown_tool_s_table_is_not_taken_for_llama_bench_s(log):
    with pytest.raises(ParseError, match="is not llama-bench's"):
        parse(log, "llama-bench")
    assert rates(parse(table(20) + log)) == [({}, 20)]


def test_what_a_fork_measures_beside_the_rate_is_no_setting():
    log = table(20).replace("t/s |", "t/s | ttft |").replace("0.10 |", "0.10 | 31.5 |")
    assert "ttft" not in parse(log).conditions


def test_llama_benchy_s_columns_are_results():
    parsed = parse(LOGS["llama-benchy"])
    assert (rates(parsed, PREFILL), rates(parsed)) == ([({}, 2048)], [({}, 50)])
    assert one(parsed, "time_to_first_token").mean == 300_000
    assert "framework" not in parsed.conditions


def test_llama_benchy_s_rate_is_that_of_one_client():
    parsed = parse(
        "| model | test | t/s (total) | t/s (req) | ttfr (ms) |\n"
        "| a | tg32 (c4) | 160 ± 1 | 41 ± 1 | |"
    )
    assert (rates(parsed), rates(parsed, "total_tokens_per_second")) == ([({}, 41)], [({}, 160)])


def test_mnn_s_cell_holds_prefill_and_decoding():
    parsed = parse(LOGS["mnn-llm"])
    assert rates(parsed, PREFILL) == [({"backend": "CPU"}, 500), ({"backend": "OPENCL"}, 800)]
    assert rates(parsed) == [({"backend": "CPU"}, 60), ({"backend": "OPENCL"}, 45)]
    params = {"backend": "CPU", "prompt_tokens": 64, "generated_tokens": 32}
    assert one(parsed, "load_time", identifier="pp64+tg32", params=params).mean == 1.5e6


def test_mnn_s_lone_rate_is_named_by_its_test():
    rows = [f"| tiny | 1.00 GiB | {test} | 10.00 ± 0.10 |\n" for test in ("pp8", "tg8", "pp8+tg8")]
    parsed = parse("| model | modelSize | test | t/s |\n" + "".join(rows))
    assert [m.metric for m in parsed.measurements] == [
        PREFILL,
        "time_to_first_token",
        DECODING,
        COMBINED,
    ]
    assert parsed.format == "mnn-llm"


def test_mnn_s_demo_gives_its_two_rates():
    parsed = parse(
        "  total speed = 99.00 tok/s\nprefill speed = 120.50 tok/s\n decode speed = 20.25 tok/s\n"
    )
    assert [(m.metric, m.values) for m in parsed.measurements] == [
        (PREFILL, [120.5]),
        (DECODING, [20.25]),
    ]


def test_a_sweep_s_depths_are_parameters():
    parsed = parse(LOGS["llama-sweep-bench"])
    assert rates(parsed) == [({"context_depth": 0}, 32), ({"context_depth": 512}, 16)]
    assert (rates(parsed, PREFILL)[1][1], parsed.conditions["n_threads"]) == (128, 8)


def test_a_batch_s_cache_is_no_depth():
    line = {
        "n_kv_max": 512,
        "pp": 16,
        "tg": 8,
        "pl": 2,
        "n_kv": 48,
        "speed_pp": 300.0,
        "speed_tg": 40.0,
    }
    assert rates(parse(json.dumps(line))) == [({"batch_size": 2}, 40)]


@pytest.mark.parametrize(
    "name", ["llama_perf_context_print", "llama_print_timings", "common_perf_print"]
)
@pytest.mark.parametrize("point", ".,")
def test_llama_perf_s_rates_come_from_its_times(name, point):
    log = LOGS["llama-perf"].replace("llama_perf_context_print", name)
    parsed = parse(
        log.replace(".00", f"{point}00").replace(".67", f"{point}67").replace(".50", f"{point}50")
    )
    assert (one(parsed, PREFILL).values, one(parsed, DECODING).values) == ([80], [approx(50 / 3)])
    assert (one(parsed, "load_time", net_name="tiny").mean, parsed.conditions["n_threads"]) == (
        900_000,
        4,
    )


def test_generations_are_pooled_only_within_one_build_and_model():
    log = LOGS["llama-perf"]
    parsed = parse(log * 2 + log.replace("0123abcd", "4567cdef") + log.replace("tiny", "large"))
    found = [(r.net_name, r.params["build_commit"], r.num_runs) for r in results(parsed, DECODING)]
    assert found == [("tiny", "0123abcd", 2), ("tiny", "4567cdef", 1), ("large", "0123abcd", 1)]


@pytest.mark.parametrize(
    ("line", "values"),
    [
        (
            (
                "eval time =       0.00 ms /     1 runs   (    0.00 ms per token, "
                "     inf tokens per second)"
            ),
            None,
        ),
        (
            (
                "eval time =    1000.00 ms /    11 tokens (  100.00 ms per token, "
                "   10.00 tokens per second)"
            ),
            [10],
        ),
        (
            (
                "llama_print_timings: "
                "       eval time =  1000.00 ms /    20 runs   (   50.00 ms per run)"
            ),
            [20],
        ),
    ],
)
def test_a_server_s_and_old_versions_lines_are_read(line, values):
    parsed = parse("prompt eval time =     100.00 ms /     5 tokens\n" + line)
    assert [r.values for r in results(parsed, DECODING)] == ([values] if values else [])


def test_llama_cli_s_brief_line_is_read():
    parsed = parse("[ Prompt: 120.5 t/s | Generation: 20.3 t/s ]")
    assert (one(parsed, PREFILL).values, one(parsed, DECODING).values) == ([120.5], [20.3])


def test_a_draft_model_s_rate_is_not_pooled_with_the_target_s():
    line = "eval time = 1000.00 ms / {} runs\n"
    parsed = parse("draft:\n" + line.format(90) + "target:\n" + line.format(10))
    assert [(r.identifier, r.mean) for r in results(parsed, DECODING)] == [
        ("draft", 90),
        ("target", 10),
    ]
