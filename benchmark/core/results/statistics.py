"""The statistics of a result, by FAI-PEP's definitions."""

import math
import re
from collections.abc import Mapping, Sequence

from benchmark.core.fields import Count, Message, Number

# The one number that stands for a summary is the first of these that it has.
TYPICAL_STATISTICS = ("p50", "trimmed_mean", "mean")
_AS_SAMPLE = (*TYPICAL_STATISTICS, "p100")


class Summary(Message):
    """Statistics in the result's unit. One that is not known is None, never 0."""

    num_runs: Count | None = None
    mean: Number | None = None
    trimmed_mean: Number | None = None
    stdev: Number | None = None
    MAD: Number | None = None
    cv: Number | None = None
    p0: Number | None = None
    p10: Number | None = None
    p50: Number | None = None
    p90: Number | None = None
    p95: Number | None = None
    p99: Number | None = None
    p100: Number | None = None

    @property
    def typical(self) -> float | None:
        """The one number to show: the median, or the nearest thing to it that the tool gave."""
        return _first_known(vars(self), TYPICAL_STATISTICS)


STATISTICS = tuple(Summary.model_fields)
SPREADS = ("stdev", "MAD", "cv")
UNITLESS = ("num_runs", "cv")
# Budgets and a test's `statistics` may name any percentile, not only those of a Summary.
PERCENTILE = re.compile(r"p(100|[0-9][0-9]?(?:\.[0-9]{1,6})?)")


def has_meaning(statistic: str, num_runs: int | None) -> bool:
    """One sample shows no spread, though the first release stored zeros for it."""
    return num_runs != 1 or statistic not in SPREADS


def as_sample(statistics: Mapping[str, float | None]) -> float | None:
    """What a run that gave only a summary counts as among other runs. A peak has only a p100."""
    return _first_known(statistics, _AS_SAMPLE)


def _first_known(statistics: Mapping[str, float | None], names: Sequence[str]) -> float | None:
    for name in names:
        value = statistics.get(name)
        if value is not None:
            return value
    return None


def percentile(ordered: Sequence[float], percent: float) -> float:
    """Linear interpolation at index (n - 1) * percent / 100 of values that are already sorted."""
    index = (len(ordered) - 1) * percent / 100
    below = int(index)
    if below == index:
        return ordered[below]
    return ordered[below] + (ordered[below + 1] - ordered[below]) * (index - below)


def trimmed_mean(ordered: Sequence[float]) -> float:
    """The mean of sorted values, less floor(n / 4) at each end."""
    cut = len(ordered) // 4
    return math.fsum(ordered[cut : len(ordered) - cut]) / (len(ordered) - 2 * cut)


def variation(stdev: float | None, mean: float | None) -> float | None:
    """The coefficient of variation, which a mean at or next to zero does not have."""
    if stdev is None or not mean or abs(mean) * 1e30 < stdev:
        return None
    return stdev / mean


def summarize(values: Sequence[float]) -> Summary:
    """Every statistic of at least one value. `stdev` divides by n, and `MAD` is not scaled."""
    ordered = sorted(values)
    n = len(ordered)
    # Rounding must not move the mean of equal values off them, which would give them a spread.
    mean = min(max(math.fsum(ordered) / n, ordered[0]), ordered[-1])
    median = percentile(ordered, 50)
    stdev = math.dist(ordered, [mean] * n) / math.sqrt(n)
    return Summary(
        num_runs=n,
        mean=mean,
        trimmed_mean=trimmed_mean(ordered),
        stdev=stdev,
        MAD=percentile(sorted([abs(value - median) for value in ordered]), 50),
        cv=variation(stdev, mean),
        p0=ordered[0],
        p10=percentile(ordered, 10),
        p50=median,
        p90=percentile(ordered, 90),
        p95=percentile(ordered, 95),
        p99=percentile(ordered, 99),
        p100=ordered[-1],
    )
