"""Chooses and makes the charts for a query."""

from dataclasses import dataclass, field

from benchmark.core import limits
from benchmark.pages.visualize.charts.bars import MOST_BARS, bars
from benchmark.pages.visualize.charts.data import Chart, Panel, Point, latest, panels
from benchmark.pages.visualize.charts.heatmap import choices_across, heatmap
from benchmark.pages.visualize.charts.histograms import distribution
from benchmark.pages.visualize.charts.history import history_chart
from benchmark.pages.visualize.defaults import in_full, is_one_run, scope_of
from benchmark.results.query.columns import COLUMNS
from benchmark.results.query.conditions import Selection
from benchmark.results.query.form import Query
from benchmark.results.query.ordering import Found, first

_MOST_CHARTS = {"bars": 3, "history": 2, "samples": 2, "heatmap": 2}
_NOTHING = {
    "history": "These results have no history: the sides of a comparison are left out, and by commit so are results "
    "without one.",
    "samples": "None of these results has more than one raw sample.",
}


@dataclass(frozen=True)
class Charts:
    kind: str
    charts: list[Chart] = field(default_factory=list)
    note: str = ""
    # The numbers of a run that measured one thing, which have nothing to be ranked against.
    headlines: list[Point] = field(default_factory=list)
    # What may lie along the foot, and what does.
    axes: list[str] = field(default_factory=list)
    x: str = ""


def reach(query: Query) -> int:
    """How many of the newest results the charts look at."""
    if query.chart == "none":
        return 0
    if is_one_run(query):
        return limits.ROWS_PER_BATCH
    return 300 if query.chart in ("", "bars") and scope_of(query) == "net" else 3000


def make_charts(query: Query, newest: list[Found]) -> Charts:
    """`newest` are the first `reach(query)` results."""
    if query.chart == "none":
        return Charts("none")
    found = panels(latest(newest, query.stat))
    kind = query.chart or "bars"
    if not found:
        return Charts(
            kind,
            note=f"None of these results has a number for {COLUMNS[query.stat or 'p50'].title}.",
        )
    if not query.chart and is_one_run(query) and scope_of(query) == "net":
        return _overview(query, found)

    shown = found[: _MOST_CHARTS[kind]]
    axes = {"history": ["time", "commit"], "heatmap": choices_across(found[0].points)}.get(kind, [])
    x = query.x if query.x in axes else "".join(axes[:1])
    charts = [
        chart
        for panel in shown
        if (chart := _chart(query, kind, panel, x, is_alone=len(found) == 1))
    ]
    notes = [] if charts else [_NOTHING[kind]]
    if len(newest) == reach(query):
        what = (
            "the benchmarks that are" if kind == "history" else "the latest run of each benchmark"
        )
        notes.append(f"Charts show {what} among the newest {len(newest):,} results.")
    return Charts(
        kind, charts, " ".join([*notes, _left_out(found[len(shown) :])]).strip(), axes=axes, x=x
    )


def _chart(query: Query, kind: str, panel: Panel, x: str, is_alone: bool) -> Chart | None:
    if kind == "history":
        # One run is one point, so it is shown among the other runs of the same things.
        selection = Selection((), ()) if is_one_run(query) else Selection.of(in_full(query))
        ringed = [point.id for point in panel.points] if is_one_run(query) else []
        return history_chart(panel, selection, query.stat, x == "commit", ringed)
    if kind == "heatmap":
        return heatmap(panel, x)
    return (
        distribution(panel)
        if kind == "samples"
        else bars(panel, MOST_BARS * (2 if is_alone else 1))
    )


def _overview(query: Query, found: list[Panel]) -> Charts:
    """What a Result URL opens on: its numbers, and where the time went."""
    is_single = all(len(panel.points) == 1 for panel in found)
    samples = distribution(found[0]) if is_single else None
    shown = found[: 1 if is_single else 2]
    charts = [samples] if samples else [bars(panel) for panel in shown]
    operators = first(query.having("scope", "operator").but(sort=""), limits.ROWS_PER_BATCH)
    charts += [bars(panel) for panel in panels(latest(operators, query.stat))[:1]]
    if is_single:
        return Charts("", charts, headlines=[panel.points[0] for panel in found[:8]])
    return Charts("", charts, _left_out(found[len(shown) :]))


def _left_out(rest: list[Panel]) -> str:
    names = ", ".join(panel.title for panel in rest[:5]) + (
        f" and {len(rest) - 5} more" if len(rest) > 5 else ""
    )
    return f"Filter by metric to chart {names}." if rest else ""
