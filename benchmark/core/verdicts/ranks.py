"""Hodges-Lehmann estimates, with the exact intervals of the signed-rank and rank-sum tests.

The intervals are closed, which makes them cautious where values are tied.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Shift:
    """The truth lies beyond each bound at most at the error rate. Too few values give no bounds."""

    estimate: float
    bounds: tuple[float, float] | None


def paired_shift(differences: Floats, error: float) -> Shift:
    rows, columns = np.triu_indices(len(differences))
    averages = (differences[rows] + differences[columns]) / 2
    return _shift(averages, _signed_rank_tail(len(differences), error))


def unpaired_shift(control: Floats, treatment: Floats, error: float) -> Shift:
    differences = np.subtract.outer(treatment, control).ravel()
    return _shift(differences, _rank_sum_tail(len(control), len(treatment), error))


def _shift(candidates: Floats, tail: int) -> Shift:
    ordered = np.sort(candidates)
    middle = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    if not tail:
        return Shift(float(middle), None)
    low = float(ordered[tail - 1])
    high = float(ordered[-tail])
    return Shift(float(middle), (low, high))


@lru_cache(maxsize=1024)
def _signed_rank_tail(pairs: int, error: float) -> int:
    """How many of the statistic's lowest values have, together, a chance of at most `error`."""
    chances = np.zeros(pairs * (pairs + 1) // 4 + 1)
    chances[0] = 1
    for rank in range(1, pairs + 1):
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return int(np.searchsorted(np.cumsum(chances), error, side="right"))


@lru_cache(maxsize=1024)
def _rank_sum_tail(m: int, n: int, error: float) -> int:
    """The same for the rank sum of `m` and `n` values.

    Its counts are the coefficients of a Gaussian binomial. They are kept as whole numbers, since
    the subtractions would leave nothing of a float's precision.
    """
    counts = [1] + [0] * (m * n // 2)
    for step in range(1, min(m, n) + 1):
        drop = max(m, n) + step
        counts[drop:] = [
            count - earlier for count, earlier in zip(counts[drop:], counts, strict=False)
        ]
        for start in range(step):
            counts[start::step] = accumulate(counts[start::step])
    allowed = error * math.comb(m + n, m)
    return bisect_right(list(accumulate(counts)), allowed)
