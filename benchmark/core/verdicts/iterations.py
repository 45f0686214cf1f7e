"""Reduces the iterations of a launch, or of a pair that took turns, to one number.

There are two ways. The typical iteration is the sharper, but is blind to a change in a few of
them. The means of five iterations see that, at the price of more noise.
"""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmark.core.results.statistics import Summary

MEAN_WINDOW = 5
# Each iteration is held against those of the other side that lie this near to it in the order.
_NEIGHBOURS = 2
# A log ratio this far from the others' centre counts half.
_CAUCHY_SCALE = 0.025
_REWEIGHTINGS = 20


def mean_value(values: Sequence[float]) -> float:
    """The median of the means of every five iterations in a row, which one stall moves little."""
    return median(_means(values))


def launch_value(values: Sequence[float]) -> float:
    """The one number of a stored launch."""
    if len(values) < 2 * MEAN_WINDOW:
        # In so few iterations, a slow start would pass for a pattern.
        return median(values)
    return mean_value(values)


def summary_value(summary: Summary) -> float | None:
    """The same for a launch that gave no samples."""
    return summary.typical if summary.mean is None else summary.mean


def typical_change(control: Sequence[float], treatment: Sequence[float]) -> float | None:
    """The change at which the ratios of neighbouring iterations lie thickest.

    Disturbed iterations scatter widely, so they count for little even if they are half of all.
    """
    if min(*control, *treatment) <= 0:
        return None
    before = np.log(control)
    after = np.log(treatment)
    parts = [after - before]
    for offset in range(1, _NEIGHBOURS + 1):
        parts += [after[offset:] - before[:-offset], after[:-offset] - before[offset:]]
    ratios = np.concatenate(parts)
    centre = np.median(ratios)
    for _ in range(_REWEIGHTINGS):
        weights = 1 / (1 + ((ratios - centre) / _CAUCHY_SCALE) ** 2)
        centre = np.average(ratios, weights=weights)
    return _as_change(float(centre))


def mean_change(control: Sequence[float], treatment: Sequence[float]) -> float | None:
    """The same from the means of every five iterations in a row."""
    return typical_change(_means(control), _means(treatment))


def _as_change(log_ratio: float) -> float | None:
    # Past this, a change would not survive the way back to its logarithm.
    return math.expm1(log_ratio) if abs(log_ratio) < 30 else None


def _means(values: Sequence[float]) -> list[float]:
    windows = sliding_window_view(values, min(MEAN_WINDOW, len(values)))
    return list(windows.mean(axis=1).tolist())
