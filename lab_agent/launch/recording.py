"""Notes what happens when in a launch, for its timeline. Times are those of `time.monotonic`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from benchmark.core import limits
from benchmark.core.results.energy import Window
from benchmark.core.results.sustained import MOST_WINDOWS, Level, levels
from benchmark.core.results.timeline import Curve, Span, Timeline


class Quantity(NamedTuple):
    metric: str
    unit: str
    part: str = ""


class _Span(NamedTuple):
    lane: str
    name: str
    window: Window


@dataclass
class Recording:
    spans: list[_Span] = field(default_factory=list)
    readings: dict[Quantity, list[Level]] = field(default_factory=dict)
    throttled_at: float | None = None
    uncertainty: float = 0

    def add_span(self, lane: str, name: str, window: Window) -> None:
        self.spans.append(_Span(lane, name[: limits.NAME_LENGTH], window))

    def add_readings(self, quantity: Quantity, readings: Sequence[Level]) -> None:
        if readings:
            self.readings.setdefault(quantity, []).extend(readings)

    def add_programs_own(self, own: Timeline, ran: Window) -> float:
        """Place what a program timed by the device's clock, and give the moment of its zero.

        All that is known is that it lies within its command's time.
        """
        started, ended = ran
        slack = max(0, ended - started - own.end / 1e6)
        zero = started + slack / 2
        self.uncertainty = max(self.uncertainty, slack / 2)
        for span in own.spans:
            self.add_span(span.lane, span.name, (zero + span.start / 1e6, zero + span.end / 1e6))
        for curve in own.curves:
            points = zip(curve.times, curve.values, strict=True)
            readings = [Level(zero + time / 1e6, value) for time, value in points]
            self.add_readings(Quantity(curve.metric, curve.unit, curve.part), readings)
        return zero

    def extend(self, later: "Recording") -> None:
        self.spans += later.spans
        for quantity, readings in later.readings.items():
            self.add_readings(quantity, readings)
        self.uncertainty = max(self.uncertainty, later.uncertainty)

    def timeline(self) -> Timeline | None:
        if not self.spans:
            return None
        moments = [span.window[0] for span in self.spans]
        moments += [min(readings).moment for readings in self.readings.values()]
        zero = min(moments)

        def microseconds(moment: float) -> float:
            return max(0, round((moment - zero) * 1e6, 1))

        spans = []
        for lane, name, window in self.spans[: limits.TIMELINE_SPANS]:
            start, end = (microseconds(moment) for moment in window)
            spans.append(Span(lane=lane, name=name, start=start, length=round(end - start, 1)))

        curves = []
        for quantity, readings in islice(self.readings.items(), limits.TIMELINE_CURVES):
            kept = sorted(readings)
            if len(kept) > MOST_WINDOWS:
                kept = levels(kept)
            times = [microseconds(reading.moment) for reading in kept]
            values = [float(f"{reading.value:.6g}") for reading in kept]
            curves.append(Curve(**quantity._asdict(), times=times, values=values))

        spans.sort(key=lambda span: span.start)
        throttled_at = None if self.throttled_at is None else microseconds(self.throttled_at)
        uncertainty = round(self.uncertainty * 1e6)
        return Timeline(
            spans=spans, curves=curves, throttled_at=throttled_at, uncertainty=uncertainty
        )
