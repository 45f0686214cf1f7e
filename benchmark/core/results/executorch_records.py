"""Results as the v3 records of ExecuTorch's benchmark database."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmark.core.results.result import Result

FAILURE = "FAILURE_REPORT"
TRIMMED_LATENCY = "trimmean_inference_latency(ms)"
PEAK_AT_LOAD = "peak_load_mem_usage(mb)"


class Meaning(NamedTuple):
    """Our metric and stored unit for one of ExecuTorch's names, and the factor to our value."""

    metric: str
    unit: str
    factor: float


# ExecuTorch makes the "mb" of a peak by dividing Apple's kB, of 1000 bytes, by 1024.
METRICS = {
    "avg_inference_latency(ms)": Meaning("latency", "us", 1e3),
    "model_load_time(ms)": Meaning("load_time", "us", 1e3),
    "generate_time(ms)": Meaning("generate_time", "us", 1e3),
    "token_per_sec": Meaning("tokens_per_second", "1/s", 1),
    "peak_inference_mem_usage(mb)": Meaning("peak_memory", "B", 1_024_000),
    "ram_pss_usage(mb)": Meaning("memory_footprint", "B", 2**20),
}
_NAMES = {
    (meaning.metric, meaning.unit): (name, meaning.factor) for name, meaning in METRICS.items()
}

Record = dict[str, object]


class FailedJob(NamedTuple):
    """A job that ended without its results. `name` is its model's."""

    name: str
    device: str
    os: str
    error: str


def v3_records(results: Sequence[Result], failed: Sequence[FailedJob]) -> list[Record]:
    """A record for each number about a whole network and for each failed job, as plain JSON."""
    records = []
    for result in results:
        if result.scope == "net" and _values(result):
            records.append(_result_record(result))
    for job in failed:
        records.append(_failure_record(job))
    return records


def _values(result: Result) -> list[float]:
    """The samples, or else the one number that stands for them."""
    if result.values:
        return result.values
    for value in (result.mean, result.typical):
        if value is not None:
            return [value]
    return []


def _failure_record(job: FailedJob) -> Record:
    conclusion: Record = {
        "job_conclusion": "FAILURE",
        "failure_type": "DEVICE_JOB",
        "job_report": job.error,
    }
    metric = _metric(FAILURE, [0], {"method": ""})
    return _record(conclusion, job.name, "", metric, job.device, job.os)


def _result_record(result: Result) -> Record:
    facts = result.conditions | result.params
    method = str(facts.get("method", ""))
    name, factor = _name_and_factor(result, method)
    values = [value / factor for value in _values(result)]

    # The database keeps extra_info as a map of text to text.
    extra = {key: str(value) for key, value in result.params.items() if key != "backend"}
    extra["method"] = method
    if result.identifier:
        extra["identifier"] = result.identifier
    return _record(
        {"job_conclusion": "SUCCESS"},
        result.net_name,
        str(facts.get("backend", "")),
        _metric(name, values, extra),
        result.device or str(facts.get("device", "")),
        str(facts.get("os", "")),
    )


def _name_and_factor(result: Result, method: str) -> tuple[str, float]:
    """ExecuTorch's name for a result's metric, and what to divide our value by."""
    if (result.metric, result.unit) not in _NAMES:
        if result.unit:
            return f"{result.metric}({result.unit})", 1
        return result.metric, 1
    name, factor = _NAMES[result.metric, result.unit]
    if name == "peak_inference_mem_usage(mb)" and method == "load":
        return PEAK_AT_LOAD, factor
    is_trimmed = result.mean is None and result.typical == result.trimmed_mean
    if name == "avg_inference_latency(ms)" and is_trimmed:
        return TRIMMED_LATENCY, factor
    return name, factor


def _metric(name: str, values: Sequence[float], extra: dict[str, str]) -> Record:
    return {"name": name, "benchmark_values": values, "target_value": 0, "extra_info": extra}


def _record(
    conclusion: Record, model: str, backend: str, metric: Record, device: str, os: str
) -> Record:
    return {
        "benchmark": {
            "name": "ExecuTorch",
            "mode": "inference",
            "extra_info": {"app_type": _app(os)} | conclusion,
        },
        "model": {"name": model, "type": "OSS model", "backend": backend},
        "metric": metric,
        "runners": [{"name": device, "type": os}],
    }


def _app(os: str) -> str:
    if os.lower().startswith("android"):
        return "ANDROID_APP"
    if os.lower().startswith(("ios", "ipados")):
        return "IOS_APP"
    return ""
