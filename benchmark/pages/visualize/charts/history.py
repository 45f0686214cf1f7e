"""History by time or by commit, with alerts, notes, new models and new conditions marked."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from django.template.defaultfilters import pluralize

from benchmark import models
from benchmark.core.units import display_unit
from benchmark.pages.base.links import result_url
from benchmark.pages.base.wording import shorten
from benchmark.pages.plots.figure import Attributes, Figure, escape
from benchmark.pages.visualize.charts.chart import Chart
from benchmark.pages.visualize.charts.data import Panel, Point
from benchmark.pages.visualize.charts.lines import choose_lines
from benchmark.pages.visualize.charts.naming import label, statistic_title, varying_columns
from benchmark.pages.visualize.charts.ranking import by_interest
from benchmark.results.query.history import History, Moment, history
from benchmark.results.query.selection import Selection

# In one chart, at about 80 bytes each.
_MOST_POINTS = 1200
_MOST_POINTS_WITH_MARKERS = 80
_TICKS = 6


@dataclass(frozen=True)
class _Mark:
    """A symbol that is drawn around some results."""

    name: str
    symbol: str
    colour: str
    # What a hover says, for each marked result.
    notes: Mapping[int, str]


class _Axes:
    """Where each result lies in the chart."""

    def __init__(self, panel: Panel, moments: Sequence[Moment], by_commit: bool) -> None:
        self.by_commit = by_commit
        largest = max(abs(moment.value) for moment in moments)
        self._title, self._factor = panel.scale(largest)
        self.symbol, _ = display_unit(largest, panel.unit)
        self._commit_places: dict[str, int] = {}
        if by_commit:
            for moment in sorted(moments, key=lambda moment: moment.time):
                self._commit_places.setdefault(moment.commit, len(self._commit_places))

    def coordinates(self, moments: Sequence[Moment]) -> Attributes:
        return {
            "x": [self._x(moment) for moment in moments],
            # Five digits are more than the eye can tell, and keep the page small.
            "y": [float(f"{moment.value / self._factor:.5g}") for moment in moments],
            "customdata": [result_url(moment.id) for moment in moments],
        }

    def layout(self) -> Attributes:
        x_axis: Attributes = {
            "showgrid": False,
            "showline": True,
            "ticks": "outside",
            "tickcolor": "var(--line)",
        }
        if self.by_commit:
            commits = list(self._commit_places)
            ticks = list(range(0, len(commits), math.ceil(len(commits) / _TICKS)))
            x_axis["tickvals"] = ticks
            x_axis["ticktext"] = [escape(commits[tick][:8]) for tick in ticks]
            x_axis["zeroline"] = False
        else:
            x_axis["type"] = "date"
        y_axis = {
            "title": {"text": escape(self._title)},
            "exponentformat": "none",
            "ticklabelstandoff": 6,
        }
        return {"xaxis": x_axis, "yaxis": y_axis, "showlegend": True}

    def _x(self, moment: Moment) -> int | str:
        if self.by_commit:
            return self._commit_places[moment.commit]
        return f"{moment.time:%F %T}"


def history_chart(
    panel: Panel, selection: Selection, stat: str, by_commit: bool, this_run: Collection[int]
) -> Chart | None:
    """Lines for the panel's first series, on which the results of `this_run` are ringed.

    None if they have no past that can be drawn.
    """
    points, which = by_interest(panel)
    all_series = _one_point_per_series(points)
    chosen, other_branches = choose_lines(all_series, selection, stat, by_commit, bool(this_run))
    if not chosen:
        return None
    alerts = _alerts([point.series for point, _ in chosen])
    most_per_line = _MOST_POINTS // max(2, len(chosen))

    drawn = []
    moments: list[Moment] = []
    for point, line in sorted(chosen, key=lambda pair: -pair[1].values[-1]):
        past = history(line, most_per_line, {*alerts, *this_run})
        drawn.append((_on_branch(point, past.branch), past))
        moments += past.moments
    if not moments:
        return None
    shown = [point for point, _ in drawn]
    columns = varying_columns(shown, [_on_branch(point, shown[0].texts.branch) for point in points])
    if other_branches and "branch" not in columns:
        columns.append("branch")

    axes = _Axes(panel, moments, by_commit)
    traces = [_line_trace(label(point, columns), past, axes) for point, past in drawn]
    for mark in _marks(moments, alerts, this_run):
        marked = [moment for moment in moments if moment.id in mark.notes]
        if marked:
            traces.append(_mark_trace(mark, marked, axes))
    figure = Figure(f"History of {panel.title}", traces, axes.layout(), 340)

    caption = _caption(statistic_title(shown), by_commit, [past for _, past in drawn])
    series_shown = len({point.series for point in shown})
    other_series = len(all_series) - series_shown + panel.total - len(points)
    if other_series:
        caption += f" The {series_shown} {which} series; {other_series:,} more not shown."
    if other_branches:
        caption += f" Filter by branch for {other_branches:,} more line{pluralize(other_branches)}."
    return Chart(panel.title, caption, figure, is_wide=True)


def _one_point_per_series(points: Sequence[Point]) -> list[Point]:
    by_series: dict[int, Point] = {}
    for point in points:
        by_series.setdefault(point.series, point)
    return list(by_series.values())


def _on_branch(point: Point, branch: str) -> Point:
    """A line has many results, so it is not named after the side or the file of one."""
    return replace(point, texts=point.texts._replace(branch=branch, side="", model_hash=""))


def _alerts(series: Sequence[int]) -> dict[int, str]:
    """What to say of each result that raised one."""
    alerts = models.Alert.objects.filter(series__in=series, result__isnull=False)
    rows = alerts.exclude(cause="dismissed").values_list("result", "title", "acknowledged_at")
    notes = {}
    for result_id, title, acknowledged_at in rows:
        notes[result_id] = title
        if acknowledged_at:
            notes[result_id] += " (acknowledged)"
    return notes


def _marks(
    moments: Sequence[Moment], alerts: Mapping[int, str], this_run: Collection[int]
) -> list[_Mark]:
    new_models = {}
    changes = {}
    remarks = {}
    for moment in moments:
        if moment.remark:
            remarks[moment.id] = moment.remark
        if moment.new_model:
            new_models[moment.id] = f"New model file: {moment.new_model[:8]}"
        if moment.change:
            changes[moment.id] = moment.change
    return [
        _Mark("New model file", "square-open", "var(--muted)", new_models),
        _Mark("Conditions changed", "diamond-open", "var(--muted)", changes),
        _Mark("Note or label", "star-open", "var(--accent)", remarks),
        _Mark("Alert", "triangle-up-open", "var(--bad)", alerts),
        _Mark("This run", "circle-open", "var(--text)", dict.fromkeys(this_run, "This run")),
    ]


def _mark_trace(mark: _Mark, moments: Sequence[Moment], axes: _Axes) -> Attributes:
    return {
        **axes.coordinates(moments),
        "name": mark.name,
        "mode": "markers",
        "marker": {"symbol": mark.symbol, "size": 12, "color": mark.colour, "line": {"width": 2}},
        "hoverinfo": "text",
        "hovertext": [escape(shorten(mark.notes[moment.id], 120)) for moment in moments],
    }


def _line_trace(name: str, past: History, axes: _Axes) -> Attributes:
    value = f"<b>%{{y:,.4~r}} {escape(axes.symbol)}</b>"
    when = "" if axes.by_commit else "%{x|%Y-%m-%d %H:%M} UTC "
    mode = "lines+markers" if len(past.moments) <= _MOST_POINTS_WITH_MARKERS else "lines"
    return {
        **axes.coordinates(past.moments),
        "name": escape(name),
        "mode": mode,
        "line": {"width": 1.5},
        "marker": {"size": 5},
        "text": [escape(moment.commit[:8]) for moment in past.moments],
        "hovertemplate": f"{escape(name)}<br>{value}<br>{when}%{{text}}<extra></extra>",
    }


def _caption(statistic: str, by_commit: bool, pasts: Sequence[History]) -> str:
    total = sum(past.count for past in pasts)
    order = "commit" if by_commit else "time (UTC)"
    caption = f"{statistic} of {total:,} result{pluralize(total)} by {order}."
    if any(len(past.moments) < past.count for past in pasts):
        caption += " Thinned to the highest and lowest of each stretch."
    return caption
