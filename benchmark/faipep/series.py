"""A series of samples as FAI-PEP writes it, to and from our measurements."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import ConfigDict, Field, JsonValue

from benchmark.core import limits
from benchmark.core.fields import Count, Message, Name, Number, Text
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.result import Result
from benchmark.core.results.statistics import SPREADS, Summary
from benchmark.parsers.formats.observer import part_named

Values = Annotated[list[Number], Field(max_length=limits.SAMPLES_PER_RESULT, fail_fast=True)]

_SUMMARY = ("mean", "p0", "p10", "p50", "p90", "p100", "stdev", "MAD", "cv")
_Entry = dict[str, JsonValue]


class Series(Message):
    """One entry of a test's result, under the key "TYPE METRIC"."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: Name | None = None
    metric: Name | None = None
    unit: Name | None = None
    info_string: Text | None = None
    num_runs: Count | None = None
    values: Values | None = None
    summary: Summary | None = None
    control_values: Values | None = None
    control_summary: Summary | None = None

    def measurement(
        self, identifier: str, net_name: str, control: bool = False
    ) -> Measurement | None:
        """None for a side that was not measured, and for each report's extra row with no type."""
        if control:
            values = self.control_values
            summary = self.control_summary
            text = ""
        else:
            values = self.values
            summary = self.summary
            text = self.info_string or ""
        if values or (summary and summary == Summary()):
            summary = None
        if not self.type or not (values or summary or text):
            return None

        if summary:
            summary = summary.model_copy(update={"num_runs": self.num_runs})
        part = part_named(self.type)
        return Measurement(
            identifier=identifier,
            net_name=net_name,
            scope=part.scope,
            type=part.type,
            op_type=part.op_type,
            metric=self.metric or "latency",
            unit=self.unit or "",
            values=values or [],
            summary=summary,
            info_string=text,
        )


def sides(series: Sequence[Series], identifier: str, net_name: str) -> dict[str, list[Measurement]]:
    """The measurements of one test, by side. With no control, the one side has no name."""
    treatment = _measurements(series, identifier, net_name, control=False)
    control = _measurements(series, identifier, net_name, control=True)
    by_side = {}
    if treatment:
        by_side["treatment" if control else ""] = treatment
    if control:
        by_side["control"] = control
    return by_side


def _measurements(
    series: Sequence[Series], identifier: str, net_name: str, control: bool
) -> list[Measurement]:
    measurements = []
    for entry in series:
        measurement = entry.measurement(identifier, net_name, control)
        if measurement:
            measurements.append(measurement)
    return measurements


def result_document(results: Iterable[Result]) -> dict[str, dict[str, _Entry]]:
    """A job's results in the shape of a job record's `result`."""
    tests: dict[str, dict[str, _Entry]] = {}
    for result in results:
        label = result.identifier
        for key, value in result.params.items():
            label += f" {key}={value}"
        test = tests.setdefault(label, {"meta": {"treatment_commit": result.commit}})
        names: _Entry = {"type": result.type, "metric": result.metric, "unit": result.unit}
        entry = test.setdefault(f"{result.type} {result.metric}", names)
        entry |= _side_fields(result)

        treatment = entry.get("summary")
        control = entry.get("control_summary")
        if isinstance(treatment, dict) and isinstance(control, dict):
            entry["diff_summary"] = _differences(treatment, control)
    return tests


def _side_fields(result: Result) -> _Entry:
    """What one side adds to the entry that both share."""
    values: list[JsonValue] = list(result.values or ())
    fields: _Entry
    if result.side == "control":
        fields = {"control_values": values, "control_summary": _summary(result)}
    else:
        fields = {
            "values": values,
            "summary": _summary(result),
            "num_runs": result.num_runs,
            "info_string": result.info_string,
        }
    return {name: value for name, value in fields.items() if value}


def _summary(result: Result) -> dict[str, JsonValue]:
    known = {name: getattr(result, name) for name in _SUMMARY} | result.statistics
    if result.num_runs == 1 and result.values:
        # FAI-PEP's own summaries have these for one sample too.
        known |= dict.fromkeys(SPREADS, 0.0)
    return {name: value for name, value in known.items() if value is not None}


def _differences(treatment: _Entry, control: _Entry) -> _Entry:
    differences: _Entry = {}
    for name, after in treatment.items():
        before = control.get(_opposite(name))
        if isinstance(after, float) and isinstance(before, float):
            differences[name] = after - before
    return differences


def _opposite(statistic: str) -> str:
    """FAI-PEP sets a percentile of the treatment against the opposite one of the control."""
    if not statistic.startswith("p"):
        return statistic
    return f"p{100 - float(statistic[1:]):g}"
