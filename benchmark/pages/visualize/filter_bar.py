"""The bar of filters above the charts, and the tabs that choose a scope."""

from dataclasses import dataclass

from benchmark.pages.base.links import Link, visualize_url
from benchmark.pages.base.wording import shorten
from benchmark.pages.visualize.defaults import SCOPE_COLUMNS, scope_of
from benchmark.pages.visualize.facets import Facet, make_facets
from benchmark.results.query.columns import find_column
from benchmark.results.query.form import Query

SCOPE_TITLES = {"net": "Whole models", "operator": "Operators", "op_type": "Operator types"}
_AGES = {
    "": "Any time",
    "24h": "Last 24 hours",
    "7d": "Last 7 days",
    "30d": "Last 30 days",
    "365d": "Last year",
}


@dataclass(frozen=True)
class FilterBar:
    scopes: list[Link]
    facets: list[Facet]
    ages: list[Link]
    period: str
    # The filters that have no facet, each with the address that drops it.
    chips: list[Link]
    # The parameters that the form has no field for, but must carry along.
    hidden: list[tuple[str, str]]


def make_filter_bar(query: Query) -> FilterBar:
    facets = make_facets(query)
    # The cursor is among them because a new filter starts on the first page.
    in_form = {"q", "where", "since", "until", "cursor"}
    in_form.update(facet.name for facet in facets)

    chips = []
    for name in query.filters:
        if name not in in_form and name != "scope":
            chips.append(Link(describe_filter(query, name), visualize_url(query.without(name))))
    if query.hidden:
        chips.append(Link(describe_filter(query, "hidden"), visualize_url(query.without("hidden"))))
    ages = []
    for age, text in _AGES.items():
        is_current = query.since == age and not query.until
        ages.append(Link(text, visualize_url(query.but(since=age, until="")), is_current))
    hidden = [(name, value) for name, value in query.pairs() if name not in in_form]
    return FilterBar(_scope_tabs(query), facets, ages, _period(query), chips, hidden)


def describe_filter(query: Query, name: str) -> str:
    if name == "q":
        return f"Search: {shorten(query.q)}"
    if name == "where":
        return f"Rules: {shorten(str(query.where), 100)}"
    if name == "hidden":
        return f"Hidden runs: {query.hidden}"
    if name in ("since", "until"):
        return f"{name.capitalize()}: {getattr(query, name)}"
    values = ", ".join(query.filters[name])
    return f"{find_column(name).title}: {shorten(values)}"


def _period(query: Query) -> str:
    if not query.since and not query.until:
        return ""
    if not query.until and query.since in _AGES:
        return _AGES[query.since]
    return f"{query.since or '…'} to {query.until or 'now'}"


def _scope_tabs(query: Query) -> list[Link]:
    current = scope_of(query)
    titles = dict(SCOPE_TITLES)
    if current == "all":
        titles["all"] = "All"
    # The name of one operator would match nothing in another scope.
    unscoped = query
    for name in SCOPE_COLUMNS:
        unscoped = unscoped.without(name)

    tabs = []
    for scope, title in titles.items():
        if scope == current:
            target = query
        elif scope == scope_of(unscoped):
            target = unscoped
        else:
            target = unscoped.having("scope", scope)
        tabs.append(Link(title, visualize_url(target), scope == current))
    return tabs
