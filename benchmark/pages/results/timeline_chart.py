"""A launch's phases, its speed and the device's state, one above another on one time axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median

from benchmark.core.results.timeline import OPERATORS, STATES, Curve, Span, Timeline
from benchmark.core.units import display_unit, format_quantity
from benchmark.pages.plots.figure import Attributes, Figure, escape

# In pixels.
_LANE_HEIGHT = 26
_PANEL_HEIGHT = 90
_TITLE_HEIGHT = 30
_AXIS_HEIGHT = 60
# A line through so few readings would claim to know what lay between them.
_MOST_LONE_READINGS = 6
_LONGEST_IN_SECONDS = 180e6
_COLOURS = ("var(--accent)", *(f"var(--series-{number})" for number in range(2, 7)))


@dataclass(frozen=True)
class _TimeAxis:
    """From `start` to `end`, in microseconds."""

    start: float
    end: float

    @property
    def unit(self) -> tuple[str, float]:
        if self.end > _LONGEST_IN_SECONDS:
            return "min", 60e6
        return display_unit(self.end - self.start, "us")

    def scaled(self, microseconds: float) -> float:
        _, factor = self.unit
        return float(f"{microseconds / factor:.9g}")

    def layout(self, title: str) -> Attributes:
        symbol, _ = self.unit
        margin = (self.end - self.start) / 100
        return {
            "title": {"text": f"{title} ({symbol})"},
            "anchor": "free",
            "position": 0,
            "range": [self.scaled(self.start - margin), self.scaled(self.end + margin)],
            "zeroline": False,
        }


def whole_launch(timeline: Timeline) -> Figure:
    time = _TimeAxis(0, timeline.end)
    lanes = timeline.lanes()
    panels = _panels(timeline.curves)
    lanes_height = _LANE_HEIGHT * len(lanes)
    height = max(1, lanes_height + (_TITLE_HEIGHT + _PANEL_HEIGHT) * len(panels))

    traces = _lane_traces(lanes, time)
    titles = []
    layout: Attributes = {
        "xaxis": time.layout("Time"),
        "yaxis": _lanes_axis(lanes) | {"domain": [1 - lanes_height / height, 1]},
        "barmode": "overlay",
        "uniformtext": {"minsize": 11, "mode": "hide"},
        "shapes": _throttling_marks(timeline, time),
    }
    for number, panel in enumerate(panels):
        bottom = (len(panels) - 1 - number) * (_TITLE_HEIGHT + _PANEL_HEIGHT) / height
        top = bottom + _PANEL_HEIGHT / height
        axis = number + 2
        layout[f"yaxis{axis}"] = {"domain": [bottom, top], "zeroline": False, "nticks": 5}
        traces += [trace | {"yaxis": f"y{axis}"} for trace in _curve_traces(panel, time)]
        titles.append(_panel_title(panel, top))
    layout["annotations"] = titles
    description = "The launch's phases, its speed and the device's state over time"
    return Figure(description, traces, layout, height + _AXIS_HEIGHT)


def profiled_run(timeline: Timeline) -> Figure | None:
    """The operators, which are a sliver of the whole launch, by themselves."""
    operators = timeline.lanes().get(OPERATORS)
    if not operators:
        return None
    first = min(span.start for span in operators)
    shifted = [span.model_copy(update={"start": span.start - first}) for span in operators]
    time = _TimeAxis(0, max(span.end for span in shifted))
    lanes = {OPERATORS: shifted}
    layout: Attributes = {
        "xaxis": time.layout("Time within the profiled run"),
        "yaxis": _lanes_axis(lanes),
        "uniformtext": {"minsize": 11, "mode": "hide"},
    }
    description = "The operators of one run, in the order in which they ran"
    return Figure(description, _lane_traces(lanes, time), layout, 2 * _LANE_HEIGHT + _AXIS_HEIGHT)


def _lanes_axis(lanes: dict[str, list[Span]]) -> Attributes:
    return {
        "tickvals": list(range(len(lanes))),
        "ticktext": [escape(lane) for lane in lanes],
        "range": [len(lanes) - 0.5, -0.5],
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
    }


def _lane_traces(lanes: dict[str, list[Span]], time: _TimeAxis) -> list[Attributes]:
    traces: list[Attributes] = []
    for row, spans in enumerate(lanes.values()):
        names = [escape(span.name[:80]) for span in spans]
        lengths = [format_quantity(span.length, "us") for span in spans]
        hovers = [f"{name}: {length}" for name, length in zip(names, lengths, strict=True)]
        # Neighbours differ in shade, since a line between them would hide the short ones.
        shades = [1 - position % 2 / 4 for position in range(len(spans))]
        traces.append(
            {
                "type": "bar",
                "orientation": "h",
                "y": [row] * len(spans),
                "base": [time.scaled(span.start) for span in spans],
                "x": [time.scaled(span.length) for span in spans],
                "width": 0.8,
                "text": names,
                "textposition": "inside",
                "textangle": 0,
                "insidetextanchor": "middle",
                "textfont": {"color": "var(--bg)", "size": 11},
                "marker": {"color": "var(--accent)", "opacity": shades, "line": {"width": 0}},
                "hovertext": hovers,
                "hoverinfo": "text",
                "showlegend": False,
            }
        )
    return traces


def _panels(curves: Sequence[Curve]) -> list[list[Curve]]:
    """Each speed has a panel, and each kind of sensor."""
    panels = [[curve] for curve in curves if curve.metric not in STATES]
    for state in STATES:
        panel = [curve for curve in curves if curve.metric == state]
        if panel:
            panels.append(panel)
    return panels


def _unit_of(panel: Sequence[Curve]) -> tuple[str, float]:
    values = chain.from_iterable(curve.values for curve in panel)
    return display_unit(median(values), panel[0].unit)


def _panel_title(panel: Sequence[Curve], top: float) -> Attributes:
    symbol, _ = _unit_of(panel)
    title = panel[0].title if len(panel) == 1 else panel[0].metric
    return {
        "text": escape(f"{title[:80]} ({symbol})" if symbol else title[:80]),
        "xref": "paper",
        "x": 0,
        "xanchor": "left",
        "yref": "paper",
        "y": top,
        "yanchor": "bottom",
        "showarrow": False,
        "font": {"color": "var(--text)"},
    }


def _curve_traces(panel: Sequence[Curve], time: _TimeAxis) -> list[Attributes]:
    symbol, factor = _unit_of(panel)
    time_symbol, _ = time.unit
    traces: list[Attributes] = []
    for position, curve in enumerate(panel):
        colour = _COLOURS[position % len(_COLOURS)]
        reading = f"%{{y:.4~g}} {escape(symbol)} at %{{x:.4~g}} {time_symbol}"
        traces.append(
            {
                "x": [time.scaled(moment) for moment in curve.times],
                "y": [float(f"{value / factor:.5g}") for value in curve.values],
                "mode": "lines" if len(curve.times) > _MOST_LONE_READINGS else "markers",
                "name": escape(curve.part[:80]),
                "showlegend": len(panel) > 1,
                "line": {"color": colour, "width": 1.5},
                "marker": {"color": colour, "size": 6},
                "hovertemplate": f"{escape(curve.title[:80])}: {reading}<extra></extra>",
            }
        )
    return traces


def _throttling_marks(timeline: Timeline, time: _TimeAxis) -> list[Attributes]:
    if timeline.throttled_at is None:
        return []
    moment = time.scaled(timeline.throttled_at)
    line = {"color": "var(--text)", "width": 1, "dash": "dot"}
    ends = {"x0": moment, "x1": moment, "yref": "paper", "y0": 0, "y1": 1}
    return [{"type": "line", "line": line, **ends}]
