"""What holds for every format: recognition, prefixes, repeated runs, warm-ups and bad input."""

import contextlib
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.core.results.measurement import pool
from benchmark.core.results.result import Result
from benchmark.parsers import FORMATS, ParseError, UnknownFormat, findings, parse
from benchmark.parsers.log import Log
from benchmark.parsers.parsing import parse_log
from tests.benchmark.parsers.reading import LOGS, one, results

STAMP = "2026-03-09T08:15:10.104233Z"
PREFIXES = [
    "I0228 23:01:59.380000 24487 file.cpp:320] ",
    "[I net_simple.cc:91] ",
    "05-30 15:16:44.857  3380  3380 I tflite  : ",
    "05-30 15:16:44.857 I/tflite  ( 3380): ",
    "2020-01-02 15:16:44.857 3380-3380/org.example I/native: ",
    "2024-01-02 15:16:44.857  3380-3380  tflite   org.example   I  ",
    "2021-01-02 15:16:44.857123+0100 Benchmark[311:7042] ",
    "2017-11-27 08:56:35.518009: I tensorflow/tools/main.cc:324] ",
    "2024-09-17T01:02:03.1234567Z INFO: [./tools/model.h:81] ",
    "bench\tRun the model\t2024-09-17T01:02:03.1234567Z ",
    "[2024-09-17T01:02:03.123Z] ",
    "INFO 12:00:01 harness.py:  85: ",
    "\x1b[1;32mINFO:\x1b[0m ",
    "> ",
    ">> ",
    "I tflite  : ",
    "2026-03-09T08:15:10.104233Z 01O ",
    "2026-03-09T08:15:10.104233Z 0aE \x1b[0K\x1b[32;1m",
    "\x1b_bk;t=1773044110000\x07",
    "_bk;t=1773044110000",
    "2026-03-09T08:15:10.1042330Z ##[debug]",
    "Mon, 09 Mar 2026 08:15:10 GMT ",
    "08:15:10  [Test on arm64] ",
    "\x1b[8mha:////4Abc+/==\x1b[0m[2026-03-09T08:15:10.104Z] ",
    "[08:15:10]W:\t [Step 1/2] ",
    'Step #2 - "bench": ',
    "\x1b[36mbench-1  |\x1b[0m 2026-03-09T08:15:10.104233000Z ",
    "#12 3.456 ",
    "[pod/bench-7d9f/main] 2026-03-09T08:15:10.104233000+01:00 ",
    "2026-03-09T08:15:10.104233000Z stderr F ",
    "Mar  9 08:15:10 board run.sh[412]: ",
    "Mar 09 08:15:10 ",
    "7: ",
    "0.00.038.838 I ",
    "^[[0;32m^[[0m",
    "[0;32m[0m",
    "\x1b]0;title\x07\x1b(B\x1b[38:5:2m",
]
SAVED_AS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "adb's CR CR LF": lambda text: text.replace("\n", "\r\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "spaces for tabs": lambda text: text.replace("\t", "    "),
    "no-break spaces": lambda text: text.replace("  ", " \xa0"),
    "indented": lambda text: re.sub(r"(?m)^", "    ", text),
    "double-spaced": lambda text: text.replace("\n", " \n\n"),
    "docker's JSON": lambda text: "".join(
        docker_record(line) for line in text.splitlines(keepends=True)
    ),
    "GitLab's parts": lambda text: "".join(map(gitlab_parts, text.splitlines())),
    "Kubernetes's parts": lambda text: "".join(map(kubernetes_parts, text.splitlines())),
    "amid other output": lambda text: f"$ ./run --fast\n[ 50%] Built {{x}}\n{text}\nDone in 3 s.",
}
ODD = [
    "",
    "nan",
    "-1",
    "0",
    "1e999",
    "1e99",
    "9" * 5000,
    "null",
    "[]",
    "{}",
    '"x"',
    "true",
    "\\ud800",
    "\0",
    "|",
    "\n",
    "²",
]


def docker_record(line):
    return (
        json.dumps({"log": line, "stream": "stdout", "time": STAMP}, separators=(",", ":")) + "\n"
    )


def gitlab_parts(line):
    return f"{STAMP} 01O {line[:-3]}\n{STAMP} 01E \n{STAMP} 01O+{line[-3:]}\n"


def kubernetes_parts(line):
    return f"{STAMP} stdout P {line[:-3]}\n{STAMP} stdout F {line[-3:]}\n"


@pytest.mark.parametrize("format", FORMATS)
def test_a_format_is_recognised_and_gives_one_result_for_each_thing(format):
    parsed = parse(LOGS[format])
    assert (parsed.format, parsed.skipped, parsed) == (format, 0, parse(LOGS[format], format))
    assert len({m.key for m in parsed.measurements}) == len(parsed.measurements) > 0
    assert all(m == m.normalized() for m in parsed.measurements)


@pytest.mark.parametrize("format", FORMATS)
def test_prefixes_and_ways_of_saving_change_nothing(format):
    log, clean = LOGS[format], parse(LOGS[format])
    for prefix in PREFIXES:
        assert parse("".join(prefix + line for line in log.splitlines(keepends=True))) == clean, (
            prefix
        )
    for name, save in SAVED_AS.items():
        assert parse(save(log)) == clean, name


@pytest.mark.parametrize("text", ["", "all done\n", '{"a": 1}'])
def test_an_unrecognised_log_lists_the_formats(text):
    with pytest.raises(UnknownFormat, match=", ".join(FORMATS)):
        parse(text)


def test_a_misspelt_format_gets_a_suggestion():
    with pytest.raises(ParseError, match='Did you mean "tflite"') as raised:
        parse(LOGS["tflite"], "tflight")
    assert not isinstance(raised.value, UnknownFormat)


def test_a_named_format_keeps_other_tools_out():
    with pytest.raises(UnknownFormat, match="no ncnn results"):
        parse(LOGS["tflite"], "ncnn")


def test_a_log_of_only_broken_lines_says_so():
    with pytest.raises(ParseError, match=r"looks like observer output.*\(2 skipped\)"):
        parse("PyTorchObserver {'metric': 'latency'}\n" * 2)


def test_a_tool_run_under_another_gives_the_results_of_both():
    parsed = parse(LOGS["onnxruntime"] + LOGS["perf-stat"])
    assert (parsed.format, one(parsed).mean, one(parsed, "cpu_cycles").mean) == (
        "onnxruntime",
        4000,
        3e9,
    )


def test_a_few_runs_of_one_test_are_numbered():
    log = LOGS["onnxruntime"]
    parsed = parse(log + log.replace("total: 4 ms", "total: 5 ms"))
    assert [(result.params, result.mean) for result in results(parsed)] == [
        ({"run": 1}, 4000),
        ({"run": 2}, 5000),
    ]


def test_a_run_that_gave_a_summary_counts_as_the_same_sample_within_a_log_and_across_launches():
    log = LOGS["onnxruntime"]
    (launches,) = pool([m for m in parse(log).measurements if m.metric == "latency"] * 30)
    assert one(parse(log * 30)).values == launches.values == [3500] * 30


def test_the_tools_of_two_runtimes_in_one_log_keep_their_own_results_and_conditions():
    parsed = parse(LOGS["onnxruntime"] + LOGS["trtexec"])
    found = {
        result.params["framework"]: (result.mean, result.params.get("gpu"))
        for result in results(parsed)
    }
    assert (found, parsed.conditions) == (
        {"onnxruntime": (4000, None), "tensorrt": (3500, "Orin")},
        {},
    )


def test_a_setting_that_one_test_lacks_is_not_a_condition_of_all():
    delegated = LOGS["tflite"].replace(
        "STARTING!", "STARTING!\nCreated TensorFlow Lite delegate for GPU."
    )
    plain = "STARTING!\nGraph: [other.tflite]\ncount=2 first=1 curr=1 min=1 max=3 avg=2 std=1\n"
    parsed = parse(delegated + plain)
    assert "delegate" not in parsed.conditions | one(parsed, net_name="other").params


@pytest.mark.parametrize("label", ["{}-1  | ", "[pod/{}/main] "])
def test_the_mixed_lines_of_two_containers_are_read_apart(label):
    first = LOGS["tflite"]
    second = first.replace("tiny", "other").replace("1.25e+06", "2.5e+06")
    lines = zip(first.splitlines(), second.splitlines(), strict=True)
    log = "".join(f"{label.format('a')}{a}\n{label.format('b')}{b}\n" for a, b in lines)
    assert parse(log) == parse(first + second)


def test_a_container_s_name_without_a_number_is_told_from_a_cell():
    for format in ("ncnn", "llama-bench"):
        assert parse(
            "".join(f"bench  | {line}\n" for line in LOGS[format].splitlines()[1:])
        ).measurements
    assert (
        one(parse("model  | test | t/s\ntiny  | tg8 | 5.00 ± 0.10"), "tokens_per_second").net_name
        == "tiny"
    )


def test_a_line_is_rejoined_across_the_pieces_of_a_long_log():
    head, tail = (
        f"{STAMP} 01O \n{STAMP} 01O tiny  min = 1.00  max = 30.00  avg = 2\n",
        f"{STAMP} 01O+0.00\n",
    )
    assert one(parse_log(Log([head, tail]))).mean == 20_000


def test_a_log_of_too_many_results_is_refused(monkeypatch):
    monkeypatch.setattr(findings, "RESULTS_PER_LOG", 3)
    with pytest.raises(ParseError, match="more than 3 different results"):
        parse(LOGS["observer"])


def test_a_warmup_drops_the_first_samples_and_spares_a_single_value():
    parsed = parse(LOGS["observer"], warmup=1)
    assert (one(parsed).values, one(parsed, type="Conv").values) == ([2000, 3000, 7000], [33])
    assert one(parsed, "load_time").values == [250_000]
    with pytest.raises(ParseError, match="A warm-up of 4 leaves none"):
        parse(LOGS["observer"], warmup=4)


def test_a_warmup_of_summaries_says_that_it_cannot():
    parsed = parse(LOGS["ncnn"], warmup=2)
    assert (parsed.measurements, parsed.notes[0][:22]) == (
        parse(LOGS["ncnn"]).measurements,
        "No warm-up was dropped",
    )


def read_or_refuse(text, format=None, warmup=0):
    with contextlib.suppress(ParseError):
        parsed = parse(text, format, warmup)
        for measurement in parsed.measurements:
            Result.of(measurement, conditions=parsed.conditions).model_dump_json()
        "".join(parsed.notes + parsed.failures).encode()


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=40)
@given(data=st.data())
def test_a_damaged_log_raises_only_the_parsers_own_error(format, data):
    words = re.findall(r"[\w.]+|\W", LOGS[format])
    places = st.integers(0, len(words) - 1)
    for place, word in data.draw(
        st.lists(st.tuples(places, st.sampled_from(ODD) | st.text(max_size=4)), max_size=6)
    ):
        words[place] = word
    read_or_refuse(
        "".join(words[: len(words) - data.draw(st.just(0) | places)]),
        format,
        data.draw(st.integers(0, 1)),
    )


@given(
    st.lists(
        st.sampled_from([line for log in LOGS.values() for line in log.splitlines()]) | st.text(),
        max_size=30,
    )
)
def test_any_mix_of_lines_raises_only_the_parsers_own_error(lines):
    read_or_refuse("\n".join(lines))


@given(st.lists(st.floats(1e-3, 1e6), min_size=1, max_size=50))
def test_the_statistics_of_a_log_agree_with_numpy(values):
    lines = [json.dumps({"metric": "latency", "unit": "ms", "value": value}) for value in values]
    result = one(parse("".join(f"PyTorchObserver {line}\n" for line in lines)))
    us, cut = np.sort(values) * 1000, len(values) // 4
    expected = {
        f"p{percent}": np.percentile(us, percent) for percent in (0, 10, 50, 90, 95, 99, 100)
    }
    expected |= {"mean": us.mean(), "stdev": us.std(), "MAD": np.median(abs(us - np.median(us)))}
    if len(values) == 1:
        assert (result.stdev, result.MAD) == (None, None)
        del expected["stdev"], expected["MAD"]
    expected["trimmed_mean"] = us[cut : len(us) - cut].mean()
    assert {name: getattr(result, name) for name in expected} == pytest.approx(
        expected, rel=1e-9, abs=1e-5
    )
