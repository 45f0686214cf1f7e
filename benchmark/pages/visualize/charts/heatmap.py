"""A heat map: devices or a matrix parameter across, and all else that varies down."""

import math
from collections.abc import Sequence

from benchmark.core.units import format_quantity
from benchmark.pages.base.links import result_page, shorten
from benchmark.pages.plots.figure import Attributes, Figure, plain
from benchmark.pages.visualize.charts.data import (
    Chart,
    Panel,
    Point,
    label,
    statistic_title,
    varying,
)
from benchmark.results.query.columns import PARAMETER
from benchmark.results.query.parameters import natural

MOST_ROWS, MOST_COLUMNS = 30, 12


def choices_across(points: Sequence[Point]) -> list[str]:
    """The columns that could lie across, the most likely first."""
    columns = varying(points)
    # A lone device gives way to a matrix.
    first = ["device"] if "device" in columns else []
    parameters = [name for name in columns if name.startswith(PARAMETER)]
    return list(
        dict.fromkeys(
            [*first, *parameters, "device", *sorted(columns, key=lambda name: name == "type")]
        )
    )


def heatmap(panel: Panel, across: str) -> Chart:
    down = [name for name in varying(panel.points) if name != across]
    if across == "device" and "device_hash" in down:
        # Two phones of one kind are two columns, not two rows.
        down.remove("device_hash")
        heads = ["device", "device_hash"]
    else:
        heads = [across]
    down = down or ["device" if across == "model" else "model"]
    ordered = (
        panel.points
        if panel.points[0].scope == "net"
        else sorted(panel.points, key=lambda point: -point.value)
    )
    cells = {(_key(point, down), _key(point, heads)): point for point in ordered}
    rows, columns = ({key[side]: point for key, point in cells.items()} for side in (0, 1))
    ys, xs = (
        sorted(list(keys)[:most], key=_order)
        for keys, most in ((rows, MOST_ROWS), (columns, MOST_COLUMNS))
    )
    grid = [[cells.get((y, x)) for x in xs] for y in ys]
    # Models differ by orders of magnitude, which a linear scale would show as one dark cell.
    is_logarithmic = all(point.value > 0 for point in panel.points)
    trace: Attributes = {
        "type": "heatmap",
        "z": [
            [p and (math.log(p.value) if is_logarithmic else p.value) for p in row] for row in grid
        ],
        "text": [
            [plain(format_quantity(p.value, panel.unit)) if p else "–" for p in row] for row in grid
        ],
        "hovertext": [[p and plain(label(p, [*down, *heads])) for p in row] for row in grid],
        "customdata": [[p and result_page(p.id) for p in row] for row in grid],
        "texttemplate": "%{text}",
        "textfont": {"size": 12, "color": "var(--text)"},
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorscale": [[0, "var(--tint)"], [1, "var(--heat)"]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    layout: Attributes = {
        "xaxis": _axis([label(columns[x], heads) for x in xs]) | {"side": "top"},
        "yaxis": _axis([label(rows[y], down) for y in ys]) | {"autorange": "reversed"},
        "dragmode": False,
    }
    caption = (
        f"{statistic_title(panel.points)}. Stronger colour is larger; a dash was not measured."
    )
    if len(ys) < len(rows) or len(xs) < len(columns):
        caption += (
            f" Shows {len(ys)} of {len(rows):,} rows and {len(xs)} of {len(columns):,} columns."
        )
    figure = Figure(f"Heat map of {panel.title}", [trace], layout, 64 + 28 * len(ys))
    return Chart(panel.title, caption, figure, is_wide=True, least_width=200 + 130 * len(xs))


def _key(point: Point, columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(point.names.get(name, "") for name in columns)


def _order(key: tuple[str, ...]) -> list[tuple[float, str]]:
    return [natural(text) for text in key]


def _axis(labels: Sequence[str]) -> Attributes:
    ticks = {
        "tickvals": list(range(len(labels))),
        "ticktext": [plain(shorten(text, 48)) for text in labels],
    }
    look = {
        "tickfont": {"color": "var(--text)"},
        "ticklabelstandoff": 6,
        "showgrid": False,
        "zeroline": False,
    }
    return {**ticks, **look, "ticks": "", "fixedrange": True}
