"""Ranked bars with their spread."""

from collections.abc import Sequence

from benchmark.core.units import format_quantity
from benchmark.pages.base.links import Link, result_page
from benchmark.pages.plots.figure import Attributes, Figure, plain
from benchmark.pages.visualize.charts.data import (
    Chart,
    Panel,
    Point,
    label,
    statistic_title,
    varying,
)

MOST_BARS = 8
_ROW_PIXELS, _LABEL_PIXELS = 32, 20


def bars(panel: Panel, most: int = MOST_BARS) -> Chart:
    shown = sorted(panel.points, key=lambda point: -point.value)[:most]
    columns = varying(shown, panel.points)
    labels = [label(point, columns) for point in shown]
    axis, factor = panel.scale(max(abs(point.value) for point in shown))
    places = list(range(len(shown)))
    values = [format_quantity(point.value, panel.unit) for point in shown]
    hover = {
        "hoverinfo": "text",
        "hovertext": [_hover(point, name) for point, name in zip(shown, labels, strict=True)],
        "customdata": [result_page(point.id) for point in shown],
    }
    bar: Attributes = {
        "type": "bar",
        "orientation": "h",
        "width": 0.3,
        "marker": {"color": "var(--accent)"},
    }
    spreads = [(place, *point.spread) for place, point in enumerate(shown) if point.spread]
    whiskers: Attributes = {
        "x": [x for _, low, high in spreads for x in (low / factor, high / factor, None)],
        "y": [y for place, *_ in spreads for y in (place, place, None)],
        "mode": "lines+markers",
        "line": {"color": "var(--text)", "width": 1},
        "marker": {"symbol": "line-ns", "size": 6, "line": {"color": "var(--text)", "width": 1}},
        "hoverinfo": "skip",
    }
    data = [bar | hover | {"x": [point.value / factor for point in shown], "y": places}, whiskers]
    ends = [
        0,
        *(point.value for point in shown),
        *(end for _, *spread in spreads for end in spread),
    ]
    # One noisy result must not shrink every bar to nothing: its whisker runs off the edge.
    reach = min(max(ends), max(shown[0].value * 2, 0) or max(ends))
    layout = rows_layout(
        axis, (min(ends) / factor, reach / factor), labels, values, 0.14, _ROW_PIXELS
    )
    layout["hovermode"] = "y"
    part = f", top {len(shown)} of {len(panel.points):,}" if len(shown) < len(panel.points) else ""
    caption = f"{statistic_title(shown)}{part}." + " Whiskers: p10 to p90." * bool(spreads)
    caption += " Some run off the chart." * (reach < max(ends))
    spoken = "; ".join(f"{name} {value}" for name, value in zip(labels, values, strict=True))
    figure = Figure(f"{panel.title}: {spoken}", data, layout, 64 + _ROW_PIXELS * len(shown))
    graph = Link("Model graph", f"{result_page(shown[0].id)}/graph")
    return Chart(panel.title, caption, figure, link=graph if shown[0].scope == "operator" else None)


def rows_layout(
    axis: str,
    span: tuple[float, float],
    labels: Sequence[str],
    values: Sequence[str],
    label_offset: float,
    row_pixels: float,
) -> Attributes:
    """Rows from the top down, each with its name above it, where a phone has room, and its value on the right."""
    above = {
        "xref": "paper",
        "x": 0,
        "xanchor": "left",
        "yanchor": "bottom",
        "showarrow": False,
        "borderpad": 0,
    }
    low, high = span
    return {
        "margin": {"b": 44},
        "showlegend": False,
        "dragmode": False,
        "xaxis": {
            "title": {"text": plain(axis)},
            "fixedrange": True,
            "showgrid": False,
            "showline": True,
        }
        | {"range": [low, high + ((high - low) / 50 or 1)]}
        | {
            "ticks": "outside",
            "tickcolor": "var(--line)",
            "zeroline": False,
            "exponentformat": "none",
        },
        "yaxis": {
            "range": [len(labels) - 0.6, -label_offset - _LABEL_PIXELS / row_pixels],
            "side": "right",
            "tickvals": list(range(len(values))),
            "ticktext": [plain(value) for value in values],
            "tickfont": {"color": "var(--text)"},
            "ticklabelstandoff": 6,
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
        "annotations": [
            above
            | {"y": place - label_offset, "text": plain(text), "font": {"color": "var(--text)"}}
            for place, text in enumerate(labels)
        ],
    }


def _hover(point: Point, name: str) -> str:
    lines = [name, f"{statistic_title([point])} {format_quantity(point.value, point.unit)}"]
    if point.spread:
        low, high = (format_quantity(value, point.unit, like=point.value) for value in point.spread)
        lines.append(f"p10 to p90: {low} to {high}")
    return "<br>".join(map(plain, lines))
