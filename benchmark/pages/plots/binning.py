"""Sorts samples into the bins of a histogram."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Across the middle nine tenths of the samples, and across the whole axis.
_MOST_BINS_OF_BULK = 30
_MOST_BINS = 180


@dataclass(frozen=True)
class Bins:
    """Only those that hold a sample."""

    width: float
    starts: NDArray[np.float64]
    counts: NDArray[np.intp]

    @property
    def middles(self) -> NDArray[np.float64]:
        return self.starts + self.width / 2


def bin_samples(values: NDArray[np.float64], axis_length: float) -> Bins:
    """Bins that suit the bulk of the samples, but are wide enough to see on so long an axis."""
    low, high = np.percentile(values, [5, 95]).tolist()
    bins_of_bulk = min(_MOST_BINS_OF_BULK, 2 * math.sqrt(len(values)))
    width = max((high - low) / bins_of_bulk, axis_length / _MOST_BINS)
    if width <= abs(high) * 1e-12:
        # The samples are all alike, or differ only in their last digits. They get one bin.
        width = abs(high) / 100 or 1.0
    smallest = values.min()
    numbers, counts = np.unique(np.floor((values - smallest) / width), return_counts=True)
    return Bins(width, smallest + numbers * width, counts)
