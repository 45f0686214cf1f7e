"""A heat map: devices or a matrix parameter across, and all else that varies down."""

import math
from collections.abc import Callable, Iterable, Sequence

from benchmark.core.units import format_quantity
from benchmark.pages.base.links import result_url
from benchmark.pages.base.wording import shorten
from benchmark.pages.plots.figure import Attributes, Figure, escape
from benchmark.pages.visualize.charts.chart import Chart
from benchmark.pages.visualize.charts.data import Panel, Point
from benchmark.pages.visualize.charts.naming import label, statistic_title, varying_columns
from benchmark.pages.visualize.charts.ranking import best_of, ranked, ranking_word
from benchmark.results.query.columns import PARAMETER
from benchmark.results.query.parameters import natural

MOST_ROWS = 50
MOST_COLUMNS = 50
# Enough to fill the map twice, since a row's other cells may rank far behind its best.
MOST_POINTS = 2 * MOST_ROWS * MOST_COLUMNS
_COLUMN_PIXELS = 84

# The values that the points of one row, or of one column, have in common.
_Key = tuple[str, ...]
# None is a cell that was not measured.
_Grid = list[list[Point | None]]


def choices_across(points: Sequence[Point]) -> list[str]:
    """The columns that could lie across, the most likely first."""
    varying = varying_columns(points)
    parameters = [name for name in varying if name.startswith(PARAMETER)]
    likely = ["device", *parameters]
    if "device" not in varying and "device_hash" not in varying:
        # A lone device gives way to a matrix.
        likely = [*parameters, "device"]
    operators_last = sorted(varying, key=lambda name: name == "type")
    return list(dict.fromkeys(likely + operators_last))


def heatmap_chart(panel: Panel, x: str) -> Chart:
    down, across = _split_columns(panel, x)
    cells: dict[tuple[_Key, _Key], Point] = {}
    for point in ranked(panel, panel.points):
        cells.setdefault((_key(point, down), _key(point, across)), point)
    # Each row and column is ranked by its best point, which also names it.
    rows = _leaders(cells.values(), down)
    columns = _leaders(cells.values(), across)

    shown_rows = sorted(list(rows)[:MOST_ROWS], key=_natural_order)
    shown_columns = sorted(list(columns)[:MOST_COLUMNS], key=_natural_order)
    grid: _Grid = []
    for row in shown_rows:
        grid.append([cells.get((row, column)) for column in shown_columns])
    best = _best_cells(panel, grid, by_column=x == "device")

    row_labels = [label(rows[row], down) for row in shown_rows]
    column_labels = [label(columns[column], across) for column in shown_columns]
    layout: Attributes = {
        "xaxis": _axis(column_labels) | {"side": "top", "range": [-0.5, len(shown_columns) - 0.5]},
        "yaxis": _axis(row_labels) | {"range": [len(shown_rows) - 0.5, -0.5]},
        "shapes": _outlines(grid, best),
        "dragmode": False,
    }
    trace = _trace(panel, grid, down + across)
    figure = Figure(f"Heat map of {panel.title}", [trace], layout, 64 + 28 * len(shown_rows))

    caption = f"{statistic_title(panel.points)}. Stronger colour is larger."
    if len(best) == 1:
        caption += f" The best is outlined: {label(best[0], down + across)}."
    elif best:
        caption += " The best are outlined."
    caption += _note_on_rest(panel, len(rows), len(columns))
    least_width = 200 + _COLUMN_PIXELS * len(shown_columns)
    return Chart(panel.title, caption, figure, is_wide=True, least_width=least_width)


def _leaders(best_first: Iterable[Point], columns: Sequence[str]) -> dict[_Key, Point]:
    leaders: dict[_Key, Point] = {}
    for point in best_first:
        leaders.setdefault(_key(point, columns), point)
    return leaders


def _best_cells(panel: Panel, grid: _Grid, by_column: bool) -> list[Point]:
    """With devices across, each has its own best."""
    if not by_column or len(grid) == 1:
        return best_of(panel, panel.points)
    best = []
    for column in zip(*grid, strict=True):
        best += best_of(panel, [point for point in column if point])
    return best


def _outlines(grid: _Grid, points: Sequence[Point]) -> list[Attributes]:
    ids = {point.id for point in points}
    line = {"color": "var(--text)", "width": 2}
    outlines: list[Attributes] = []
    for y, row in enumerate(grid):
        for x, point in enumerate(row):
            if point and point.id in ids:
                corners = {"x0": x - 0.49, "x1": x + 0.49, "y0": y - 0.45, "y1": y + 0.45}
                outlines.append({"type": "rect", "line": line, **corners})
    return outlines


def _note_on_rest(panel: Panel, rows: int, columns: int) -> str:
    word = ranking_word(panel)
    loaded = len(panel.points)
    note = " A dash was not measured."
    if loaded < panel.total:
        note = (
            f" A dash was not measured, or is not among the {loaded:,} {word} of {panel.total:,}."
        )
    if rows > MOST_ROWS:
        note += f" The {MOST_ROWS} {word} rows; {rows - MOST_ROWS:,} more not shown."
    if columns > MOST_COLUMNS:
        note += f" The {MOST_COLUMNS} {word} columns; {columns - MOST_COLUMNS:,} more not shown."
    return note


def _split_columns(panel: Panel, x: str) -> tuple[list[str], list[str]]:
    """The columns whose values run down the map, and those whose values run across it."""
    down = [name for name in varying_columns(panel.points) if name != x]
    across = [x]
    if x == "device" and "device_hash" in down:
        # Two phones of one kind are two columns, not two rows.
        down.remove("device_hash")
        across.append("device_hash")
    if not down:
        down.append("device" if x == "model" else "model")
    return down, across


def _trace(panel: Panel, grid: _Grid, columns: Sequence[str]) -> Attributes:
    # Models differ by orders of magnitude, which a linear scale would show as one dark cell.
    is_logarithmic = all(point.value > 0 for point in panel.points)

    def shade(point: Point) -> float:
        return math.log(point.value) if is_logarithmic else point.value

    def text(point: Point) -> str:
        return escape(format_quantity(point.value, panel.unit))

    def hover(point: Point) -> str:
        return escape(label(point, columns))

    def url(point: Point) -> str:
        return result_url(point.id)

    return {
        "type": "heatmap",
        "z": _for_each_cell(grid, shade),
        "text": _for_each_cell(grid, text, missing="–"),
        "hovertext": _for_each_cell(grid, hover),
        "customdata": _for_each_cell(grid, url),
        "texttemplate": "%{text}",
        "textfont": {"size": 12, "color": "var(--text)"},
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorscale": [[0, "var(--tint)"], [1, "var(--heat)"]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }


def _for_each_cell(
    grid: _Grid, describe: Callable[[Point], object], missing: str | None = None
) -> list[list[object]]:
    described = []
    for row in grid:
        described.append([describe(point) if point else missing for point in row])
    return described


def _key(point: Point, columns: Sequence[str]) -> _Key:
    return tuple(point.names.get(name, "") for name in columns)


def _natural_order(key: _Key) -> list[tuple[float, str]]:
    return [natural(text) for text in key]


def _axis(labels: Sequence[str]) -> Attributes:
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": [escape(shorten(text, 48)) for text in labels],
        "tickfont": {"color": "var(--text)"},
        "ticklabelstandoff": 6,
        "ticks": "",
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }
