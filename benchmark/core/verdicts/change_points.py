"""Finds the point at which a series changed. Real series are autocorrelated, so this only nominates."""

import math
import random
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from statistics import median

WINDOW = 30
_BEFORE, _AFTER = 5, 3
_ERROR = 0.001
_PERMUTATIONS = 10_000
_SMALLEST_STEP = 0.02
# A single point counts if it is this many robust standard deviations off, and at least this far.
_FAR, _SMALLEST_JUMP = 8, 0.05


@dataclass(frozen=True)
class Step:
    """`index` is the first point after the change. `before` and `after` are the medians on either side."""

    index: int
    before: float
    after: float


def find_step(values: Sequence[float]) -> Step | None:
    """A lasting step among the last points, or else a last point that lies far outside those before it."""
    first = max(len(values) - WINDOW, 0)
    window = values[first:]
    index = _lasting(window) or _jump(window)
    if not index:
        return None
    step = Step(first + index, median(window[:index]), median(window[index:]))
    return step if abs(step.after - step.before) >= _SMALLEST_STEP * abs(step.before) else None


def find_early_jump(earlier: Sequence[float], values: Sequence[float]) -> Step | None:
    """A last point that lies far off a level which is too new to have shown its own noise.

    The points before that level lend theirs.
    """
    *past, last = values
    lent = earlier[len(past) - _BEFORE :]
    if not 0 < len(past) < _BEFORE or not lent or not median(lent):
        return None
    scale = median(past) / median(lent)
    if not _jump([*(value * scale for value in lent), *values]):
        return None
    return Step(len(past), median(past), last)


def _lasting(values: Sequence[float]) -> int | None:
    if len(values) < _BEFORE + _AFTER:
        return None
    ordered = sorted(values)
    # Ties share their middle rank, which only makes the threshold stricter.
    score, index = _best_split(
        [(bisect_left(ordered, v) + bisect_right(ordered, v) - 1) / 2 for v in values]
    )
    # No threshold is as low as 3, and most series never get there.
    if score <= 3 or score <= _threshold(len(values)):
        return None
    # Ranks pull a split towards the middle, and the comparison that follows needs the very builds on either side of
    # the step. So it is placed where the points lie closest to the two levels.
    before, after = median(values[:index]), median(values[index:])
    misfit = list(accumulate(abs(value - before) - abs(value - after) for value in values[:-1]))
    return misfit.index(min(misfit)) + 1


def _best_split(ranks: Sequence[float]) -> tuple[float, int]:
    """The largest standardised rank sum of the points before a split, and that split."""
    n, sums = len(ranks), list(accumulate(ranks))
    return max(
        (abs(sums[k - 1] - k * (n - 1) / 2) / math.sqrt(k * (n - k) * (n + 1) / 12), k)
        for k in range(_BEFORE, n - _AFTER + 1)
    )


@cache
def _threshold(points: int) -> float:
    """The score that one in a thousand shuffles of so many points exceeds."""
    shuffler = random.Random(points)
    scores = sorted(
        _best_split(shuffler.sample(range(points), points))[0] for _ in range(_PERMUTATIONS)
    )
    return scores[-int(_ERROR * _PERMUTATIONS)]


def _jump(values: Sequence[float]) -> int | None:
    *past, last = values or [0]
    if len(past) < _BEFORE:
        return None
    centre = median(past)
    deviations = [abs(value - centre) for value in past]
    # A few points can be close by luck, so the farthest of them has a say as well.
    reach = max(
        _FAR * 1.4826 * median(deviations), 3 * max(deviations), _SMALLEST_JUMP * abs(centre)
    )
    return len(past) if abs(last - centre) > reach else None
