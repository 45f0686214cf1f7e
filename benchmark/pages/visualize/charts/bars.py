"""Ranked bars with their spread."""

from collections.abc import Sequence

from django.urls import reverse

from benchmark.core.units import format_quantity
from benchmark.pages.base.links import Link, result_url
from benchmark.pages.plots.figure import Attributes, Figure, escape
from benchmark.pages.visualize.charts.chart import Chart, rows_layout
from benchmark.pages.visualize.charts.data import Panel, Point
from benchmark.pages.visualize.charts.naming import label, statistic_title, varying_columns
from benchmark.pages.visualize.charts.ranking import best_of, ranked, ranking_word

_ROW_PIXELS = 32
_LABEL_OFFSET = 0.14
# The opacity of the bars beside the best.
_FADED = 0.55


def bar_chart(panel: Panel, most: int) -> Chart:
    shown = ranked(panel, panel.points)[:most]
    best = {point.id for point in best_of(panel, panel.points)}
    columns = varying_columns(shown, panel.points)
    labels = [label(point, columns) for point in shown]
    values = [_value(point, is_best=point.id in best) for point in shown]
    axis_title, factor = panel.scale(max(abs(point.value) for point in shown))

    ends: list[float] = [0]
    for point in shown:
        ends.append(point.value)
        ends += point.spread or ()
    right_edge = max(ends)
    largest = max(point.value for point in shown)
    if largest > 0:
        # One noisy result must not shrink every bar to nothing: its whisker runs off the edge.
        right_edge = min(right_edge, 2 * largest)
    span = (min(ends) / factor, right_edge / factor)
    layout = rows_layout(axis_title, span, labels, values, _LABEL_OFFSET, _ROW_PIXELS)
    layout["hovermode"] = "y"

    spoken = "; ".join(f"{name} {value}" for name, value in zip(labels, values, strict=True))
    traces = [_bars(shown, labels, factor, best), _whiskers(shown, factor)]
    figure = Figure(f"{panel.title}: {spoken}", traces, layout, 64 + _ROW_PIXELS * len(shown))
    link = None
    if shown[0].scope == "operator":
        link = Link("Model graph", reverse("result-graph", args=[shown[0].id]))
    caption = _caption(panel, shown, is_cut=right_edge < max(ends))
    return Chart(panel.title, caption, figure, link=link)


def _value(point: Point, is_best: bool) -> str:
    value = format_quantity(point.value, point.unit)
    if is_best:
        return f"{value} (best)"
    return value


def _bars(
    points: Sequence[Point], labels: Sequence[str], factor: float, best: set[int]
) -> Attributes:
    marker: Attributes = {"color": "var(--accent)"}
    if best:
        marker["opacity"] = [1 if point.id in best else _FADED for point in points]
    return {
        "type": "bar",
        "orientation": "h",
        "x": [point.value / factor for point in points],
        "y": list(range(len(points))),
        "width": 0.3,
        "marker": marker,
        "hoverinfo": "text",
        "hovertext": [_hover(point, name) for point, name in zip(points, labels, strict=True)],
        "customdata": [result_url(point.id) for point in points],
    }


def _whiskers(points: Sequence[Point], factor: float) -> Attributes:
    """One line, which each None breaks."""
    xs: list[float | None] = []
    ys: list[int | None] = []
    for row, point in enumerate(points):
        if point.spread:
            low, high = point.spread
            xs += [low / factor, high / factor, None]
            ys += [row, row, None]
    line = {"color": "var(--text)", "width": 1}
    return {
        "x": xs,
        "y": ys,
        "mode": "lines+markers",
        "line": line,
        "marker": {"symbol": "line-ns", "size": 6, "line": line},
        "hoverinfo": "skip",
    }


def _hover(point: Point, name: str) -> str:
    lines = [name, f"{statistic_title([point])} {format_quantity(point.value, point.unit)}"]
    if point.spread:
        low = format_quantity(point.p10, point.unit, like=point.value)
        high = format_quantity(point.p90, point.unit, like=point.value)
        lines.append(f"p10 to p90: {low} to {high}")
    return "<br>".join(escape(line) for line in lines)


def _caption(panel: Panel, shown: Sequence[Point], is_cut: bool) -> str:
    caption = f"{statistic_title(shown)}."
    rest = panel.total - len(shown)
    if rest:
        caption += f" The {len(shown)} {ranking_word(panel)}; {rest:,} more not shown."
    if any(point.spread for point in shown):
        caption += " Whiskers: p10 to p90."
    if is_cut:
        caption += " Some run off the chart."
    return caption
