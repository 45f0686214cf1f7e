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
        return cls.of_steps(
            samples, [(t1 - t0) * (w0 + w1) / 2 for (t0, w0), (t1, w1) in pairwise(samples)]
        )

    @classmethod
    def of_counter(cls, samples: Sequence[Sample], wraps_at: float) -> "Trace":
        """From a count of joules that starts again at zero, at most once between two samples."""
        return cls.of_steps(
            samples, [(after - before) % wraps_at for (_, before), (_, after) in pairwise(samples)]
        )

    @classmethod
    def of_steps(cls, samples: Sequence[Sample], steps: Sequence[float]) -> "Trace":
        """From the joules used between each sample and the next."""
        return cls([time for time, _ in samples], list(accumulate(steps, initial=0.0)))

    def watts(self, window: Window) -> float:
        start, end = window
        return (self._at(end) - self._at(start)) / (end - start)

    def steps(self, window: Window) -> int:
        """How often the count rose in a window."""
        points = zip(self.times[1:], pairwise(self.joules), strict=True)
        return sum(
            window[0] < time <= window[1] and after > before for time, (before, after) in points
        )

    def _at(self, time: float) -> float:
        if len(self.times) < 2 or not self.times[0] <= time <= self.times[-1]:
            raise Meaningless("the meter's readings do not cover the launch")
        index = min(bisect_right(self.times, time), len(self.times) - 1)
        (t0, t1), (j0, j1) = self.times[index - 1 : index + 1], self.joules[index - 1 : index + 1]
        return j0 + (j1 - j0) * (time - t0) / (t1 - t0) if t1 > t0 else j1


@dataclass(frozen=True)
class Draw:
    """`watts` is the mean power of a run of `seconds`, above the `idle_watts` that the device draws anyway."""

    watts: float
    idle_watts: float
    seconds: float

    @property
    def joules(self) -> float:
        return self.watts * self.seconds


def draw(trace: Trace, idle: Window, run: Window, shortest: float) -> Draw:
    """What a run drew. `shortest` is the least number of seconds that the meter can resolve."""
    seconds = run[1] - run[0]
    if seconds < shortest:
        raise Meaningless(
            f"the run took {seconds:.2g} s, and this meter needs {shortest:g} s. Run more iterations"
        )
    part = (idle[1] - idle[0]) / _IDLE_PARTS
    edges = [idle[0] + part * number for number in range(_IDLE_PARTS)] + [idle[1]]
    idle_error = pstdev(map(trace.watts, pairwise(edges))) / sqrt(_IDLE_PARTS - 1)
    idle_watts, run_watts = trace.watts(idle), trace.watts(run)
    if run_watts - idle_watts <= max(2 * idle_error, idle_watts / 100):
        raise Meaningless(
            f"the run's {run_watts:.3g} W cannot be told from the idle {idle_watts:.3g} W"
        )
    return Draw(run_watts - idle_watts, idle_watts, seconds)
