"""An axis of samples, in the unit that suits their median."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from benchmark.core.units import display_unit
from benchmark.pages.plots.figure import Attributes, escape


class SampleAxis:
    def __init__(self, samples: Sequence[float], metric: str, unit: str) -> None:
        stored = np.array(samples)
        symbol, factor = display_unit(float(np.median(stored)), unit)
        self.values: NDArray[np.float64] = stored / factor
        self._metric = escape(metric)
        self._symbol = "" if symbol == "count" else escape(symbol)

    @property
    def layout(self) -> Attributes:
        title = self._metric
        if self._symbol:
            title += f" ({self._symbol})"
        return {"title": {"text": title}, "zeroline": False}

    def hover(self, coordinate: str) -> str:
        """The part of a hover's template that shows a point's "x" or "y" with its unit."""
        return f"%{{{coordinate}:.4~g}} {self._symbol}"
