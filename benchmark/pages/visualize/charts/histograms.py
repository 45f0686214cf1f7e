"""The distribution of raw samples: a histogram for each result, on one axis."""

import numpy as np
from numpy.typing import NDArray

from benchmark import models
from benchmark.core.units import format_quantity
from benchmark.pages.base.links import result_page
from benchmark.pages.plots.figure import Attributes, Figure, plain
from benchmark.pages.visualize.charts.bars import rows_layout
from benchmark.pages.visualize.charts.data import Chart, Panel, Point, label, varying

MOST_ROWS = 6
_MOST_BINS = 180
_HEIGHT = 0.6


def distribution(panel: Panel) -> Chart | None:
    """None if no result has more than one sample."""
    sampled = models.Result.objects.filter(
        pk__in=[p.id for p in panel.points], num_runs__gt=1, samples__isnull=False
    )
    ids = set(sampled.values_list("pk", flat=True))
    points = [point for point in panel.points if point.id in ids]
    if not points:
        return None
    is_net = points[0].scope == "net"
    shown = sorted(points[:MOST_ROWS] if is_net else points, key=lambda point: -point.value)[
        :MOST_ROWS
    ]
    packed = dict(
        models.Samples.objects.filter(pk__in=[point.id for point in shown]).values_list(
            "pk", "packed"
        )
    )
    samples = [np.frombuffer(packed[point.id], "<f8") for point in shown]
    low, high = (
        min(float(values.min()) for values in samples),
        max(float(values.max()) for values in samples),
    )
    axis, factor = panel.scale(max(abs(low), abs(high)))
    data = [
        _histogram(point, values, place, high - low, factor)
        for place, (point, values) in enumerate(zip(shown, samples, strict=True))
    ]
    columns = varying(shown, panel.points)
    labels = [
        f"{label(point, columns)} ({len(values):,} samples)"
        for point, values in zip(shown, samples, strict=True)
    ]
    medians = [format_quantity(float(np.median(values)), panel.unit) for values in samples]
    row_pixels = max(64, 220 // len(shown))
    margin = (high - low) / 30 or abs(high) / 10 or 1
    span = ((low - margin) / factor, (high + margin) / factor)
    layout = rows_layout(axis, span, labels, medians, _HEIGHT / 2, row_pixels) | {
        "barmode": "overlay"
    }
    part = f" of the {len(shown)} {'newest' if is_net else 'largest'} of {len(points):,}" * (
        len(shown) < len(points)
    )
    figure = Figure(f"Histograms of {panel.title}", data, layout, 56 + row_pixels * len(shown))
    return Chart(panel.title, f"All samples{part}. Right: the median.", figure)


def _histogram(
    point: Point, values: NDArray[np.float64], place: int, span: float, factor: float
) -> Attributes:
    """Bins suit the bulk of the samples, but are wide enough to see, and a lone outlier is tall enough."""
    low, high = np.percentile(values, [5, 95])
    width = float(
        max((high - low) / min(30, len(values) ** 0.5 * 2), span / _MOST_BINS)
        or abs(high) / 100
        or 1
    )
    bins, counts = np.unique(np.floor((values - values.min()) / width), return_counts=True)
    starts = (values.min() + bins * width).tolist()
    return {
        "type": "bar",
        "x": [(start + width / 2) / factor for start in starts],
        "y": (-np.maximum(counts / counts.max(), 0.04) * _HEIGHT).round(3).tolist(),
        "base": place + _HEIGHT / 2,
        "width": width / factor,
        "marker": {"color": "var(--accent)", "line": {"width": 0}},
        "customdata": [result_page(point.id)] * len(starts),
        "hoverinfo": "text",
        "hovertext": [
            plain(
                f"{count:,} from {format_quantity(start, point.unit)} to {format_quantity(start + width, point.unit)}"
            )
            for count, start in zip(counts.tolist(), starts, strict=True)
        ],
    }
