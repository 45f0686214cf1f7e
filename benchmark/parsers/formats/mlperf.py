"""The summary that MLPerf's LoadGen writes to `mlperf_log_summary.txt`."""

import re

from benchmark.parsers.findings import Case, Findings, Format, Statistics, pairs
from benchmark.parsers.log import NUMBER, Log

_TITLE = "MLPerf Results Summary"
_TIME = re.compile(
    r"(?:(min|max|mean)|(\d\d)(?:\.0++)?(?:th)? percentile) "
    r"(latency|first token latency|time (?:per|to) output token) \(ns\)"
)
_NUMBER = re.compile(NUMBER)
_STATISTICS = {"min": "p0", "max": "p100", "mean": "mean"}
_STATISTICS |= {"50": "p50", "90": "p90", "95": "p95", "99": "p99"}
_TIMES = {"latency": "latency", "first token latency": "time_to_first_token"}
# The rates of tokens are over the whole time, prompts included, and so are not those of decoding.
_RATES = {
    "qps w/o loadgen overhead": "throughput",
    "samples per second": "throughput",
    "completed samples per second": "throughput",
    "scheduled samples per second": "scheduled_throughput",
    "tokens per second": "token_throughput",
    "completed tokens per second": "token_throughput",
    "tps w/o loadgen overhead": "token_throughput",
}


def read(log: Log, found: Findings) -> None:
    fields: dict[str, str] = {}
    open_line = log.open_line()
    for line in log.lines():
        label, colon, value = line.partition(":")
        label = label.strip().lower()
        if _TITLE in line or (label in ("scenario", "mean latency (ns)") and label in fields):
            _report(fields, found)
            fields = {}
        if line == open_line and _is_cut(label, value.strip(), fields):
            found.skip(line)
        elif colon and len(label) < 80:
            fields[label] = value.strip()
    _report(fields, found)


def _is_cut(label: str, value: str, fields: dict[str, str]) -> bool:
    """The least time is never a whole log's last line, and no other time has fewer digits."""
    time = _TIME.fullmatch(label)
    if not time:
        return False
    statistic, _, subject = time.groups()
    subject = subject.replace(" to ", " per ")
    least = fields.get(f"min {subject} (ns)", "")
    return statistic == "min" or len(value) < len(least)


def _report(fields: dict[str, str], found: Findings) -> None:
    figures = {label: float(value) for label, value in fields.items() if _NUMBER.fullmatch(value)}
    scenario = fields.get("scenario", "").replace(" ", "")
    verdict = fields.get("result is")
    case = Case(scenario, settings=pairs({"sut": fields.get("sut name"), "result": verdict}))
    if verdict == "INVALID":
        labels = [label for label, value in fields.items() if value == "NO"]
        unmet = ", ".join(labels).replace(" satisfied", "")
        found.fail(f"LoadGen calls the {scenario} run INVALID. Not satisfied: {unmet}.")
    times = _times(figures)
    for metric, statistics in times.items():
        found.summary(metric, "ns", statistics, case)
    rates = {_RATES[label]: figure for label, figure in figures.items() if label in _RATES}
    for metric, rate in rates.items():
        found.value(metric, "1/s", rate, case)
    if scenario and "sut name" in fields and not (times or rates):
        found.cut_short(scenario)


def _times(figures: dict[str, float]) -> dict[str, Statistics]:
    times: dict[str, Statistics] = {}
    for label, figure in figures.items():
        time = _TIME.fullmatch(label)
        if not time:
            continue
        word, percent, subject = time.groups()
        statistic = _STATISTICS.get(word or percent)
        if statistic:
            metric = _TIMES.get(subject, "time_per_output_token")
            times.setdefault(metric, {})[statistic] = figure
    return times


FORMAT = Format("mlperf", (_TITLE, "percentile latency (ns)"), read)
