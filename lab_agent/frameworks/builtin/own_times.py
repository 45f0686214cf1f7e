"""What a runner's report says of when things happened, by the device's clock."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmark.core.results.timeline import (
    MEMORY,
    OPERATORS,
    PHASES,
    RUNS,
    TIMED_RUNS,
    Curve,
    Span,
    Timeline,
)
from lab_agent.frameworks.builtin.report import Report
from lab_agent.frameworks.runner import OwnTimes

_LOADS = {"library": "Start runtime", "first_load": "Load", "later_load": "Load again"}
_MOST_DRAWN_RUNS = 200


class OperatorEvent(NamedTuple):
    """One operator in one run. Its start counts from the run's, in microseconds."""

    name: str
    start: float
    length: float


def measured_times(report: Report) -> OwnTimes:
    zero = _zero(report)
    spans = _phases(report, zero)
    lengths = report.warmup + report.latency
    if len(lengths) <= _MOST_DRAWN_RUNS and report.runs == len(report.latency):
        for number, (start, length) in enumerate(zip(report.starts, lengths, strict=True), start=1):
            spans.append(_span(RUNS, f"Run {number}", start - zero, length))
    timeline = Timeline(spans=spans, curves=_memory(report, zero))
    timed = zip(report.timed_starts, report.latency, strict=True)
    moments = [start + length / 2 - zero for start, length in timed]
    return OwnTimes(timeline, moments, report.runs / len(moments) if moments else 1)


def profiled_times(report: Report, last_run: Sequence[OperatorEvent]) -> OwnTimes:
    """A profile's memory and speed are not the model's, so they are left out."""
    zero = _zero(report)
    spans = _phases(report, zero)
    if report.latency and last_run:
        start = report.starts[-1] - zero
        spans.append(_span(RUNS, "Profiled run", start, report.latency[-1]))
        # To the runtime, each step of a generation is a run.
        if report.steps:
            start += sum(report.steps[-1][:-1])
        for event in last_run:
            spans.append(_span(OPERATORS, event.name, start + event.start, event.length))
    return OwnTimes(Timeline(spans=spans))


def _zero(report: Report) -> float:
    """When the first phase began."""
    starts = []
    for phase in report.phases.values():
        if phase.end is not None:
            starts.append(phase.end - (phase.time or 0))
    return min(starts, default=0)


def _phases(report: Report, zero: float) -> list[Span]:
    spans = []
    for key, name in _LOADS.items():
        phase = report.phases.get(key)
        if phase and phase.time is not None and phase.end is not None:
            spans.append(_span(PHASES, name, phase.end - phase.time - zero, phase.time))
    stretches = (
        ("Warm-up", report.starts, report.warmup),
        (TIMED_RUNS, report.timed_starts, report.latency),
    )
    for name, starts, lengths in stretches:
        if lengths:
            end = starts[len(lengths) - 1] + lengths[-1]
            spans.append(_span(PHASES, name, starts[0] - zero, end - starts[0]))
    return spans


def _memory(report: Report, zero: float) -> list[Curve]:
    times = []
    sizes = []
    for phase in report.phases.values():
        if phase.resident and phase.end is not None:
            times.append(phase.end - zero)
            sizes.append(float(phase.resident))
    if not times:
        return []
    return [Curve(metric=MEMORY, unit="B", times=times, values=sizes)]


def _span(lane: str, name: str, start: float, length: float) -> Span:
    return Span(lane=lane, name=name, start=start, length=length)
