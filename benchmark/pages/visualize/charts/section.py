"""The page's section of charts: which kind a query gets, and for which of its metrics."""

from dataclasses import dataclass, field

from benchmark.core import limits
from benchmark.pages.visualize.charts.bars import MOST_BARS, bar_chart
from benchmark.pages.visualize.charts.chart import Chart
from benchmark.pages.visualize.charts.data import Panel, Point, load_panels
from benchmark.pages.visualize.charts.heatmap import choices_across, heatmap_chart
from benchmark.pages.visualize.charts.histograms import histogram_chart
from benchmark.pages.visualize.charts.history import history_chart
from benchmark.pages.visualize.defaults import has_overview, is_one_run, scope_of, with_defaults
from benchmark.results.query.columns import COLUMNS
from benchmark.results.query.conditions import Selection
from benchmark.results.query.form import Query
from benchmark.results.query.ordering import Found, first

_MOST_CHARTS = {"bars": 3, "history": 2, "samples": 2, "heatmap": 2}
_MOST_HEADLINES = 8
_MOST_NAMED_METRICS = 5
_WHY_NO_CHART = {
    "history": (
        "These results have no history: the sides of a comparison are left out, "
        "and by commit so are results without one."
    ),
    "samples": "None of these results has more than one raw sample.",
}


@dataclass(frozen=True)
class ChartSection:
    # As in the address's `chart`. The overview of a run has "".
    kind: str
    charts: list[Chart] = field(default_factory=list)
    note: str = ""
    # The numbers of a run that measured one thing, which have nothing to be ranked against.
    headlines: list[Point] = field(default_factory=list)
    # The columns that may lie along the x axis, and the one that does.
    axes: list[str] = field(default_factory=list)
    x: str = ""


def most_charted(query: Query) -> int:
    """How many of the newest results the charts look at."""
    if query.chart == "none":
        return 0
    if is_one_run(query):
        return limits.ROWS_PER_BATCH
    if query.chart in ("", "bars") and scope_of(query) == "net":
        return 300
    return 3000


def make_charts(query: Query, newest: list[Found]) -> ChartSection:
    """`newest` are the first `most_charted(query)` results."""
    kind = query.chart or "bars"
    if kind == "none":
        return ChartSection(kind)
    panels = load_panels(newest, query.stat)
    if not panels:
        statistic = COLUMNS[query.stat or "p50"].title
        return ChartSection(kind, note=f"None of these results has a number for {statistic}.")
    if not query.chart and has_overview(query):
        return _overview(query, panels)

    axes = _axes(kind, panels[0])
    x = query.x
    if x not in axes:
        x = next(iter(axes), "")
    most = _MOST_CHARTS[kind]
    charts = []
    for panel in panels[:most]:
        chart = _chart(query, kind, panel, x, is_alone=len(panels) == 1)
        if chart:
            charts.append(chart)

    notes = []
    if not charts:
        notes.append(_WHY_NO_CHART[kind])
    if len(newest) == most_charted(query):
        what = "the latest run of each benchmark"
        if kind == "history":
            what = "the benchmarks that are"
        notes.append(f"Charts show {what} among the newest {len(newest):,} results.")
    notes.append(_note_on_left_out(panels[most:]))
    return ChartSection(kind, charts, " ".join(notes).strip(), axes=axes, x=x)


def _axes(kind: str, panel: Panel) -> list[str]:
    if kind == "history":
        return ["time", "commit"]
    if kind == "heatmap":
        return choices_across(panel.points)
    return []


def _chart(query: Query, kind: str, panel: Panel, x: str, is_alone: bool) -> Chart | None:
    if kind == "history":
        return _history(query, panel, by_commit=x == "commit")
    if kind == "heatmap":
        return heatmap_chart(panel, x)
    if kind == "samples":
        return histogram_chart(panel)
    if is_alone:
        return bar_chart(panel, 2 * MOST_BARS)
    return bar_chart(panel)


def _history(query: Query, panel: Panel, by_commit: bool) -> Chart | None:
    if is_one_run(query):
        # One run is one point, so it is shown among the other runs of the same things.
        selection = Selection((), ())
        this_run = [point.id for point in panel.points]
    else:
        selection = Selection.of(with_defaults(query))
        this_run = []
    return history_chart(panel, selection, query.stat, by_commit, this_run)


def _overview(query: Query, panels: list[Panel]) -> ChartSection:
    """What a Result URL opens on: its numbers, and where the time went."""
    operator_charts = _slowest_operators(query)
    if all(len(panel.points) == 1 for panel in panels):
        chart = histogram_chart(panels[0]) or bar_chart(panels[0])
        headlines = [panel.points[0] for panel in panels[:_MOST_HEADLINES]]
        return ChartSection("", [chart, *operator_charts], headlines=headlines)
    charts = [bar_chart(panel) for panel in panels[:2]]
    return ChartSection("", charts + operator_charts, _note_on_left_out(panels[2:]))


def _slowest_operators(query: Query) -> list[Chart]:
    """One chart, or none if no operator was timed."""
    operators = first(query.having("scope", "operator").but(sort=""), limits.ROWS_PER_BATCH)
    panels = load_panels(operators, query.stat)
    if not panels:
        return []
    return [bar_chart(panels[0])]


def _note_on_left_out(panels: list[Panel]) -> str:
    if not panels:
        return ""
    names = ", ".join(panel.title for panel in panels[:_MOST_NAMED_METRICS])
    if len(panels) > _MOST_NAMED_METRICS:
        names += f" and {len(panels) - _MOST_NAMED_METRICS} more"
    return f"Filter by metric to chart {names}."
