"""Reduces a long run to levels over time, and those to its peak, its end and its drop."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, harmonic_mean, median
from typing import NamedTuple

from benchmark.core.results.metrics import SUSTAINED_RATIO, TIME_TO_THROTTLE, Better

MOST_WINDOWS = 360
# With fewer, the peak and the sustained level could not be told apart.
FEWEST_LEVELS = 6
# A run is throttled below this share of its peak speed.
THROTTLED_BELOW = 0.9
# A shorter window would take a scheduler's hiccup for a level.
_SHORTEST_WINDOW_SECONDS = 0.25
_FEWEST_WINDOWS = 20
# A level counts once it holds in most of so many neighbouring windows, so one decides nothing.
_NEIGHBOURS = 3
# Among fewer levels, two slow ones by chance would pass for throttling.
_FEWEST_LASTING = 5
# A level that stands for this long counts by itself, since a phone may be hot by the second.
_TRUSTED_SECONDS = 5
# A slowdown counts if it holds in most of a stretch that is this share of the run.
_LASTING_SHARE = 0.05


class Level(NamedTuple):
    # In seconds.
    moment: float
    value: float


@dataclass(frozen=True)
class Endurance:
    """`peak` and `sustained` are in the metric's own unit, so a latency's peak is its lowest."""

    peak: float
    sustained: float
    # The sustained speed as a share of the peak speed.
    ratio: float
    # None if it never was.
    throttled_at: float | None


def levels(samples: Sequence[Level], is_rate: bool = False) -> list[Level]:
    """The mean of each window of time that has any samples. They come in order."""
    first = samples[0].moment
    seconds = samples[-1].moment - first
    shortest = min(_SHORTEST_WINDOW_SECONDS, seconds / _FEWEST_WINDOWS)
    width = max(seconds / MOST_WINDOWS, shortest) or 1
    last_window = max(0, round(seconds / width) - 1)
    windows: dict[int, list[Level]] = {}
    for sample in samples:
        number = int((sample.moment - first) / width)
        windows.setdefault(min(number, last_window), []).append(sample)

    # Each sample of a rate is the same work in a different time.
    mean = harmonic_mean if is_rate else fmean
    means = []
    for window in windows.values():
        moments, values = zip(*window, strict=True)
        means.append(Level(fmean(moments), mean(values)))
    return means


def endurance(speeds: Sequence[Level], better: Better) -> Endurance:
    """`speeds` are above 0, and at least FEWEST_LEVELS."""
    values = [level.value for level in speeds]
    sustained = median(_last_quarter(speeds))
    best = max if better == "higher" else min
    seconds_each = (speeds[-1].moment - speeds[0].moment) / (len(speeds) - 1)
    neighbours = 1 if seconds_each >= _TRUSTED_SECONDS else _NEIGHBOURS
    peak = best(sustained, *_running_medians(values, neighbours))

    def share_of_peak(value: float) -> float:
        return value / peak if better == "higher" else peak / value

    throttled_at = None
    first_slow = _first_throttled([share_of_peak(value) for value in values], neighbours)
    if first_slow:
        throttled_at = (speeds[first_slow - 1].moment + speeds[first_slow].moment) / 2
    return Endurance(peak, sustained, share_of_peak(sustained), throttled_at)


def peak_name(metric: str, better: str) -> str:
    """A "peak latency" would be taken for the worst."""
    return f"peak_{metric}" if better == "higher" else f"best_{metric}"


def sustained_name(metric: str) -> str:
    return f"sustained_{metric}"


def figure_names(metric: str, better: str) -> tuple[str, str, str, str]:
    """The metrics that a sustained run makes of a speed."""
    return peak_name(metric, better), sustained_name(metric), SUSTAINED_RATIO, TIME_TO_THROTTLE


def made_by_sustained_run(metrics: Iterable[str]) -> set[str]:
    """The names of all that it might make of these."""
    names: set[str] = set()
    for metric in metrics:
        names.update(figure_names(metric, "higher"), figure_names(metric, "lower"))
    return names


def _last_quarter(speeds: Sequence[Level]) -> list[float]:
    """By time, since a slow program reports less often."""
    begins = speeds[-1].moment - (speeds[-1].moment - speeds[0].moment) / 4
    count = sum(level.moment >= begins for level in speeds)
    return [level.value for level in speeds[-max(count, _NEIGHBOURS) :]]


def _running_medians(values: Sequence[float], width: int) -> list[float]:
    """One for each value from which `width` of them are left."""
    return [median(values[start : start + width]) for start in range(len(values) - width + 1)]


def _first_throttled(shares: Sequence[float], neighbours: int) -> int | None:
    """The level at which a lasting slowdown begins. A slow start is none."""
    shortest = min(_FEWEST_LASTING, len(shares) // 2)
    stretch = max(shortest, round(_LASTING_SHARE * len(shares)))
    nearby = _running_medians(shares, neighbours)
    has_been_fast = False
    for position, lasting in enumerate(_running_medians(shares, stretch)):
        if nearby[position] >= THROTTLED_BELOW:
            has_been_fast = True
        elif has_been_fast and max(shares[position], lasting) < THROTTLED_BELOW:
            return position
    return None
