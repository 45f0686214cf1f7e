"""Google Benchmark's JSON, or what it prints."""

import math
from collections.abc import Iterator

from pydantic import ConfigDict

from benchmark.core.fields import Message
from benchmark.parsers.findings import Case, Findings, Format, Pairs, Statistics, pairs
from benchmark.parsers.formats.google_benchmark import console
from benchmark.parsers.log import Log
from benchmark.parsers.readers.json_objects import objects, validated

_AGGREGATES = {
    "mean": "mean",
    "median": "p50",
    "stddev": "stdev",
    "cv": "cv",
    "min": "p0",
    "max": "p100",
}
_NOT_COUNTERS = (
    "family_index",
    "per_family_instance_index",
    "repetition_index",
    "threads",
    "iterations",
)
_UNITS = {
    "items_per_second": "1/s",
    "bytes_per_second": "B/s",
    "max_bytes_used": "B",
    "total_allocated_bytes": "B",
}
_CONTEXT = {
    "host_name": "device",
    "num_cpus": "cpus",
    "cpu_scaling_enabled": "cpu_scaling_enabled",
    "executable": "executable",
}
_JSON_MARK = '"real_time"'


class _Entry(Message):
    """One repetition or one aggregate. The other keys are the user's counters."""

    model_config = ConfigDict(extra="allow")

    name: str
    run_name: str = ""
    run_type: str = ""
    aggregate_name: str = ""
    repetitions: int | None = None
    real_time: float | None = None
    cpu_time: float | None = None
    time_unit: str = "ns"
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False
    skip_message: str = ""

    def subject(self) -> tuple[str, str]:
        """The benchmark and the aggregate.

        Old versions only put the aggregate at the end of the name.
        """
        name, _, suffix = self.name.rpartition("_")
        names_aggregate = self.aggregate_name or suffix in ("mean", "median", "stddev")
        if self.run_type != "iteration" and names_aggregate:
            return self.run_name or name, self.aggregate_name or suffix
        return self.run_name or self.name, ""

    def figures(self) -> Iterator[tuple[str, str, float]]:
        times = {"latency": self.real_time, "cpu_time": self.cpu_time}
        for name, value in (times | (self.model_extra or {})).items():
            is_number = type(value) is int or (type(value) is float and math.isfinite(value))
            if not is_number or value is None or name in _NOT_COUNTERS:
                continue
            unit = self.time_unit if name in times else _UNITS.get(name, "")
            yield name, unit, value


def read(log: Log, found: Findings) -> None:
    aggregates: dict[tuple[Case, str], Statistics] = {}
    units: dict[tuple[Case, str], str] = {}
    for settings, entry in _entries(log, found):
        name, aggregate = entry.subject()
        case = Case(name, settings=settings)
        if entry.error_occurred:
            found.fail(f"{name} failed: {entry.error_message}")
        elif entry.skipped:
            found.note(f"{name} was skipped: {entry.skip_message}")
        elif entry.real_time is None or entry.name.endswith(("_BigO", "_RMS")):
            continue
        elif not aggregate:
            for metric, unit, value in entry.figures():
                found.samples(metric, unit, [value], case)
        elif aggregate in _AGGREGATES:
            for metric, unit, value in entry.figures():
                key = case, metric
                statistic = _AGGREGATES[aggregate]
                if statistic in aggregates.get(key, ()):
                    # The program was run again.
                    found.summary(metric, units.pop(key), aggregates.pop(key), case)
                # The mean comes first. The row of the cv has no unit of time.
                units.setdefault(key, unit)
                statistics = aggregates.setdefault(key, {"num_runs": entry.repetitions or None})
                statistics[statistic] = value
    # These stand only where the repetitions themselves were not written.
    for (case, metric), statistics in aggregates.items():
        found.summary(metric, units[case, metric], statistics, case)


def _entries(log: Log, found: Findings) -> Iterator[tuple[Pairs, _Entry]]:
    # With both in a log, the JSON repeats the console's rows with all their digits.
    source = _json_entries if log.holds(_JSON_MARK) else console.entries
    settings: Pairs = ()
    known: object = None
    for context, record in source(log, found):
        if context is not known:
            known = context
            settings = _settings(context)
        for entry in validated(_Entry, [record], found):
            yield settings, entry


def _json_entries(log: Log, found: Findings) -> Iterator[tuple[object, object]]:
    for record in objects(log, found):
        entries = record.get("benchmarks")
        if isinstance(entries, list):
            for entry in entries:
                yield record.get("context"), entry
        elif "real_time" in record:
            yield None, record


def _settings(context: object) -> Pairs:
    if not isinstance(context, dict):
        return ()
    stated = {}
    for key, name in _CONTEXT.items():
        value = context.get(key)
        if isinstance(value, str | int):
            stated[name] = value
    return pairs(stated)


_MARKS = (_JSON_MARK, " Iterations", "BM_", " ns    ", " us    ", " ms    ")
FORMAT = Format("google-benchmark", _MARKS, read)
