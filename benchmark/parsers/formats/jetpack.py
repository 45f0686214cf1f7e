"""The `benchmarkData.json` of Android's Jetpack Microbenchmark and Macrobenchmark."""

import re
from collections.abc import Iterator
from itertools import chain

from pydantic import AliasPath, Field

from benchmark.core.fields import Message, Number, Scalar
from benchmark.parsers.findings import Case, Findings, Format, Pairs, pairs, snake_case
from benchmark.parsers.log import Log
from benchmark.parsers.readers.json_objects import objects, validated

# A metric's name ends in its unit.
_NAME = re.compile(r"(.+?)(Ns|Ms|Kb|Uws|Uw)?", re.DOTALL)
_UNITS = {"Ns": "ns", "Ms": "ms", "Kb": "KiB", "Uws": "uJ", "Uw": "uW"}
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


class _Metric(Message):
    minimum: Number | None = None
    median: Number | None = None
    maximum: Number | None = None
    runs: list[Number] = Field(default_factory=list)


class _SampledMetric(Message):
    """Many samples an iteration, as of frames."""

    runs: list[list[Number]]


class _Benchmark(Message):
    name: str
    class_name: str = Field("", alias="className")
    params: dict[str, Scalar] = Field(default_factory=dict)
    metrics: dict[str, _Metric]
    sampled: dict[str, _SampledMetric] = Field(default_factory=dict, alias="sampledMetrics")
    slept: Number | None = Field(None, alias="thermalThrottleSleepSeconds")

    def full_name(self) -> str:
        if self.class_name and self.name:
            return f"{self.class_name}.{self.name}"
        return self.class_name or self.name


class _Context(Message):
    device: str = Field("", validation_alias=AliasPath("build", "model"))
    build: str = Field("", validation_alias=AliasPath("build", "fingerprint"))
    sdk: int | None = Field(None, validation_alias=AliasPath("build", "version", "sdk"))
    cpu_locked: bool | None = Field(None, alias="cpuLocked")


def read(log: Log, found: Findings) -> None:
    for records, settings in _files(log, found):
        for benchmark in validated(_Benchmark, records, found):
            case = Case(benchmark.full_name(), params=pairs(benchmark.params), settings=settings)
            _report(benchmark, case, found)


def _files(log: Log, found: Findings) -> Iterator[tuple[list[object], Pairs]]:
    for record in objects(log, found):
        benchmarks = record.get("benchmarks")
        if isinstance(benchmarks, list):
            settings: Pairs = ()
            for context in validated(_Context, [record.get("context", {})], found):
                settings = pairs(dict(context))
            yield benchmarks, settings
        elif "className" in record:
            yield [record], ()


def _report(benchmark: _Benchmark, case: Case, found: Findings) -> None:
    for name, metric in benchmark.metrics.items():
        if metric.runs:
            found.samples(*_meaning(name), metric.runs, case)
        else:
            statistics = {"p0": metric.minimum, "p50": metric.median, "p100": metric.maximum}
            found.summary(*_meaning(name), statistics, case)
    for name, sampled in benchmark.sampled.items():
        found.samples(*_meaning(name), chain.from_iterable(sampled.runs), case)
    if benchmark.slept:
        found.note(f"{benchmark.name} paused for {benchmark.slept:g} s: the device was throttled.")


def _meaning(name: str) -> tuple[str, str]:
    """The metric and its unit: `timeToInitialDisplayMs` is `time_to_initial_display` in ms."""
    if name == "timeNs":
        return "latency", "ns"
    match = _NAME.fullmatch(name)
    if not match:
        return name, ""
    stem, suffix = match.groups()
    metric = snake_case(_WORD_START.sub("_", stem))
    if name.endswith("Count"):
        return metric, "count"
    return metric, _UNITS.get(suffix, "")


FORMAT = Format("jetpack", ('"totalRunTimeNs"', '"timeNs"'), read)
