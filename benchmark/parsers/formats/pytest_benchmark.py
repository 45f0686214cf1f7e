"""pytest-benchmark's JSON."""

from collections.abc import Iterator
from typing import Any

from pydantic import AliasPath, Field

from benchmark.core import limits
from benchmark.core.fields import Count, Message, Number
from benchmark.parsers.findings import Case, Findings, Format, Pairs, Statistics, pairs
from benchmark.parsers.log import Log
from benchmark.parsers.readers.json_objects import objects, validated


class _Stats(Message):
    """Seconds for one call."""

    mean: Number
    rounds: Count | None = None
    min: Number | None = None
    max: Number | None = None
    median: Number | None = None
    stddev: Number | None = None
    data: Any = None

    def has_all_samples(self) -> bool:
        if not isinstance(self.data, list) or len(self.data) != self.rounds:
            return False
        for value in self.data:
            if type(value) not in (int, float) or not abs(value) < limits.MAGNITUDE:
                return False
        return True

    def summary(self) -> Statistics:
        return {
            "num_runs": self.rounds,
            "mean": self.mean,
            "stdev": self.stddev,
            "p0": self.min,
            "p50": self.median,
            "p100": self.max,
        }


class _Benchmark(Message):
    name: str
    fullname: str = ""
    params: dict[str, object] | None = None
    stats: _Stats

    def stable_params(self) -> Pairs:
        stable = {}
        for name, value in (self.params or {}).items():
            # An object's repr holds its address, which would make every run a new series.
            if isinstance(value, str | int | float) and not str(value).startswith("UNSERIALIZABLE"):
                stable[name] = value
        return pairs(stable)


class _Machine(Message):
    node: str = ""
    system: str = ""
    release: str = ""
    python_version: str = ""
    cpu: str = Field("", validation_alias=AliasPath("cpu", "brand_raw"))

    def settings(self) -> dict[str, str]:
        system = f"{self.system} {self.release}".strip()
        return {"device": self.node, "os": system, "cpu": self.cpu, "python": self.python_version}


def read(log: Log, found: Findings) -> None:
    benchmarks = list(_benchmarks(log, found))
    # A file with some of its samples cut keeps the tool's summaries throughout, so that its rows
    # share one stdev.
    whole = all(benchmark.stats.has_all_samples() for benchmark, _ in benchmarks)
    for benchmark, settings in benchmarks:
        name = benchmark.fullname or benchmark.name
        case = Case(name, params=benchmark.stable_params(), settings=settings)
        stats = benchmark.stats
        if whole:
            # Scaled and released one benchmark at a time, so that millions of samples are never
            # held twice.
            found.samples("latency", "us", [seconds * 1e6 for seconds in stats.data], case)
            stats.data.clear()
        else:
            found.summary("latency", "s", stats.summary(), case)


def _benchmarks(log: Log, found: Findings) -> Iterator[tuple[_Benchmark, Pairs]]:
    """Each with the machine and the commit of its file."""
    for record in objects(log, found):
        settings: dict[str, str] = {}
        for machine in validated(_Machine, [record.get("machine_info", {})], found):
            settings = machine.settings()
        commit = record.get("commit_info")
        if isinstance(commit, dict) and commit.get("id") not in (None, "unversioned", "unknown"):
            settings["build_commit"] = str(commit["id"])
        entries = record.get("benchmarks")
        if not isinstance(entries, list):
            entries = [record] if "stats" in record else []
        for benchmark in validated(_Benchmark, entries, found):
            yield benchmark, pairs(settings)


FORMAT = Format("pytest-benchmark", ('"machine_info"', '"stddev_outliers"'), read)
