import json

import pytest
from pytest import approx

from benchmark.parsers import parse
from tests.benchmark.parsers.reading import LOGS, one


def measured(name, label="Time, seconds", values="0.5, 1.5"):
    return (
        f"Test Case '{name}' measured [{label}] average: 1.0, "
        f"relative standard deviation: 1%, values: [{values}], x\n"
    )


def test_xctest_statistics_come_from_the_values():
    parsed = parse(LOGS["xctest"])
    assert (one(parsed).mean, one(parsed, "memory_change").values) == (approx(200), [-24_000, 8000])
    assert (one(parsed, "generate_time").mean, one(parsed, "tokens_per_second").mean) == (3e6, 41)


@pytest.mark.parametrize(
    ("name", "model", "metric", "device", "os"),
    [
        (
            "test_forward_models_tiny_net_iPhone_iPhone14,2_iOS_17.6.1",
            "tiny_net",
            "latency",
            "iPhone14,2",
            "iOS 17.6.1",
        ),
        (
            "test_load_mv3_xnnpack_q8_pte_iOS_17_2_1_iPhone15_4",
            "mv3_xnnpack_q8",
            "load_time",
            "iPhone15,4",
            "iOS 17.2.1",
        ),
        (
            "test_generate_a+b_pte_vocab_bin_iOS_18_0_iPad14_3",
            "a+b",
            "generate_time",
            "iPad14,3",
            "iOS 18.0",
        ),
        (
            "test_prediction_mv3_mlpackage_macOS_15_1_0_x86_64",
            "mv3",
            "latency",
            "x86_64",
            "macOS 15.1.0",
        ),
    ],
)
def test_a_test_s_name_gives_its_model_method_and_device(name, model, metric, device, os):
    parsed = parse(measured(f"-[Tests {name}]", "Clock Monotonic Time, s"))
    result = one(parsed, metric)
    assert (result.net_name, result.params) == (model, {"method": name.split("_")[1]})
    assert (parsed.conditions["device"], parsed.conditions["os"]) == (device, os)


def test_tests_on_different_devices_are_told_apart():
    parsed = parse(LOGS["xctest"])
    assert [one(parsed, metric).params["device"] for metric in ("latency", "generate_time")] == [
        "iPhone13,1",
        "iPhone16,2",
    ]


def test_a_failed_test_keeps_real_values_but_never_gives_a_zero():
    parsed = parse(
        measured("Suite.spread") + "Test Case 'Suite.spread' failed (1.0 seconds)\n"
        + measured("Suite.broken", values="0.000000, 0.000000") + (
"Test Case 'Suite.broken' failed (0.1 seconds)\n"
)
        + "Test Case 'Suite.later' skipped (0.0 seconds)\n"
    )  # fmt: skip
    assert [(m.identifier, m.values) for m in parsed.measurements] == [
        ("Suite.spread", [500_000, 1_500_000])
    ]
    assert (parsed.failures, parsed.notes) == (
        ["Suite.spread failed.", "Suite.broken failed."],
        ["Suite.later was skipped."],
    )


def test_kilocycles_are_counted_in_cycles():
    assert one(parse(measured("S.t", "CPU Cycles, kC")), "cpu_cycles").values == [500, 1500]


def test_the_app_s_mean_and_trimmed_mean_are_one_result():
    parsed = parse(LOGS["executorch"])
    assert (one(parsed).mean, one(parsed).trimmed_mean, one(parsed, "load_time").mean) == (
        5500,
        5250,
        7000,
    )
    assert len(parsed.measurements) == 2
    assert (
        parsed.conditions.items()
        >= {"device": "Pixel 8", "os": "Android 15", "backend": "xnnpack"}.items()
    )


@pytest.mark.parametrize(
    "shape",
    [
        {
            "benchmarkModel": {"name": "tiny"},
            "actual": 2,
            "device": "google",
            "arch": "Pixel 8",
            "os": "Android 15",
        },
        {
            "name": "tiny",
            "dtype": "unknown",
            "actual": 2,
            "device": "Pixel 8",
            "arch": "Android 15",
            "job_id": 1,
        },
    ],
)
def test_the_first_draft_and_v2_are_read(shape):
    parsed = parse(json.dumps([shape | {"metric": "avg_inference_latency(ms)"}]))
    assert (one(parsed).net_name, one(parsed).mean) == ("tiny", 2000)
    assert (parsed.conditions["device"], parsed.conditions["os"]) == ("Pixel 8", "Android 15")


def test_a_model_that_did_not_load_is_a_failure_and_not_a_zero():
    records = [("load_status", 32), ("avg_inference_latency(ms)", 0)]
    parsed = parse(
        json.dumps(
            [{"benchmarkModel": {"name": "m"}, "metric": m, "actualValue": v} for m, v in records]
        )
    )
    assert (parsed.measurements, parsed.failures) == ([], ["m did not load: status 32."])


def test_the_llm_runner_s_stamps_give_times_and_rates():
    parsed = parse(LOGS["executorch-llm"])
    assert {m.metric: m.values for m in parsed.measurements} == {
        "generate_time": [2_100_000],
        "time_to_first_token": [120_000],
        "tokens_per_second": [20],
        "prefill_tokens_per_second": [100],
        "prompt_tokens": [10],
        "generated_tokens": [40],
    }


def test_the_llm_runner_s_text_is_read_where_logcat_has_no_stamps():
    parsed = parse(LOGS["executorch-llm"].split("}\n")[1])
    assert {m.metric: m.values for m in parsed.measurements} == {
        "generate_time": [2_100_000],
        "prefill_tokens_per_second": [100],
        "tokens_per_second": [20],
    }


def test_generated_code_before_the_runners_line_changes_nothing():
    log = LOGS["executorch-llm"]
    assert parse(
        log.replace("PyTorchObserver", "int main() { return 0; }PyTorchObserver")
    ) == parse(log)


def test_a_measured_line_is_read_from_the_tests_name_on():
    line = (
        "'-[Tests testLoad]' measured [Time, seconds] average: 0.5, relative standard deviation: "
        "0%, values: [0.5]"
    )
    assert one(parse(line), identifier="Tests testLoad").values == [500_000]
