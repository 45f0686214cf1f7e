"""The distribution of raw samples: a histogram for each result, on one axis."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from benchmark import models
from benchmark.core.units import format_quantity
from benchmark.pages.base.links import result_url
from benchmark.pages.plots.binning import Bins, bin_samples
from benchmark.pages.plots.figure import Attributes, Figure, escape
from benchmark.pages.visualize.charts.chart import Chart, rows_layout
from benchmark.pages.visualize.charts.data import Panel, Point
from benchmark.pages.visualize.charts.naming import label, varying_columns
from benchmark.pages.visualize.charts.ranking import by_interest, ranked

MOST_ROWS = 6
# Of the tallest bar, as a share of its row.
_HEIGHT = 0.6
# Of any bar, as a share of the tallest, so that a lone outlier can be seen.
_LEAST_HEIGHT = 0.04


def histogram_chart(panel: Panel) -> Chart | None:
    """None if no result has more than one sample."""
    candidates, which = by_interest(panel)
    points = _with_several_samples(candidates)
    if not points:
        return None
    shown = ranked(panel, points[:MOST_ROWS])
    samples = _load_samples(shown)
    low = min(float(values.min()) for values in samples.values())
    high = max(float(values.max()) for values in samples.values())
    axis_title, factor = panel.scale(max(abs(low), abs(high)))

    columns = varying_columns(shown, panel.points)
    traces = []
    labels = []
    medians = []
    for row, point in enumerate(shown):
        values = samples[point.id]
        traces.append(_trace(point, bin_samples(values, high - low), row, factor))
        labels.append(f"{label(point, columns)} ({len(values):,} samples)")
        medians.append(format_quantity(float(np.median(values)), panel.unit))

    row_pixels = max(64, 220 // len(shown))
    margin = (high - low) / 30 or abs(high) / 10 or 1
    span = ((low - margin) / factor, (high + margin) / factor)
    layout = rows_layout(axis_title, span, labels, medians, _HEIGHT / 2, row_pixels)
    layout["barmode"] = "overlay"
    figure = Figure(f"Histograms of {panel.title}", traces, layout, 56 + row_pixels * len(shown))

    caption = "All samples. Right: the median."
    rest = panel.total - len(shown)
    if rest:
        caption += f" The {len(shown)} {which} that have several; {rest:,} more not shown."
    return Chart(panel.title, caption, figure)


def _with_several_samples(points: Sequence[Point]) -> list[Point]:
    results = models.Result.objects.filter(pk__in=[point.id for point in points])
    sampled = results.filter(num_runs__gt=1, samples__isnull=False)
    ids = set(sampled.values_list("pk", flat=True))
    return [point for point in points if point.id in ids]


def _load_samples(points: Sequence[Point]) -> dict[int, NDArray[np.float64]]:
    rows = models.Samples.objects.filter(pk__in=[point.id for point in points])
    return {pk: np.frombuffer(packed, "<f8") for pk, packed in rows.values_list("pk", "packed")}


def _trace(point: Point, bins: Bins, row: int, factor: float) -> Attributes:
    hovers = []
    for count, start in zip(bins.counts.tolist(), bins.starts.tolist(), strict=True):
        low = format_quantity(start, point.unit)
        high = format_quantity(start + bins.width, point.unit)
        hovers.append(escape(f"{count:,} from {low} to {high}"))
    heights = np.maximum(bins.counts / bins.counts.max(), _LEAST_HEIGHT) * _HEIGHT
    return {
        "type": "bar",
        "x": (bins.middles / factor).tolist(),
        # The rows count downwards, so a bar that rises has a negative height.
        "y": (-heights).round(3).tolist(),
        "base": row + _HEIGHT / 2,
        "width": bins.width / factor,
        "marker": {"color": "var(--accent)", "line": {"width": 0}},
        "customdata": [result_url(point.id)] * len(hovers),
        "hoverinfo": "text",
        "hovertext": hovers,
    }
