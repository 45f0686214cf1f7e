"""What happened when in a launch. Times are microseconds, from the first thing that was noted."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from benchmark.core import limits
from benchmark.core.fields import Label, Message, Name, Number

# The lanes, from the outermost. The spans of each lie within those of the one before.
LAUNCHES = "Launches"
PHASES = "Phases"
RUNS = "Runs"
OPERATORS = "Operators"
LANES = (LAUNCHES, PHASES, RUNS, OPERATORS)
# The phase from which a sustained run's duration counts.
TIMED_RUNS = "Timed runs"

# The curves that are not a speed.
MEMORY = "resident memory"
TEMPERATURE = "temperature"
CLOCK = "clock"
POWER = "power"
STATES = (MEMORY, TEMPERATURE, CLOCK, POWER)

# The artifact that holds Android's own trace of the launch.
SYSTEM_TRACE = "system.perfetto-trace"

Time = Annotated[float, Field(allow_inf_nan=False, ge=0, le=1e15)]


class Span(Message):
    lane: Label
    name: Name
    start: Time
    length: Time

    @property
    def end(self) -> float:
        return self.start + self.length


class Curve(Message):
    """Readings of one quantity. Nothing is known of the time between two of them."""

    metric: Label
    part: Name = Field("", description="Which cores, or which of a program's benchmarks")
    unit: Name = ""
    times: list[Time] = Field(min_length=1, max_length=limits.TIMELINE_POINTS)
    values: list[Number] = Field(max_length=limits.TIMELINE_POINTS)

    @model_validator(mode="after")
    def _has_a_value_for_each_time(self) -> Self:
        if len(self.times) != len(self.values):
            raise ValueError("should have one value for each of its times")
        return self

    @property
    def title(self) -> str:
        if self.part:
            return f"{self.metric} of {self.part}"
        return self.metric


class Timeline(Message):
    spans: list[Span] = Field(
        default_factory=list, max_length=limits.TIMELINE_SPANS, fail_fast=True
    )
    curves: list[Curve] = Field(
        default_factory=list, max_length=limits.TIMELINE_CURVES, fail_fast=True
    )
    throttled_at: Time | None = None
    uncertainty: Time = Field(
        0, description="How far the program's own times may be shifted against the rest"
    )

    @property
    def end(self) -> float:
        ends = [span.end for span in self.spans] + [max(curve.times) for curve in self.curves]
        return max(ends, default=0)

    def lanes(self) -> dict[str, list[Span]]:
        """Those that have any span, from the outermost."""
        by_lane: dict[str, list[Span]] = {lane: [] for lane in LANES}
        for span in self.spans:
            by_lane.setdefault(span.lane, []).append(span)
        return {lane: spans for lane, spans in by_lane.items() if spans}
