"""A series of samples as FAI-PEP writes it, to and from our measurements."""

from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import ConfigDict, Field, JsonValue

from benchmark.core import limits
from benchmark.core.fields import Count, Message, Name, Number, Text
from benchmark.core.results.measurement import SPREADS, Measurement
from benchmark.core.results.result import Result
from benchmark.core.results.statistics import Summary
from benchmark.parsers.formats.observer import part_named

Values = Annotated[list[Number], Field(max_length=limits.SAMPLES_PER_RESULT, fail_fast=True)]

_SUMMARY = ("mean", "p0", "p10", "p50", "p90", "p100", "stdev", "MAD", "cv")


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
        """None for the extra row of each report, which has no type, and for a side that was not measured."""
        values, summary = (
            (self.control_values, self.control_summary) if control else (self.values, self.summary)
        )
        summary = None if values or summary == Summary() else summary
        text = "" if control else self.info_string or ""
        if not (self.type and (values or summary or text)):
            return None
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
            summary=summary and summary.model_copy(update={"num_runs": self.num_runs}),
            info_string=text,
        )


def sides(series: Sequence[Series], identifier: str, net_name: str) -> dict[str, list[Measurement]]:
    """The measurements of one test, by side. With no control, the one side has no name."""
    treatment, control = (
        [found for one in series if (found := one.measurement(identifier, net_name, of_control))]
        for of_control in (False, True)
    )
    named = {"treatment": treatment, "control": control} if control else {"": treatment}
    return {side: measurements for side, measurements in named.items() if measurements}


def result_document(results: Iterable[Result]) -> dict[str, dict[str, dict[str, JsonValue]]]:
    """A job's results in the shape of a job record's `result`."""
    tests: dict[str, dict[str, dict[str, JsonValue]]] = {}
    for result in results:
        label = " ".join(
            [result.identifier, *(f"{key}={value}" for key, value in result.params.items())]
        )
        test = tests.setdefault(label, {"meta": {"treatment_commit": result.commit}})
        names: dict[str, JsonValue] = {
            "type": result.type,
            "metric": result.metric,
            "unit": result.unit,
        }
        entry = test.setdefault(f"{result.type} {result.metric}", names)
        prefix = "control_" if result.side == "control" else ""
        given = {"values": result.values, "summary": _summary(result)}
        entry |= {prefix + name: value for name, value in given.items() if value}  # type: ignore[misc]
        if not prefix:
            entry |= {
                name: value
                for name in ("num_runs", "info_string")
                if (value := getattr(result, name))
            }
        after, before = entry.get("summary"), entry.get("control_summary")
        if isinstance(after, dict) and isinstance(before, dict):
            entry["diff_summary"] = _differences(after, before)
    return tests


def _summary(result: Result) -> dict[str, JsonValue]:
    known = {name: getattr(result, name) for name in _SUMMARY} | result.statistics
    if result.num_runs == 1 and result.values:
        # FAI-PEP's own summaries have these for one sample too.
        known |= dict.fromkeys(SPREADS, 0.0)
    return {name: value for name, value in known.items() if value is not None}


def _differences(
    treatment: dict[str, JsonValue], control: dict[str, JsonValue]
) -> dict[str, JsonValue]:
    """By its rule: a percentile of the treatment is set against the opposite one of the control."""
    differences: dict[str, JsonValue] = {}
    for name, after in treatment.items():
        before = control.get(f"p{100 - float(name[1:]):g}" if name.startswith("p") else name)
        if isinstance(after, float) and isinstance(before, float):
            differences[name] = after - before
    return differences
