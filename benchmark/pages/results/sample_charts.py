"""The figures of one result's samples: in the order measured, and as a histogram."""

from itertools import accumulate

import numpy as np

from benchmark.core.results.result import Result
from benchmark.pages.plots.axes import SampleAxis
from benchmark.pages.plots.binning import bin_samples
from benchmark.pages.plots.figure import Attributes, Figure
from benchmark.results.query.history import extremes

_MOST_POINTS = 1000
_MOST_MARKED_LAUNCHES = 50
_HEIGHT = 240


def in_order(result: Result) -> Figure:
    """A long run keeps the smallest and largest sample of each stretch, so no spike is lost."""
    samples = result.values or []
    axis = SampleAxis(samples, result.metric, result.unit)
    kept = np.array(sorted(extremes(samples, _MOST_POINTS)), int)
    trace: Attributes = {
        "x": (kept + 1).tolist(),
        "y": axis.values[kept].tolist(),
        "mode": "lines+markers",
        "line": {"width": 1},
        "marker": {"size": 4},
        "hovertemplate": f"Sample %{{x:,}}: {axis.hover('y')}<extra></extra>",
    }

    marks = _launch_marks(result.launches or [])
    if len(kept) < len(samples):
        stretch = len(samples) // (_MOST_POINTS // 2)
        title = f"Sample (the extremes of each {stretch:,})"
    elif marks:
        title = "Sample (a dotted line starts a launch)"
    else:
        title = "Sample, in the order measured"
    layout: Attributes = {
        "xaxis": {"title": {"text": title}, "showgrid": False, "zeroline": False},
        "yaxis": axis.layout,
        "shapes": marks,
    }
    return Figure("The samples in the order measured", [trace], layout, _HEIGHT)


def _launch_marks(launch_sizes: list[int]) -> list[Attributes]:
    """A dotted line between each launch and the next."""
    if len(launch_sizes) > _MOST_MARKED_LAUNCHES:
        return []
    line: Attributes = {
        "type": "line",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": "var(--muted)", "width": 1, "dash": "dot"},
    }
    return [line | {"x0": end + 0.5, "x1": end + 0.5} for end in accumulate(launch_sizes[:-1])]


def histogram(result: Result) -> Figure:
    axis = SampleAxis(result.values or [], result.metric, result.unit)
    bins = bin_samples(axis.values, float(np.ptp(axis.values)))
    trace: Attributes = {
        "type": "bar",
        "x": bins.middles.tolist(),
        "y": bins.counts.tolist(),
        "width": bins.width * 0.92,
        "hovertemplate": f"%{{y:,}} near {axis.hover('x')}<extra></extra>",
    }
    layout: Attributes = {"xaxis": axis.layout, "yaxis": {"title": {"text": "Samples"}}}
    return Figure("How the samples are distributed", [trace], layout, _HEIGHT)
