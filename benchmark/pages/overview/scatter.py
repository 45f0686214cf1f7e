"""The scatter of speed against accuracy, memory or size, with the variants that nothing beats."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmark.core.units import display_unit, format_quantity
from benchmark.pages.base.links import result_url
from benchmark.pages.base.wording import join_names, shorten
from benchmark.pages.overview.choices import Choices
from benchmark.pages.overview.rows import Row
from benchmark.pages.overview.variants import (
    Axis,
    Variant,
    axis_of,
    comparable_rows,
    trade_offs,
    unbeaten,
)
from benchmark.pages.plots.figure import Attributes, Figure, escape
from benchmark.results.query.parameters import as_text

# An axis is logarithmic once its largest value is so many times its smallest.
_WIDE_RANGE = 30
_MOST_LISTED = 12
_MOST_DEVICES_TRIED = 3


@dataclass(frozen=True)
class Winner:
    number: int
    name: str
    x: str
    y: str
    url: str


@dataclass(frozen=True)
class Scatter:
    device: str
    x: Axis
    y: Axis
    # What else may be chosen.
    devices: list[str]
    metrics: list[str]
    figure: Figure
    winners: list[Winner]
    unlisted: int
    count: int
    # How many rows have no figure for y, or another size of input.
    left_out: int


def make_scatter(rows: Sequence[Row], choices: Choices) -> Scatter | None:
    """None unless some kind of device has two variants with a second figure."""
    by_device = comparable_rows(rows)
    devices = sorted(by_device, key=lambda device: device != choices.variants_on)
    for device in devices[:_MOST_DEVICES_TRIED]:
        by_axis = trade_offs(by_device[device], choices.branch, choices.against)
        if by_axis:
            break
    else:
        return None

    x = axis_of(by_device[device][0].latest)
    y = min(by_axis, key=lambda axis: axis.metric != choices.against)
    variants = by_axis[y]
    front = unbeaten(variants, x, y)
    names = _names(variants)
    winners = []
    for number, variant in enumerate(front[:_MOST_LISTED], start=1):
        figures = format_quantity(variant.x, x.unit), format_quantity(variant.y, y.unit)
        result_id = variant.row.latest.id
        winners.append(Winner(number, names[result_id], *figures, result_url(result_id)))
    return Scatter(
        device=device,
        x=x,
        y=y,
        devices=sorted(by_device),
        metrics=list(dict.fromkeys(axis.metric for axis in by_axis)),
        figure=_figure(variants, front, names, x, y),
        winners=winners,
        unlisted=len(front) - len(winners),
        count=len(variants),
        left_out=len(by_device[device]) - len(variants),
    )


def _names(variants: Sequence[Variant]) -> dict[int, str]:
    """By the id of each one's result. What all of them share is left out, but for the model."""
    details = {}
    for variant in variants:
        latest = variant.row.latest
        test = "" if latest.identifier == latest.net_name else latest.identifier
        params = [f"{name}={as_text(value)}" for name, value in latest.params.items()]
        details[latest.id] = [test, *params, latest.framework, latest.group]
    shared = set.intersection(*map(set, details.values()))
    names = {}
    for variant in variants:
        latest = variant.row.latest
        own = [detail for detail in details[latest.id] if detail not in shared]
        names[latest.id] = shorten(join_names([latest.net_name, *own]), 120)
    return names


class _Scale:
    """An axis in the unit that suits its largest value."""

    def __init__(self, axis: Axis, values: Sequence[float]) -> None:
        self._axis = axis
        self._symbol, self._factor = display_unit(max(values, key=abs), axis.unit)
        self._is_wide = 0 < min(values) < max(values) / _WIDE_RANGE

    def place(self, value: float) -> float:
        return float(f"{value / self._factor:.5g}")

    def hover(self, value: float) -> str:
        return f"{self._axis.metric} {format_quantity(value, self._axis.unit)}"

    def layout(self) -> Attributes:
        title = shorten(self._axis.metric, 30)
        if self._symbol:
            title += f" ({shorten(self._symbol, 20)})"
        layout: Attributes = {
            "title": {"text": escape(f"{title}, {self._axis.better} is better")},
            "exponentformat": "none",
            "zeroline": False,
            "ticklabelstandoff": 6,
        }
        if self._is_wide:
            layout |= {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
        return layout


def _figure(
    variants: Sequence[Variant],
    front: Sequence[Variant],
    names: Mapping[int, str],
    x: Axis,
    y: Axis,
) -> Figure:
    across = _Scale(x, [variant.x for variant in variants])
    up = _Scale(y, [variant.y for variant in variants])
    winning = {variant.row.latest.id for variant in front}
    beaten = [variant for variant in variants if variant.row.latest.id not in winning]
    best_trace = _points(front, names, across, up) | {
        "name": "Nothing beats it",
        "mode": "lines+markers+text",
        "text": list(range(1, min(len(front), _MOST_LISTED) + 1)),
        "textposition": "top right",
        "textfont": {"color": "var(--text)"},
        "cliponaxis": False,
        "line": {"color": "var(--accent)", "width": 1, "dash": "dot", "shape": "hv"},
        "marker": {"color": "var(--accent)", "size": 10},
    }
    beaten_trace = _points(beaten, names, across, up) | {
        "name": "Beaten",
        "mode": "markers",
        "marker": {"color": "var(--muted)", "size": 8, "symbol": "circle-open"},
    }
    layout = {"xaxis": across.layout(), "yaxis": up.layout(), "showlegend": True}
    description = f"{x.metric} against {y.metric}: nothing beats {len(front)} of {len(variants)}"
    return Figure(description, [best_trace, beaten_trace], layout, 340)


def _points(
    variants: Sequence[Variant], names: Mapping[int, str], across: _Scale, up: _Scale
) -> Attributes:
    xs = []
    ys = []
    hovers = []
    urls = []
    for variant in variants:
        xs.append(across.place(variant.x))
        ys.append(up.place(variant.y))
        lines = [names[variant.row.latest.id], across.hover(variant.x), up.hover(variant.y)]
        branch = variant.row.latest.branch
        if branch:
            lines.append(f"on {shorten(branch)}")
        hovers.append("<br>".join(escape(line) for line in lines))
        urls.append(result_url(variant.row.latest.id))
    return {"x": xs, "y": ys, "hoverinfo": "text", "hovertext": hovers, "customdata": urls}
