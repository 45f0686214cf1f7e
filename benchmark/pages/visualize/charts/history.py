"""History by time or by commit, with alerts, new models and changes of a device's conditions marked."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from benchmark import models
from benchmark.core.units import display_unit
from benchmark.pages.base.links import result_page, shorten
from benchmark.pages.plots.figure import Attributes, Figure, plain
from benchmark.pages.visualize.charts.data import (
    Chart,
    Panel,
    charted,
    label,
    statistic_title,
    varying,
)
from benchmark.results.query.conditions import Selection
from benchmark.results.query.history import MOST_RESULTS, History, Moment, history

MOST_LINES = 6
# In one chart, at about 80 bytes each.
_MOST_POINTS = 1200
_TICKS = 6

_Place = Callable[[Moment], object]


def history_chart(
    panel: Panel, selection: Selection, stat: str, by_commit: bool, ringed: Collection[int]
) -> Chart | None:
    """Lines for the panel's newest series. None if they have no past that can be drawn."""
    ordered = (
        panel.points
        if panel.points[0].scope == "net"
        else sorted(panel.points, key=lambda point: -point.value)
    )
    every = {point.series: replace(point, side="") for point in ordered}
    points = list(every.values())[:MOST_LINES]
    alerts = _alerts([point.series for point in points])
    columns = varying(points, list(every.values()))
    lines = []
    for point in sorted(points, key=lambda point: -point.value):
        rows = selection.of_series(point.series)
        past = history(
            rows, charted(stat), by_commit, _MOST_POINTS // max(2, len(points)), {*alerts, *ringed}
        )
        if past.moments:
            lines.append((label(point, columns), past))
    if not lines:
        return None

    moments = [moment for _, past in lines for moment in past.moments]
    largest = max(abs(moment.value) for moment in moments)
    axis, factor = panel.scale(largest)
    symbol, _ = display_unit(largest, panel.unit)
    place, x_axis = _along_commits(moments) if by_commit else (_time, {"type": "date"})

    def trace(shown: Sequence[Moment]) -> Attributes:
        return {
            "x": [place(moment) for moment in shown],
            "y": [float(f"{moment.value / factor:.5g}") for moment in shown],
            "customdata": [result_page(moment.id) for moment in shown],
        }

    data = [trace(past.moments) | _line(name, past, symbol, by_commit) for name, past in lines]
    marks = (
        ("New model file", "square", "--muted", _new_models(moments)),
        ("Conditions changed", "diamond", "--muted", {m.id: m.change for m in moments if m.change}),
        ("Alert", "triangle-up", "--bad", alerts),
        ("This run", "circle", "--text", dict.fromkeys(ringed, "This run")),
    )
    for name, shape, colour, notes in marks:
        if marked := [moment for moment in moments if moment.id in notes]:
            marker = {
                "symbol": f"{shape}-open",
                "size": 12,
                "color": f"var({colour})",
                "line": {"width": 2},
            }
            hover = {
                "hoverinfo": "text",
                "hovertext": [plain(shorten(notes[moment.id], 120)) for moment in marked],
            }
            data.append(trace(marked) | hover | {"name": name, "mode": "markers", "marker": marker})
    layout: Attributes = {
        "xaxis": x_axis
        | {"showgrid": False, "showline": True, "ticks": "outside", "tickcolor": "var(--line)"},
        "yaxis": {"title": {"text": plain(axis)}, "exponentformat": "none", "ticklabelstandoff": 6},
        "showlegend": True,
    }
    caption = _caption(statistic_title(points), by_commit, [past for _, past in lines], len(every))
    return Chart(
        panel.title, caption, Figure(f"History of {panel.title}", data, layout, 340), is_wide=True
    )


def _new_models(moments: Sequence[Moment]) -> dict[int, str]:
    new = [moment for moment in moments if moment.new_model]
    return {moment.id: f"New model file: {moment.new_model[:8]}" for moment in new}


def _alerts(series: Sequence[int]) -> dict[int, str]:
    """What to say of each result that raised one."""
    raised = models.Alert.objects.filter(series__in=series, result__isnull=False).exclude(
        cause="dismissed"
    )
    return {
        result: title + " (acknowledged)" * bool(seen)
        for result, title, seen in raised.values_list("result", "title", "acknowledged_at")
    }


def _line(name: str, past: History, symbol: str, by_commit: bool) -> Attributes:
    when = "" if by_commit else "%{x|%Y-%m-%d %H:%M} UTC "
    return {
        "name": plain(name),
        "mode": "lines+markers" if len(past.moments) <= 80 else "lines",
        "line": {"width": 1.5},
        "marker": {"size": 5},
        "text": [plain(moment.commit[:8]) for moment in past.moments],
        "hovertemplate": f"{plain(name)}<br><b>%{{y:,.4~r}} {plain(symbol)}</b><br>{when}%{{text}}<extra></extra>",
    }


def _time(moment: Moment) -> str:
    return f"{moment.time:%F %T}"


def _along_commits(moments: Sequence[Moment]) -> tuple[_Place, Attributes]:
    commits = list(
        dict.fromkeys(moment.commit for moment in sorted(moments, key=lambda moment: moment.time))
    )
    places = {commit: place for place, commit in enumerate(commits)}
    ticks = list(range(0, len(commits), -(-len(commits) // _TICKS)))
    axis: Attributes = {
        "tickvals": ticks,
        "ticktext": [plain(commits[tick][:8]) for tick in ticks],
        "zeroline": False,
    }
    return lambda moment: places[moment.commit], axis


def _caption(statistic: str, by_commit: bool, pasts: Sequence[History], series: int) -> str:
    total = sum(past.count for past in pasts)
    caption = f"{statistic} of {total:,} result{'s' * (total > 1)} by {'commit' if by_commit else 'time (UTC)'}."
    if series > MOST_LINES:
        caption += f" Shows {len(pasts)} of {series:,} series: filter to see others."
    if any(len(past.moments) < past.count for past in pasts):
        caption += " Thinned to the highest and lowest of each stretch."
    if any(past.count == MOST_RESULTS for past in pasts):
        caption += f" A line goes back {MOST_RESULTS:,} results: set an end time to see older ones."
    return caption
