"""The page's section of charts: which kind a query gets, and for which of its metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmark.pages.visualize.charts import heatmap
from benchmark.pages.visualize.charts.bars import bar_chart
from benchmark.pages.visualize.charts.chart import Chart
from benchmark.pages.visualize.charts.data import MOST_POINTS, Panel, Point, load_panels
from benchmark.pages.visualize.charts.histograms import histogram_chart
from benchmark.pages.visualize.charts.history import history_chart
from benchmark.pages.visualize.defaults import has_overview
from benchmark.results.query.columns import COLUMNS, DERIVED
from benchmark.results.query.form import Query
from benchmark.results.query.latest import Latest, TooManySeries, find_latest
from benchmark.results.query.selection import Selection

_MOST_CHARTS = {"bars": 3, "history": 2, "samples": 2, "heatmap": 2}
_MOST_BARS = 16
# Most sweeps fit whole.
_MOST_BARS_OF_A_RUN = 32
_MOST_OPERATORS_IN_AN_OVERVIEW = 8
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


def make_charts(query: Query, selection: Selection, ids: Sequence[int] | None) -> ChartSection:
    """`ids` are all of the selection's results, if they are few."""
    kind = query.chart or "bars"
    if kind == "none":
        return ChartSection(kind)
    latest = find_latest(selection, ids)
    try:
        if not query.chart and has_overview(query):
            return _overview(query, latest)
        return _of_kind(query, kind, selection, latest)
    except TooManySeries as error:
        return ChartSection(kind, note=str(error))


def _of_kind(query: Query, kind: str, selection: Selection, latest: Latest) -> ChartSection:
    # Samples are those of the latency itself.
    stat = "" if kind == "samples" and query.stat in DERIVED else query.stat
    most_points = heatmap.MOST_POINTS if kind == "heatmap" else MOST_POINTS
    is_ranking = kind in ("bars", "heatmap")
    most = _MOST_CHARTS[kind]
    # One model's variants are alternatives. Of a whole lab, the fastest models are no news.
    newest_first = not is_ranking and latest.has_several_models()
    panels, left_out = load_panels(latest, stat, most, most_points, newest_first)
    if not panels:
        return ChartSection(kind, note=_why_no_number(stat))
    if is_ranking and not stat:
        panels = _with_throughput(panels, latest, most_points)

    axes = _axes(kind, panels[0])
    x = query.x
    if x not in axes:
        x = next(iter(axes), "")
    charts = []
    for panel in panels[:most]:
        chart = _chart(query, kind, selection, panel, x)
        if chart:
            charts.append(chart)

    notes = []
    if not charts:
        notes.append(_WHY_NO_CHART[kind])
    notes.append(_note_on_left_out(panels[most:], left_out))
    return ChartSection(kind, charts, " ".join(notes).strip(), axes=axes, x=x)


def _with_throughput(panels: list[Panel], latest: Latest, most_points: int) -> list[Panel]:
    """By latency alone, the smallest batch would always be the best."""
    if not panels[0].sweeps_batch_size:
        return panels
    throughput, _ = load_panels(latest, "items_per_second", 1, most_points)
    return [panels[0], *throughput, *panels[1:]]


def _why_no_number(stat: str) -> str:
    if stat in DERIVED:
        return "None of these results is a latency with a parameter named batch or batch_size."
    return f"None of these results has a number for {COLUMNS[stat or 'p50'].title}."


def _axes(kind: str, panel: Panel) -> list[str]:
    if kind == "history":
        return ["time", "commit"]
    if kind == "heatmap":
        return heatmap.choices_across(panel.points)
    return []


def _chart(query: Query, kind: str, selection: Selection, panel: Panel, x: str) -> Chart | None:
    if kind == "history":
        return _history(query, selection, panel, by_commit=x == "commit")
    if kind == "heatmap":
        return heatmap.heatmap_chart(panel, x)
    if kind == "samples":
        return histogram_chart(panel)
    if query.is_one_run and panel.is_whole_models:
        return bar_chart(panel, _MOST_BARS_OF_A_RUN)
    return bar_chart(panel, _MOST_BARS)


def _history(query: Query, selection: Selection, panel: Panel, by_commit: bool) -> Chart | None:
    this_run = []
    if query.is_one_run:
        # One run is one point, so it is shown among the other runs of the same things.
        selection = Selection()
        this_run = [point.id for point in panel.points]
    return history_chart(panel, selection, query.stat, by_commit, this_run)


def _overview(query: Query, latest: Latest) -> ChartSection:
    """What a Result URL opens on: its numbers, and where the time went."""
    panels, left_out = load_panels(latest, query.stat, _MOST_HEADLINES)
    if not panels:
        return ChartSection("", note=_why_no_number(query.stat))
    operator_charts = _slowest_operators(query)
    if all(panel.total == 1 for panel in panels):
        return _of_one_benchmark(query, latest, panels, operator_charts)
    if not query.stat:
        panels = _with_throughput(panels, latest, MOST_POINTS)
    charts = [bar_chart(panel, _MOST_BARS_OF_A_RUN) for panel in panels[:2]]
    return ChartSection("", charts + operator_charts, _note_on_left_out(panels[2:], left_out))


def _of_one_benchmark(
    query: Query, latest: Latest, panels: list[Panel], operator_charts: list[Chart]
) -> ChartSection:
    headlines = [panel.points[0] for panel in panels]
    size = headlines[0].batch_size
    if size and size > 1 and not query.stat:
        throughput, _ = load_panels(latest, "items_per_second", 1)
        headlines[1:1] = [panel.points[0] for panel in throughput]
    chart = None
    if query.stat not in DERIVED:
        chart = histogram_chart(panels[0])
    chart = chart or bar_chart(panels[0], 1)
    return ChartSection("", [chart, *operator_charts], headlines=headlines)


def _slowest_operators(query: Query) -> list[Chart]:
    """One chart, or none if no operator was timed."""
    latest = find_latest(Selection.of(query.having("scope", "operator")))
    panels, _ = load_panels(latest, query.stat, 1)
    return [bar_chart(panel, _MOST_OPERATORS_IN_AN_OVERVIEW) for panel in panels]


def _note_on_left_out(panels: list[Panel], unloaded: list[str]) -> str:
    titles = [panel.title for panel in panels] + unloaded
    if not titles:
        return ""
    names = ", ".join(titles[:_MOST_NAMED_METRICS])
    if len(titles) > _MOST_NAMED_METRICS:
        names += f" and {len(titles) - _MOST_NAMED_METRICS} more"
    return f"Filter by metric to chart {names}."
