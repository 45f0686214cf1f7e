import json

from pytest import approx

from benchmark.core.results.executorch_records import FailedJob, v3_records
from benchmark.core.results.result import Result
from benchmark.parsers import parse
from tests.benchmark.parsers.reading import LOGS

PHONE = {
    "net_name": "tiny",
    "device": "Pixel-8",
    "conditions": {"os": "Android 15", "backend": "xnnpack"},
}


def test_a_result_takes_executorch_s_name_and_unit():
    assert v3_records([Result(metric="latency", unit="us", mean=2500, **PHONE)], []) == [
        {
            "benchmark": {
                "name": "ExecuTorch",
                "mode": "inference",
                "extra_info": {"app_type": "ANDROID_APP", "job_conclusion": "SUCCESS"},
            },
            "model": {"name": "tiny", "type": "OSS model", "backend": "xnnpack"},
            "metric": {
                "name": "avg_inference_latency(ms)",
                "benchmark_values": [2.5],
                "target_value": 0,
                "extra_info": {"method": ""},
            },
            "runners": [{"name": "Pixel-8", "type": "Android 15"}],
        }
    ]


def test_operators_and_text_are_left_out():
    results = [
        Result(metric="latency", scope="operator", type="stem", mean=1),
        Result(metric="label", info_string="cat"),
    ]
    assert v3_records(results, []) == []


def test_records_read_back_as_the_results_they_were():
    results = [Result.of(m) for m in parse(LOGS["xctest"]).measurements]
    results.append(
        Result(metric="peak_memory", unit="B", params={"method": "load"}, values=[1e6, 3e6])
    )
    results.append(Result(metric="energy", unit="J", values=[0.5, 0.25]))
    read = parse(json.dumps(v3_records(results, []))).measurements
    assert [(m.key, m.unit, m.values) for m in read] == [
        (r.key, r.unit, approx(r.values)) for r in results
    ]


def test_a_failed_job_reads_back_as_a_failure_and_not_a_zero():
    records = v3_records([], [FailedJob("tiny", "iPhone15,4", "iOS 17.2", "The app crashed.")])
    assert (records[0]["metric"]["name"], records[0]["benchmark"]["extra_info"]["app_type"]) == (
        "FAILURE_REPORT",
        "IOS_APP",
    )
    parsed = parse(json.dumps(records))
    assert (parsed.measurements, parsed.failures) == (
        [],
        ["tiny failed on iPhone15,4. The app crashed."],
    )
