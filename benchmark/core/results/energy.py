"""Turns a meter's trace into a launch's power and energy, or says why it cannot."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import sqrt
from statistics import pstdev

# Seconds on one clock, and a reading.
Sample = tuple[float, float]
Window = tuple[float, float]
# The baseline is cut into this many parts, whose spread shows how far the idle draw wanders.
_IDLE_PARTS = 4


class Meaningless(Exception):
    """The reading means nothing. The message completes "No energy stored: "."""


@dataclass(frozen=True)
class Trace:
    """The joules used up to each moment. Between moments, power is taken to be constant."""

    times: Sequence[float]
    joules: Sequence[float]

    @classmethod
    def of_power(cls, samples: Sequence[Sample]) -> "Trace":
        """From watts, by the trapezoid rule."""
        steps = []
        for (start, watts_before), (end, watts_after) in pairwise(samples):
            steps.append((end - start) * (watts_before + watts_after) / 2)
        return cls.of_steps(samples, steps)

    @classmethod
    def of_counter(cls, samples: Sequence[Sample], wraps_at: float) -> "Trace":
        """From a count of joules that starts again at zero, at most once between two samples."""
        steps = []
        for (_, before), (_, after) in pairwise(samples):
            steps.append((after - before) % wraps_at)
        return cls.of_steps(samples, steps)

    @classmethod
    def of_steps(cls, samples: Sequence[Sample], steps: Sequence[float]) -> "Trace":
        """From the joules used between each sample and the next."""
        times = [time for time, _ in samples]
        return cls(times, list(accumulate(steps, initial=0.0)))

    def watts(self, window: Window) -> float:
        start, end = window
        return (self._at(end) - self._at(start)) / (end - start)

    def steps(self, window: Window) -> int:
        """How often the count rose in a window."""
        start, end = window
        rises = 0
        for time, (before, after) in zip(self.times[1:], pairwise(self.joules), strict=True):
            if start < time <= end and after > before:
                rises += 1
        return rises

    def _at(self, time: float) -> float:
        """The joules used by then, interpolated between the samples on either side."""
        if len(self.times) < 2 or not self.times[0] <= time <= self.times[-1]:
            raise Meaningless("the meter's readings do not cover the launch")
        after = min(bisect_right(self.times, time), len(self.times) - 1)
        before = after - 1
        seconds = self.times[after] - self.times[before]
        if seconds <= 0:
            return self.joules[after]
        joules = self.joules[after] - self.joules[before]
        return self.joules[before] + joules * (time - self.times[before]) / seconds


@dataclass(frozen=True)
class Draw:
    """`watts` is the mean power of a run, above the `idle_watts` that the device draws anyway."""

    watts: float
    idle_watts: float
    seconds: float

    @property
    def joules(self) -> float:
        return self.watts * self.seconds


def draw(trace: Trace, idle: Window, run: Window, shortest: float) -> Draw:
    """What a run drew. `shortest` is the least number of seconds that the meter can resolve."""
    start, end = run
    seconds = end - start
    if seconds < shortest:
        raise Meaningless(
            f"the run took {seconds:.2g} s, and this meter needs {shortest:g} s. "
            "Run more iterations"
        )
    idle_error = _standard_error(trace, idle)
    idle_watts = trace.watts(idle)
    run_watts = trace.watts(run)
    if run_watts - idle_watts <= max(2 * idle_error, idle_watts / 100):
        raise Meaningless(
            f"the run's {run_watts:.3g} W cannot be told from the idle {idle_watts:.3g} W"
        )
    return Draw(run_watts - idle_watts, idle_watts, seconds)


def _standard_error(trace: Trace, idle: Window) -> float:
    """Of the idle power, from the spread between the parts of its window."""
    start, end = idle
    part_seconds = (end - start) / _IDLE_PARTS
    edges = [start + part_seconds * number for number in range(_IDLE_PARTS)]
    watts = [trace.watts(part) for part in pairwise([*edges, end])]
    return pstdev(watts) / sqrt(_IDLE_PARTS - 1)
