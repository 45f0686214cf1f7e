"""Finds the point at which a series changed.

Real series are autocorrelated, so a change point is only a candidate, which a comparison confirms.
"""

import math
import random
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from statistics import median

WINDOW = 30
# The fewest points on either side of a lasting change.
_BEFORE = 5
_AFTER = 3
_ERROR = 0.001
_PERMUTATIONS = 10_000
_SMALLEST_CHANGE = 0.02
# A single point counts if it is this many robust standard deviations off, and at least this far.
_OUTLIER_DEVIATIONS = 8
_SMALLEST_JUMP = 0.05
# Turns the median absolute deviation of normal values into their standard deviation.
_MAD_TO_STDEV = 1.4826


@dataclass(frozen=True)
class ChangePoint:
    """`index` is the first point after the change. The levels on either side are medians."""

    index: int
    before: float
    after: float


def find_change_point(values: Sequence[float]) -> ChangePoint | None:
    """A lasting change among the last points, or else a last point that lies far off the rest."""
    first = max(len(values) - WINDOW, 0)
    window = values[first:]
    index = _lasting_change(window)
    if not index and _ends_with_outlier(window):
        index = len(window) - 1
    if not index:
        return None
    before = median(window[:index])
    after = median(window[index:])
    if abs(after - before) < _SMALLEST_CHANGE * abs(before):
        return None
    return ChangePoint(first + index, before, after)


def find_early_jump(earlier: Sequence[float], values: Sequence[float]) -> ChangePoint | None:
    """A last point that lies far off a level which is too new to have shown its own noise.

    The points before that level lend theirs.
    """
    *past, last = values
    if not 0 < len(past) < _BEFORE:
        return None
    lacking = _BEFORE - len(past)
    lent = earlier[-lacking:]
    if not lent or not median(lent):
        return None
    scale = median(past) / median(lent)
    scaled = [value * scale for value in lent]
    if not _ends_with_outlier([*scaled, *values]):
        return None
    return ChangePoint(len(past), median(past), last)


def _lasting_change(values: Sequence[float]) -> int | None:
    if len(values) < _BEFORE + _AFTER:
        return None
    score, index = _best_split(_ranks(values))
    # No threshold is as low as 3, and most series never get there, so they need no shuffles.
    if score <= 3 or score <= _threshold(len(values)):
        return None

    # Ranks pull a split towards the middle, but the comparison that follows needs the very builds
    # on either side of the change. So it goes where the points lie closest to the two levels.
    before = median(values[:index])
    after = median(values[index:])
    costs = [abs(value - before) - abs(value - after) for value in values[:-1]]
    misfits = list(accumulate(costs))
    return misfits.index(min(misfits)) + 1


def _ranks(values: Sequence[float]) -> list[float]:
    """Ties share their middle rank, which only makes the threshold stricter."""
    ordered = sorted(values)
    ranks = []
    for value in values:
        first = bisect_left(ordered, value)
        last = bisect_right(ordered, value) - 1
        ranks.append((first + last) / 2)
    return ranks


def _best_split(ranks: Sequence[float]) -> tuple[float, int]:
    """The largest standardised rank sum of the points before a split, and that split."""
    points = len(ranks)
    sums = list(accumulate(ranks))
    scores = []
    for split in range(_BEFORE, points - _AFTER + 1):
        expected = split * (points - 1) / 2
        spread = math.sqrt(split * (points - split) * (points + 1) / 12)
        scores.append((abs(sums[split - 1] - expected) / spread, split))
    return max(scores)


@cache
def _threshold(points: int) -> float:
    """The score that one in a thousand shuffles of so many points exceeds."""
    shuffler = random.Random(points)
    scores = []
    for _ in range(_PERMUTATIONS):
        score, _ = _best_split(shuffler.sample(range(points), points))
        scores.append(score)
    return sorted(scores)[-int(_ERROR * _PERMUTATIONS)]


def _ends_with_outlier(values: Sequence[float]) -> bool:
    if len(values) <= _BEFORE:
        return False
    *past, last = values
    centre = median(past)
    deviations = [abs(value - centre) for value in past]
    reach = max(
        _OUTLIER_DEVIATIONS * _MAD_TO_STDEV * median(deviations),
        # A few points can be close by luck, so the farthest of them has a say as well.
        3 * max(deviations),
        _SMALLEST_JUMP * abs(centre),
    )
    return abs(last - centre) > reach
