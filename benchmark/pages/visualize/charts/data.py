"""What the charts draw: the latest result of each thing that a query finds, grouped by metric."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Case, F, Func, TextField, Value, When
from django.db.models.functions import Cast

from benchmark import models
from benchmark.core.results.statistics import TYPICAL_STATISTICS
from benchmark.core.units import display_unit
from benchmark.pages.base.wording import MEANINGS, shorten
from benchmark.results.query.columns import COLUMNS, PARAMETER
from benchmark.results.query.history import TYPICAL
from benchmark.results.query.ordering import Found
from benchmark.results.query.parameters import as_text

# The metrics and scopes that people want most come first.
_METRIC_ORDER = (
    "latency",
    "tokens_per_second",
    "prefill_tokens_per_second",
    "time_to_first_token",
    "peak_memory",
    "load_time",
    "energy",
)
_SCOPE_SUFFIXES = {"net": "", "op_type": " by operator type", "operator": " by operator"}


class Texts(NamedTuple):
    """The columns that may name a point, besides its matrix parameters."""

    type: str
    model: str
    device: str
    side: str
    identifier: str
    framework: str
    op_type: str
    group: str
    device_hash: str
    model_hash: str


@dataclass(frozen=True)
class Point:
    id: int
    series: int
    scope: str
    metric: str
    unit: str
    # Which statistic `value` is.
    statistic: str
    value: float
    p10: float | None
    p90: float | None
    # As stored. Of thousands of operators, only the few that are shown need theirs parsed.
    params: str
    texts: Texts

    @property
    def spread(self) -> tuple[float, float] | None:
        """One sample has none."""
        if self.p10 is None or self.p90 is None or self.p10 == self.p90:
            return None
        return self.p10, self.p90

    @property
    def meaning(self) -> str:
        return MEANINGS[self.statistic]

    @cached_property
    def names(self) -> dict[str, str]:
        """By column, matrix parameters included."""
        names = self.texts._asdict()
        for name, value in json.loads(self.params).items():
            names[PARAMETER + name] = as_text(value)
        return names


@dataclass(frozen=True)
class Panel:
    """Points that may share an axis, newest first."""

    points: list[Point]

    @property
    def title(self) -> str:
        return self.points[0].metric + _SCOPE_SUFFIXES[self.points[0].scope]

    @property
    def unit(self) -> str:
        return self.points[0].unit

    @property
    def is_whole_models(self) -> bool:
        return self.points[0].scope == "net"

    def by_interest(self) -> list[Point]:
        """The newest whole models first, but the slowest operators."""
        if self.is_whole_models:
            return self.points
        return largest_first(self.points)

    def scale(self, largest: float) -> tuple[str, float]:
        """The axis's title, and the factor to divide values by."""
        symbol, factor = display_unit(largest, self.unit)
        metric = shorten(self.points[0].metric)
        unit = shorten(symbol, 20) or "no unit"
        return f"{metric} ({unit})", factor


def largest_first(points: Sequence[Point]) -> list[Point]:
    return sorted(points, key=lambda point: -point.value)


def charted_value(stat: str) -> F | Func:
    """The chosen statistic, else the median or the nearest thing to it that the tool gave."""
    return F(stat) if stat else TYPICAL


def load_panels(newest_first: Sequence[Found], stat: str) -> list[Panel]:
    """One for each scope, metric and unit, the most wanted first."""
    groups = defaultdict(list)
    for point in _latest_points(newest_first, stat):
        groups[point.scope, point.metric, point.unit].append(point)
    return sorted((Panel(points) for points in groups.values()), key=_panel_order)


def _panel_order(panel: Panel) -> tuple[int, int, str, str]:
    point = panel.points[0]
    scope_rank = list(_SCOPE_SUFFIXES).index(point.scope)
    metric_rank = len(_METRIC_ORDER)
    if point.metric in _METRIC_ORDER:
        metric_rank = _METRIC_ORDER.index(point.metric)
    return scope_rank, metric_rank, point.metric, point.unit


def _latest_points(newest_first: Sequence[Found], stat: str) -> list[Point]:
    """The newest of each series and model file. With one side of a comparison comes the other."""
    model_hashes = _model_hashes(newest_first)
    newest_two: dict[tuple[int, str], list[int]] = defaultdict(list)
    wanted = []
    for result in newest_first:
        ids = newest_two[result.series, model_hashes.get(result.id, "")]
        if len(ids) < 2:
            ids.append(result.id)
            wanted.append(result.id)

    points = _load_points(wanted, stat)
    latest = []
    for ids in newest_two.values():
        pair = [points[pk] for pk in ids if pk in points]
        if {point.texts.side for point in pair} == {"control", "treatment"}:
            latest += pair
        else:
            latest += pair[:1]
    return latest


def _model_hashes(found: Sequence[Found]) -> dict[int, str]:
    """Of the results that share a series, since only those have to be told apart."""
    counts = Counter(result.series for result in found)
    ids = [result.id for result in found if counts[result.series] > 1]
    return dict(models.Result.objects.filter(pk__in=ids).values_list("id", "batch__model_hash"))


def _load_points(ids: Sequence[int], stat: str) -> dict[int, Point]:
    """Of those results that have a number to chart."""
    candidates = [stat] if stat else TYPICAL_STATISTICS
    cases = [When(**{f"{name}__isnull": False}, then=Value(name)) for name in candidates]
    # In the order of Point's fields.
    fields = (
        "id",
        "series_id",
        "scope",
        "series__metric",
        "series__unit",
        Case(*cases),
        charted_value(stat),
        "p10",
        "p90",
        Cast("series__params", TextField()),
    )
    text_fields = [COLUMNS[name].path for name in Texts._fields]

    points = {}
    for row in models.Result.objects.filter(pk__in=ids).values_list(*fields, *text_fields):
        values: list[Any] = list(row[: len(fields)])
        values.append(Texts._make(row[len(fields) :]))
        point = Point(*values)
        if point.value is not None:
            points[point.id] = point
    return points
