import json

import pytest

from benchmark.core import limits
from benchmark.core.results.measurement import pool
from benchmark.parsers import ParseError, parse
from tests.benchmark.parsers.reading import LOGS, one, results


def line(**fields):
    return (
        "PyTorchObserver {"
        + ", ".join(f'"{key}": {value}' for key, value in fields.items())
        + "}\n"
    )


def sample(value, unit="us"):
    return line(metric='"latency"', unit=f'"{unit}"', value=value)


def test_samples_of_either_marker_form_one_series():
    parsed = parse(LOGS["observer"])
    assert (one(parsed).values, one(parsed).unit) == ([4000, 2000, 3000, 7000], "us")
    assert one(parsed, "load_time").values == [250_000]


def test_operators_add_up_by_type():
    parsed = parse(LOGS["observer"])
    assert (one(parsed, type="stem").scope, one(parsed, type="ID_1_Conv_head").op_type) == (
        "operator",
        "Conv",
    )
    total = one(parsed, type="Conv", scope="op_type")
    assert (total.values, total.calls) == ([11, 33], 3)


def test_text_summaries_and_conditions_are_kept():
    parsed = parse(LOGS["observer"])
    power = one(parsed, "power")
    assert (power.p50, power.MAD, power.num_runs, power.mean, power.unit) == (
        1.5,
        0.02,
        9,
        None,
        "W",
    )
    assert (one(parsed, "label").info_string, one(parsed, "Shapes").info_string) == (
        "cat",
        '{"rows": 2}',
    )
    assert parsed.conditions == {"provider": "CPU"}


def test_a_scope_may_be_given():
    parsed = parse(line(type='"Conv"', scope='"op_type"', metric='"latency"', value=3))
    assert one(parsed, type="Conv").scope == "op_type"


def test_the_old_nested_forms_are_read():
    parsed = parse(
        'Caffe2Observer {"NET": {"latency": {"value": "5", "unit": "ms"}}, "conv": '
        '{"flops": -1, "n": 2}}'
    )
    assert [(m.type, m.metric, m.values) for m in parsed.measurements] == [
        ("NET", "latency", [5000]),
        ("conv", "n", [2]),
    ]


def test_two_records_in_one_line_both_count():
    assert one(parse(sample(1).strip() + sample(2))).values == [1, 2]


@pytest.mark.parametrize(
    "broken",
    [
        'PyTorchObserver {"metric": "lat',
        sample('"fast"'),
        sample("true"),
        sample("null"),
        line(metric=1, value=1),
    ],
)
def test_a_broken_line_is_counted_and_the_rest_kept(broken):
    parsed = parse(f"{sample(1)}{broken}\n{sample(2)}")
    assert (one(parsed).values, parsed.skipped) == ([1, 2], 1)


@pytest.mark.parametrize("value", ["NaN", "nan", '"nan"', "-inf", "Infinity", "1e999"])
def test_a_value_that_is_not_finite_is_refused_with_its_line(value):
    with pytest.raises(
        ParseError, match=r"Line 3: NET latency has the value .* not a finite number"
    ):
        parse(f"{sample(1)}\n{sample(value)}")


def test_a_unit_that_changes_is_refused_with_its_line():
    with pytest.raises(
        ParseError, match=r'Line 2: The unit of NET latency changes from "ms" to "us"'
    ):
        parse(sample(1, "ms") + sample(1000, "us"))


def test_line_numbers_hold_far_into_a_log():
    with pytest.raises(ParseError, match="Line 30001: "):
        parse(("x" * 99 + "\r\n") * 30_000 + sample("NaN"))


def test_too_many_samples_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "SAMPLES_PER_RESULT", 3)
    with pytest.raises(ParseError, match="Line 4: NET latency has more than 3 samples"):
        parse(sample(1) * 10)


@pytest.mark.parametrize("format", [None, "tflite"])
def test_observer_lines_are_read_beside_a_tool_s_output(format):
    parsed = parse(LOGS["tflite"] + line(metric='"accuracy"', value=0.75), format)
    assert (parsed.format, one(parsed).mean, one(parsed, "accuracy").mean) == (
        "tflite",
        1.25e6,
        0.75,
    )


def test_samples_replace_the_tool_s_summary_of_the_same_metric():
    parsed = parse(sample(12_000) + sample(13_000) + LOGS["speed-benchmark"])
    assert [result.values for result in results(parsed)] == [[12_000, 13_000]]
    assert one(parsed, "throughput").mean == 80


def test_milliseconds_that_old_pytorch_labelled_us_give_way_to_its_mean():
    parsed = parse(sample(12) + sample(13) + LOGS["speed-benchmark"])
    assert (one(parsed).mean, one(parsed).values) == (12_500, None)
    assert "labelled us" in parsed.notes[0]


@pytest.mark.parametrize(
    ("summary", "sample"),
    [
        ({"mean": 9, "p50": 5}, 5),
        ({"mean": 9, "trimmed_mean": 6}, 6),
        ({"mean": 9}, 9),
        ({"p100": 12}, 12),
    ],
)
def test_summaries_count_alike_within_a_log_and_across_launches(summary, sample):
    log = f"PyTorchObserver {json.dumps({'metric': 'latency', 'unit': 'us', 'summary': summary})}\n"
    (launches,) = pool(parse(log).measurements * 2)
    assert one(parse(log * 2)).values == launches.values == [sample, sample]


def test_a_negative_time_is_refused_with_its_line_unless_it_is_a_difference():
    with pytest.raises(
        ParseError, match=r"Line 2: NET latency cannot be negative \(it has -5 us\)"
    ):
        parse(sample(1) + sample(-5))
    (change,) = parse(line(metric='"latency_change"', unit='"us"', value=-5)).measurements
    assert change.values == [-5]
