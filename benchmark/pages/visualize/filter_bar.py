"""The page's filters and switches, which offer only what the lab has."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import TextField
from django.db.models.functions import Cast

from benchmark import models
from benchmark.pages.base.links import Link, address, shorten
from benchmark.pages.visualize.defaults import scope_of
from benchmark.results.query.columns import COLUMNS, PARAMETER, find_column
from benchmark.results.query.form import Query
from benchmark.results.query.parameters import as_text, natural

_OF_SERIES = ("model", "device", "framework", "metric")
_MOST_OPTIONS, _MOST_COMMITS, _MOST_PARAMETERS = 200, 30, 8
_RECENT_BATCHES = 2000
_SCOPES = {"net": "Whole models", "operator": "Operators", "op_type": "Operator types"}
_AGES = {
    "": "Any time",
    "24h": "Last 24 hours",
    "7d": "Last 7 days",
    "30d": "Last 30 days",
    "365d": "Last year",
}


@dataclass(frozen=True)
class Option:
    value: str
    text: str
    chosen: bool


@dataclass(frozen=True)
class Facet:
    name: str
    title: str
    options: list[Option]
    is_partial: bool
    cleared: str

    @property
    def chosen(self) -> str:
        return shorten(", ".join(option.text for option in self.options if option.chosen), 36)


@dataclass(frozen=True)
class Controls:
    scopes: list[Link]
    facets: list[Facet]
    ages: list[Link]
    period: str
    # The filters that have no facet, each with the address that drops it.
    chips: list[Link]
    # What the form must carry along.
    hidden: list[tuple[str, str]]


def make_controls(query: Query) -> Controls:
    facets = list(_facets(query))
    edited = {"q", "where", "since", "until", "cursor", *(facet.name for facet in facets)}
    chips = [
        Link(describe_filter(query, name), address(query.without(name)))
        for name in query.filters
        if name not in edited and name != "scope"
    ]
    ages = [
        Link(text, address(query.but(since=age, until="")), (query.since, query.until) == (age, ""))
        for age, text in _AGES.items()
    ]
    period = next(
        (age.text for age in ages if age.current), f"{query.since or '…'} to {query.until or 'now'}"
    )
    hidden = [(name, value) for name, value in query.pairs() if name not in edited]
    return Controls(
        _scopes(query), facets, ages, period if query.since or query.until else "", chips, hidden
    )


def describe_filter(query: Query, name: str) -> str:
    if name == "q":
        return f"Search: {shorten(query.q)}"
    if name == "where":
        return f"Rules: {shorten(str(query.where), 100)}"
    if name in ("since", "until"):
        return f"{name.capitalize()}: {getattr(query, name)}"
    return f"{find_column(name).title}: {shorten(', '.join(query.filters[name]))}"


def _scopes(query: Query) -> list[Link]:
    current = scope_of(query)
    links = []
    for scope, text in (_SCOPES | ({"all": "All"} if current == "all" else {})).items():
        # The name of one operator would match nothing in another scope.
        other = (
            query.without("scope")
            .without("type")
            .without("op_type")
            .without("series")
            .without("id")
        )
        other = (
            query
            if scope == current
            else other
            if scope_of(other) == scope
            else other.having("scope", scope)
        )
        links.append(Link(text, address(other), scope == current))
    return links


def _facets(query: Query) -> Iterable[Facet]:
    batches, series = models.Batch.objects.all(), models.Series.objects.all()
    if run := {
        name: value
        for name in ("user_identifier", "job")
        if (value := query.only(name)) is not None
    }:
        batches = batches.filter(**run)
        series = series.filter(
            pk__in=models.Result.objects.filter(batch__in=batches).values("series")
        )
    elif "series" in query.filters:
        series = series.filter(pk__in=query.filters["series"])
    elif (scope := scope_of(query)) != "all":
        series = series.filter(scope=scope)
    kinds = [
        dict(zip(_OF_SERIES, names, strict=True))
        | {PARAMETER + k: as_text(v) for k, v in json.loads(params).items()}
        for params, *names in series.values_list(
            Cast("params", TextField()), *(COLUMNS[name].field for name in _OF_SERIES)
        ).distinct()
    ]
    parameters = sorted({name for kind in kinds for name in kind if name.startswith(PARAMETER)})
    names = [*_OF_SERIES, *parameters]
    offered = {}
    for name in names:
        others = {
            other: query.filters[other]
            for other in names
            if other != name and other in query.filters
        }
        fitting = (
            kind
            for kind in kinds
            if all(kind.get(other) in values for other, values in others.items())
        )
        offered[name] = sorted({kind.get(name, "") for kind in fitting} - {""}, key=natural)
    for name in [name for name in parameters if offered[name]][_MOST_PARAMETERS:]:
        del offered[name]
    recent = list(batches.order_by("-pk").values_list("commit", "user")[:_RECENT_BATCHES])
    offered["commit"] = list(dict.fromkeys(commit for commit, _ in recent if commit))
    offered["user"] = sorted({user for _, user in recent if user}, key=natural)

    for name, values in offered.items():
        chosen = query.filters.get(name, ())
        most = _MOST_COMMITS if name == "commit" else _MOST_OPTIONS
        options = [
            Option(
                value,
                value[:8] if name == "commit" and len(value) >= 32 else shorten(value),
                value in chosen,
            )
            for value in dict.fromkeys([*values[:most], *chosen])
        ]
        is_partial = len(values) > most or (
            name in ("commit", "user") and len(recent) == _RECENT_BATCHES
        )
        if chosen or len(options) > bool(run):
            yield Facet(
                name, find_column(name).title, options, is_partial, address(query.without(name))
            )
