"""The links that change the chart, and leave the table on its page."""

from dataclasses import replace

from benchmark.pages.base.links import Link, visualize_url
from benchmark.pages.visualize.charts.section import ChartSection
from benchmark.pages.visualize.defaults import has_overview
from benchmark.results.query.columns import CHARTED, COLUMNS, find_column
from benchmark.results.query.form import Query

_KIND_TITLES = {
    "bars": "Ranking",
    "history": "History",
    "samples": "Samples",
    "heatmap": "Heat map",
    "none": "No chart",
}


def kind_tabs(query: Query, section: ChartSection) -> list[Link]:
    titles = _KIND_TITLES
    if has_overview(query):
        titles = {"": "Overview"} | titles
    default = next(iter(titles))
    tabs = []
    for kind, title in titles.items():
        target = replace(query, chart=_unless_default(kind, default), x="")
        tabs.append(Link(title, visualize_url(target), kind == section.kind))
    return tabs


def statistic_links(query: Query, section: ChartSection) -> list[Link]:
    if section.kind in ("samples", "none"):
        return []
    current = query.stat or "p50"
    links = []
    for name in CHARTED:
        target = replace(query, stat=_unless_default(name, "p50"))
        links.append(Link(COLUMNS[name].title, visualize_url(target), name == current))
    return links


def axis_tabs(query: Query, section: ChartSection) -> list[Link]:
    if len(section.axes) < 2:
        return []
    tabs = []
    for name in section.axes:
        target = replace(query, x=_unless_default(name, section.axes[0]))
        tabs.append(Link(find_column(name).title, visualize_url(target), name == section.x))
    return tabs


def _unless_default(value: str, default: str) -> str:
    """An address leaves out what the page would choose anyway."""
    return "" if value == default else value
