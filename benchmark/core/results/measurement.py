"""One metric of one thing, as a parser or a probe reports it."""

import json
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from benchmark.core import limits
from benchmark.core.errors import UserError, explain
from benchmark.core.fields import Count, Label, Message, Name, Number, Scalar, Text
from benchmark.core.results.facts import OperatorFacts
from benchmark.core.results.keys import SubjectKey
from benchmark.core.results.metrics import MaybeBetter, metric_name
from benchmark.core.results.statistics import (
    SPREADS,
    UNITLESS,
    Summary,
    as_sample,
    summarize,
    variation,
)
from benchmark.core.units import stored_unit

NET = "NET"
Scope = Literal["net", "operator", "op_type"]
Params = Annotated[dict[Label, Scalar], Field(max_length=100)]


class Subject(Message):
    """What was measured."""

    identifier: Name = ""
    net_name: Name = ""
    params: Params = Field(default_factory=dict)
    scope: Scope = "net"
    type: Name = Field(NET, description="NET, an operator's name or an operator type")
    op_type: Name = Field("", description="An operator's type, where the tool names it")
    metric: Label
    unit: Name = ""
    better: MaybeBetter = Field("", description="The metric's direction, if it was declared")

    @property
    def key(self) -> SubjectKey:
        params = json.dumps(self.params, sort_keys=True) if self.params else ""
        return SubjectKey(
            self.identifier,
            self.net_name,
            params,
            self.scope,
            self.type,
            self.op_type,
            self.metric,
        )

    def subject_fields(self) -> dict[str, Any]:
        """For making another message about the same thing."""
        return {name: getattr(self, name) for name in Subject.model_fields}


class Measurement(Subject):
    """Raw samples, else the summary that a tool printed, else a piece of text."""

    values: list[Number] = Field(
        default_factory=list, max_length=limits.SAMPLES_PER_RESULT, fail_fast=True
    )
    launches: list[Count] = Field(
        default_factory=list, description="How many of the values each launch gave"
    )
    summary: Summary | None = None
    info_string: Text = ""
    calls: Count | None = Field(
        None, description="How often an operator, or its type, runs in one pass"
    )
    facts: OperatorFacts | None = None

    @model_validator(mode="after")
    def _holds_something(self) -> Self:
        if not (self.values or self.info_string or (self.summary and self.summary != Summary())):
            raise ValueError(f"{self.type} {self.metric} has no values, summary or info_string")
        if self.launches and sum(self.launches) != len(self.values):
            raise ValueError("launches must add up to the number of values")
        return self

    @property
    def is_numeric(self) -> bool:
        return bool(self.values) or self.summary is not None

    def statistics(self) -> Summary:
        """Computed from the samples where there are any, else as the tool gave them."""
        statistics = self._statistics()
        if statistics.num_runs == 1:
            # One sample shows no spread, and a zero would claim that it was steady.
            return statistics.model_copy(update=dict.fromkeys(SPREADS))
        return statistics

    def _statistics(self) -> Summary:
        given = self.summary
        if not self.values:
            given = given or Summary()
            if given.cv is not None:
                return given
            return given.model_copy(update={"cv": variation(given.stdev, given.mean)})
        computed = summarize(self.values)
        if self.scope == "op_type" and given and given.trimmed_mean is not None:
            # The sum of its operators' trimmed means, which the type's own samples cannot give.
            return computed.model_copy(update={"trimmed_mean": given.trimmed_mean})
        return computed

    def normalized(self) -> "Measurement":
        """The same measurement under the metric's one name and in its stored unit."""
        unit, factor = stored_unit(self.unit)
        metric = metric_name(self.metric)
        if unit == self.unit and metric == self.metric:
            return self
        return self.replace(
            unit=unit,
            metric=metric,
            values=[value * factor for value in self.values],
            summary=_scaled(self.summary, factor),
        )

    def replace(self, **changes: object) -> "Measurement":
        """A validated copy with other fields."""
        try:
            return Measurement.model_validate(dict(self) | changes)
        except ValidationError as error:
            raise UserError(f"{self.type:.80} {self.metric}: {explain(error)}") from None


def _scaled(summary: Summary | None, factor: float) -> dict[str, float | None] | None:
    if summary is None:
        return None
    statistics = dict(summary)
    for name, value in summary:
        if value is not None and name not in UNITLESS:
            statistics[name] = value * factor
    return statistics


def group_by_subject(measurements: Iterable[Measurement]) -> list[list[Measurement]]:
    """The measurements of each thing, in the order first seen. Refuses a unit that changes."""
    groups: dict[SubjectKey, list[Measurement]] = {}
    for measurement in measurements:
        group = groups.setdefault(measurement.key, [])
        if group and group[0].unit != measurement.unit:
            raise UserError(
                f"The unit of {measurement.type} {measurement.metric} changes from "
                f'"{group[0].unit}" to "{measurement.unit}". '
                "Report a metric in one unit throughout."
            )
        group.append(measurement)
    return list(groups.values())


def pool(measurements: Iterable[Measurement]) -> list[Measurement]:
    """One measurement for each thing that several launches measured, with all samples in order.

    Summaries cannot be merged, so a launch that gave only a summary counts as one sample: its
    typical value.
    """
    return [_pooled(group) for group in group_by_subject(measurements)]


def _pooled(group: list[Measurement]) -> Measurement:
    if len(group) == 1:
        return group[0]
    values: list[float] = []
    launches = []
    trimmed_means = []
    for measurement in group:
        samples = _samples(measurement)
        if samples:
            values += samples
            launches.append(len(samples))
        if measurement.summary and measurement.summary.trimmed_mean is not None:
            trimmed_means.append(measurement.summary.trimmed_mean)
    if not values:
        return group[0]

    summary = None
    if trimmed_means:
        summary = Summary(trimmed_mean=sum(trimmed_means) / len(trimmed_means))
    return group[0].replace(values=values, launches=launches, summary=summary)


def _samples(measurement: Measurement) -> list[float]:
    if measurement.values or not measurement.summary:
        return measurement.values
    typical = as_sample(vars(measurement.summary))
    if typical is None:
        return []
    return [typical]
