"""The menus of values to filter by, which offer only what the lab has."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from django.db.models import Min, QuerySet, TextField
from django.db.models.functions import Cast

from benchmark import models
from benchmark.core.results.measurement import Scope
from benchmark.db import dialect
from benchmark.db.dialect import ids_listed
from benchmark.db.distinct import Listed, first_of_each
from benchmark.pages.base.links import visualize_url
from benchmark.pages.base.wording import shorten, shorten_hash
from benchmark.pages.visualize.defaults import scope_of
from benchmark.results.query.columns import COLUMNS, LABEL, PARAMETER, find_column
from benchmark.results.query.devices import kinds_named
from benchmark.results.query.form import Query
from benchmark.results.query.parameters import as_text, natural

_TEST_COLUMNS = ("model", "device", "framework")
_MOST_OPTIONS = 200
_MOST_COMMITS = 30
_MOST_PARAMETERS = 8
_MOST_LABELS = 4
_RECENT_BATCHES = 2000

# The values that a test has in the _TEST_COLUMNS and its matrix parameters, by column.
_Combination = dict[str, str]
_Filters = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class _Series:
    """Those whose names the menus offer."""

    rows: QuerySet[models.Series]
    # Given where the rows are all that the lab has in these scopes, which are too many to read.
    scopes: tuple[str, ...] = ()

    def covering(self, column: Listed) -> QuerySet[models.Series]:
        """Some of the rows, among which is every value of the column."""
        if self.scopes:
            return first_of_each(column, *self.scopes)
        return self.rows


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
    # Whether the lab may have values that are not offered.
    is_partial: bool
    clear_url: str

    @property
    def chosen(self) -> str:
        return shorten(", ".join(option.text for option in self.options if option.chosen), 36)


def make_facets(query: Query) -> list[Facet]:
    run_filters = {}
    for name in ("user_identifier", "job"):
        value = query.only(name)
        if value is not None:
            run_filters[name] = value
    batches = models.Batch.objects.filter(**run_filters)
    if not query.hidden:
        batches = batches.filter(hidden=False)
    if run_filters:
        series = _series_of(batches)
    else:
        series = _series_in_view(query)

    facets = []
    for name, values in _series_values(query, series).items():
        facets.append(_facet(query, name, values))
        # A whole lab's serials would be too many to offer, and to find.
        if name == "device" and (run_filters or "device" in query.filters):
            facets += _serial_facets(query, series.rows)
    facets += _batch_facets(query, batches)

    # Within one run, a menu with a single value could narrow nothing.
    fewest = 2 if run_filters else 1
    return [
        facet for facet in facets if query.filters.get(facet.name) or len(facet.options) >= fewest
    ]


def _series_of(batches: QuerySet[models.Batch]) -> _Series:
    """One stands for all of a test's operators, which no menu tells apart."""
    results = models.Result.objects.filter(batch__in=batches)
    alike = results.values("series__work_key", "series__metric", "series__device_hash")
    firsts = alike.annotate(first=Min("series")).values_list("first", flat=True)
    return _Series(models.Series.objects.filter(pk__in=ids_listed(firsts)))


def _series_in_view(query: Query) -> _Series:
    if "series" in query.filters:
        return _Series(models.Series.objects.filter(pk__in=query.filters["series"]))
    scope = scope_of(query)
    scopes = get_args(Scope) if scope == "all" else (scope,)
    return _Series(models.Series.objects.filter(scope__in=scopes), scopes)


def _series_values(query: Query, series: _Series) -> dict[str, list[str]]:
    """For each column, the values that go with what is chosen in the other columns."""
    tests = _combinations(series.covering("work_key"))
    with_metric = tests
    if "metric" in query.filters:
        with_metric = _combinations(series.rows.filter(metric__in=query.filters["metric"]))
    columns: set[str] = set()
    for combination in tests.values():
        columns.update(combination)
    parameters = sorted(columns.difference(_TEST_COLUMNS))
    names = [*_TEST_COLUMNS, "metric", *parameters]
    filters: dict[str, Sequence[str]] = {
        name: query.filters[name] for name in names if name in query.filters
    }
    filters.pop("metric", None)
    if "device" in filters:
        filters["device"] = kinds_named(filters["device"])

    offered = {}
    for name in names:
        if name == "metric":
            values = _metrics(series, tests, filters)
        else:
            values = _values(name, with_metric, filters)
        offered[name] = sorted(values - {""}, key=natural)

    with_values = [name for name in parameters if offered[name]]
    for name in with_values[_MOST_PARAMETERS:]:
        del offered[name]
    return offered


def _values(name: str, tests: Mapping[int, _Combination], filters: _Filters) -> set[str]:
    other_filters = dict(filters)
    other_filters.pop(name, None)
    values = set()
    for combination in tests.values():
        if _passes(combination, other_filters):
            values.add(combination.get(name, ""))
    return values


def _metrics(series: _Series, tests: Mapping[int, _Combination], filters: _Filters) -> set[str]:
    rows = series.covering("metric")
    if filters:
        chosen = [key for key, combination in tests.items() if _passes(combination, filters)]
        rows = series.rows.filter(work_key__in=dialect.ids_listed(chosen))
    return set(rows.values_list("metric", flat=True).distinct())


def _combinations(series: QuerySet[models.Series]) -> dict[int, _Combination]:
    """By the `work_key` of each test."""
    fields = [COLUMNS[name].field for name in _TEST_COLUMNS]
    rows = series.values_list("work_key", Cast("params", TextField()), *fields).distinct()
    combinations = {}
    for work_key, params, *values in rows:
        combination = dict(zip(_TEST_COLUMNS, values, strict=True))
        for name, value in json.loads(params).items():
            combination[PARAMETER + name] = as_text(value)
        combinations[work_key] = combination
    return combinations


def _passes(combination: _Combination, filters: _Filters) -> bool:
    return all(combination.get(name) in values for name, values in filters.items())


def _serial_facets(query: Query, series: QuerySet[models.Series]) -> list[Facet]:
    """One menu, or none unless a kind in view has several devices."""
    if "device" in query.filters:
        series = series.filter(device__in=kinds_named(query.filters["device"]))
    devices = set(series.values_list("device", "device_hash").distinct())
    if len(devices) == len({kind for kind, _ in devices}):
        return []
    serials = {serial for _, serial in devices if serial}
    return [_facet(query, "device_hash", sorted(serials, key=natural))]


def _batch_facets(query: Query, batches: QuerySet[models.Batch]) -> list[Facet]:
    """The branches, commits, users and labels of the batches last measured."""
    newest_first = batches.order_by("-time", "-pk")
    recent = list(newest_first.values_list("branch", "commit", "user")[:_RECENT_BATCHES])
    # The busiest branch is the one that others are held against.
    runs = Counter(branch for branch, _, _ in recent if branch)
    branches = [branch for branch, _ in runs.most_common()]
    commits = list(dict.fromkeys(commit for _, commit, _ in recent if commit))
    users = sorted({user for _, _, user in recent if user}, key=natural)
    has_older = len(recent) == _RECENT_BATCHES
    return [
        _facet(query, "branch", branches, has_older),
        _facet(query, "commit", commits, has_older, most=_MOST_COMMITS),
        _facet(query, "user", users, has_older),
        *_label_facets(query, newest_first[:_RECENT_BATCHES], has_older),
    ]


def _label_facets(query: Query, batches: QuerySet[models.Batch], has_older: bool) -> list[Facet]:
    labels = models.BatchLabel.objects.filter(batch__in=batches.values("pk"))
    values = defaultdict(list)
    for key, value in labels.values_list("key", "value").distinct():
        values[key].append(value)
    facets = []
    for key in sorted(values)[:_MOST_LABELS]:
        facets.append(_facet(query, LABEL + key, sorted(values[key], key=natural), has_older))
    return facets


def _facet(
    query: Query, name: str, values: list[str], is_partial: bool = False, most: int = _MOST_OPTIONS
) -> Facet:
    chosen = query.filters.get(name, ())
    options = []
    for value in dict.fromkeys([*values[:most], *chosen]):
        text = shorten_hash(value) if name == "commit" else shorten(value)
        options.append(Option(value, text, value in chosen))
    return Facet(
        name,
        find_column(name).title,
        options,
        is_partial=is_partial or len(values) > most,
        clear_url=visualize_url(query.without(name)),
    )
