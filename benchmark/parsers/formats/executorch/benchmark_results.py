"""ExecuTorch's `benchmark_results.json`: the app's list, and the v2 and v3 records made of it."""

import re

from pydantic import AliasChoices, AliasPath, Field

from benchmark.core.fields import Message, Number, Scalar
from benchmark.core.results.executorch_records import (
    FAILURE,
    METRICS,
    PEAK_AT_LOAD,
    TRIMMED_LATENCY,
    Meaning,
)
from benchmark.core.units import stored_unit
from benchmark.parsers.findings import Case, Findings, Format, Statistics, pairs
from benchmark.parsers.log import Log
from benchmark.parsers.readers.json_objects import objects, validated

_WITH_UNIT = re.compile(r"([^(]++)\(([^)]*+)\)")
_SAME_AS = {
    TRIMMED_LATENCY: "avg_inference_latency(ms)",
    PEAK_AT_LOAD: "peak_inference_mem_usage(mb)",
    "llm_model_load_time(ms)": "model_load_time(ms)",
}
_NEVER_ZERO = ("latency", "generate_time", "tokens_per_second")


def _at(*paths: str) -> AliasChoices:
    """A field that is read from the first of these dotted paths that a record has."""
    aliases = [AliasPath(*path.split(".")) for path in paths]
    return AliasChoices(*aliases)


class _Runner(Message):
    name: str = ""
    type: str = ""


class _Record(Message):
    """Each field, wherever one of the shapes keeps it."""

    metric: str = Field(validation_alias=_at("metric.name", "metric"))
    value: Number | list[Number] = Field(
        validation_alias=_at("metric.benchmark_values", "actualValue", "actual")
    )
    model: str = Field("", validation_alias=_at("model.name", "benchmarkModel.name", "name"))
    backend: str | None = Field(
        None, validation_alias=_at("model.backend", "benchmarkModel.backend")
    )
    precision: str | None = Field(
        None, validation_alias=_at("benchmarkModel.quantization", "benchmark.dtype", "dtype")
    )
    extra: dict[str, Scalar | None] = Field(
        default_factory=dict, validation_alias=_at("metric.extra_info")
    )
    method: str = ""
    runners: list[_Runner] = Field(default_factory=list)
    device: str = Field("", validation_alias=_at("deviceInfo.arch", "device"))
    os: str = Field("", validation_alias=_at("deviceInfo.os", "os"))
    arch: str = ""
    job_id: Scalar | None = None
    report: str = Field("", validation_alias=_at("benchmark.extra_info.job_report"))

    def place(self) -> tuple[str, str]:
        """The device and its system.

        A top-level `arch` is the system in v2, and the phone in the app's first draft.
        """
        if self.runners:
            return self.runners[0].name, self.runners[0].type
        if self.job_id is not None or self.arch.startswith(("Android", "iOS")):
            return self.device, self.arch
        return self.arch or self.device, self.os

    def case(self) -> Case:
        device, os = self.place()
        method = "load" if self.metric == PEAK_AT_LOAD else self.method
        params: dict[str, Scalar | None] = {"method": method}
        for name, value in self.extra.items():
            if value != "":
                params[name] = value
        identifier = str(params.pop("identifier", ""))
        precision = None if self.precision == "unknown" else self.precision
        settings = {"backend": self.backend, "precision": precision, "device": device, "os": os}
        return Case(identifier, self.model, pairs(params), pairs(settings))


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "executorch"
    # The mean and the trimmed mean of one latency come as two records.
    summaries: dict[tuple[Case, str, str], Statistics] = {}
    records = (record for record in objects(log, found) if "metric" in record)
    for record in validated(_Record, records, found):
        values = record.value if isinstance(record.value, list) else [record.value]
        metric, unit, factor = _meaning(record.metric)
        if record.metric == FAILURE:
            device, _ = record.place()
            # An empty report is written as {}.
            found.fail(f"{record.model} failed on {device}. {record.report}".rstrip(" {}"))
        elif record.metric == "load_status":
            if any(values):
                found.fail(f"{record.model} did not load: status {max(values, key=abs):g}.")
        elif not values or (metric in _NEVER_ZERO and not any(values)):
            found.note(f"{record.model} has no {metric}: its record holds 0.")
        elif len(values) > 1:
            found.samples(metric, unit, [value * factor for value in values], record.case())
        else:
            case = record.case()
            key = case, metric, unit
            statistic = "trimmed_mean" if record.metric.startswith("trimmean") else "mean"
            if statistic in summaries.get(key, ()):
                found.summary(metric, unit, summaries.pop(key), case)
            summaries.setdefault(key, {})[statistic] = values[0] * factor
    for (case, metric, unit), statistics in summaries.items():
        found.summary(metric, unit, statistics, case)


def _meaning(name: str) -> Meaning:
    known = _known_meaning(name)
    if known:
        return known
    stem = name
    unit = ""
    match = _WITH_UNIT.fullmatch(name)
    if match:
        stem, unit = match.groups()
    # For a short while the app gave its times in ns.
    in_ms = _known_meaning(f"{stem}(ms)")
    metric = in_ms.metric if in_ms else stem
    return Meaning(metric, *stored_unit(unit))


def _known_meaning(name: str) -> Meaning | None:
    return METRICS.get(_SAME_AS.get(name, name))


FORMAT = Format("executorch", ('"benchmarkModel"', '"benchmark_values"', '"actual"'), read)
