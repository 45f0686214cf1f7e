"""What the charts draw: the latest result of each thing that a query finds, grouped by metric."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Case, TextField, Value, When
from django.db.models.functions import Cast

from benchmark import models
from benchmark.core.results import throughput
from benchmark.core.results.metrics import MaybeBetter
from benchmark.core.results.statistics import TYPICAL_STATISTICS
from benchmark.core.units import display_unit
from benchmark.db.dialect import ids_listed
from benchmark.pages.base.wording import MEANINGS, shorten
from benchmark.results.query.columns import COLUMNS, DERIVED, PARAMETER
from benchmark.results.query.figures import figure
from benchmark.results.query.latest import Latest, Metric, Preference, Standing
from benchmark.results.query.parameters import as_text

# Of one panel. They are more than are drawn, so that names can tell those from the rest.
MOST_POINTS = 200
# Ranking so many takes most of a page's time, so no other metric is drawn beside them.
_CROWDED = 1000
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
# The statistics that are better one way whatever they measure.
_DIRECTIONS: dict[str, MaybeBetter] = {
    "stdev": "lower",
    "MAD": "lower",
    "time_per_item": "lower",
    "items_per_second": "higher",
}


class Texts(NamedTuple):
    """The columns that may name a point, besides its matrix parameters."""

    type: str
    model: str
    device: str
    branch: str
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
    # The column that `value` stands for, if it was worked out from that statistic of a latency.
    derived: str = ""

    @property
    def spread(self) -> tuple[float, float] | None:
        """One sample has none."""
        if self.p10 is None or self.p90 is None or self.p10 == self.p90:
            return None
        return self.p10, self.p90

    @property
    def meaning(self) -> str:
        return MEANINGS[self.derived or self.statistic]

    @property
    def batch_size(self) -> int | None:
        """Of a whole model's latency."""
        if (self.scope, self.metric, self.unit) != throughput.OF_A_BATCH:
            return None
        return throughput.batch_size(json.loads(self.params))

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
    # Empty where it is not known, and for operators, which are parts and not alternatives.
    better: MaybeBetter
    # With those that were not loaded.
    total: int
    # Which of them were.
    prefer: Preference

    @property
    def title(self) -> str:
        return self.points[0].metric + _SCOPE_SUFFIXES[self.points[0].scope]

    @property
    def unit(self) -> str:
        return self.points[0].unit

    @property
    def is_whole_models(self) -> bool:
        return self.points[0].scope == "net"

    @property
    def sweeps_batch_size(self) -> bool:
        """Whether it has one model's latency at several sizes of batch."""
        first_sizes: dict[str, int] = {}
        for point in self.points:
            size = point.batch_size
            if size and first_sizes.setdefault(point.texts.model, size) != size:
                return True
        return False

    def scale(self, largest: float) -> tuple[str, float]:
        """The axis's title, and the factor to divide values by."""
        symbol, factor = display_unit(largest, self.unit)
        metric = shorten(self.points[0].metric)
        unit = shorten(symbol, 20) or "no unit"
        return f"{metric} ({unit})", factor


class _Found(NamedTuple):
    standing: Standing
    better: MaybeBetter
    prefer: Preference


def load_panels(
    latest: Latest,
    stat: str,
    count: int,
    most_points: int = MOST_POINTS,
    newest_first: bool = False,
) -> tuple[list[Panel], list[str]]:
    """The `count` most wanted panels, and the titles of those that are left.

    Of too many points the best are kept, or with `newest_first` the newest whole models.
    """
    metrics = sorted(latest.metrics(), key=_metric_order)
    if stat in DERIVED:
        metrics = [metric for metric in metrics if metric == throughput.OF_A_BATCH[:2]]

    found: list[_Found] = []
    while metrics and len(found) < count:
        found += _find(latest, metrics.pop(0), stat, most_points, newest_first)
        if any(panel.standing.size >= _CROWDED for panel in found):
            break

    ids = []
    for standing, _, _ in found:
        ids += standing.ids
    loaded = _load_points(ids, stat)
    panels = []
    for standing, better, prefer in found:
        # A result may have been deleted since it was found.
        points = [loaded[pk] for pk in standing.ids if pk in loaded]
        if points:
            panels.append(Panel(points, better, len(points) + standing.left_out, prefer))
    left_out = [panel.title for panel in panels[count:]]
    left_out += [metric + _SCOPE_SUFFIXES[scope] for scope, metric in metrics]
    return panels[:count], left_out


def _find(
    latest: Latest, metric: Metric, stat: str, most_points: int, newest_first: bool
) -> Iterator[_Found]:
    """One for each of the metric's units that has a result."""
    for measure, better in latest.measures(metric).items():
        if stat in DERIVED and measure != throughput.OF_A_BATCH:
            continue
        is_whole_model = measure.scope == "net"
        better = _DIRECTIONS.get(stat, better) if is_whole_model else ""
        prefer: Preference = "lowest" if better == "lower" else "highest"
        if newest_first and is_whole_model:
            prefer = "newest"
        standing = latest.of(measure, figure(stat or "p50"), prefer, most_points)
        if standing.ids:
            yield _Found(standing, better, prefer)


def _metric_order(metric: Metric) -> tuple[int, int, str]:
    scope_rank = list(_SCOPE_SUFFIXES).index(metric.scope)
    metric_rank = len(_METRIC_ORDER)
    if metric.metric in _METRIC_ORDER:
        metric_rank = _METRIC_ORDER.index(metric.metric)
    return scope_rank, metric_rank, metric.metric


def _load_points(ids: Sequence[int], stat: str) -> dict[int, Point]:
    stored = "p50" if stat in DERIVED else stat or "p50"
    candidates = TYPICAL_STATISTICS if stored == "p50" else [stored]
    cases = [When(**{f"{name}__isnull": False}, then=Value(name)) for name in candidates]
    # In the order of Point's fields.
    fields = (
        "id",
        "series_id",
        "scope",
        "series__metric",
        "series__unit",
        Case(*cases),
        figure(stored),
        "p10",
        "p90",
        Cast("series__params", TextField()),
    )
    text_fields = [COLUMNS[name].path for name in Texts._fields]

    points = {}
    rows = models.Result.objects.filter(pk__in=ids_listed(ids))
    for row in rows.values_list(*fields, *text_fields):
        values: list[Any] = list(row[: len(fields)])
        values.append(Texts._make(row[len(fields) :]))
        point = Point(*values)
        if stat in DERIVED:
            point = _derived(point, stat)
        points[point.id] = point
    return points


def _derived(latency: Point, stat: str) -> Point:
    size = latency.batch_size
    value = throughput.derive(stat, latency.value, size)
    assert value is not None
    p10 = throughput.derive(stat, latency.p10, size)
    p90 = throughput.derive(stat, latency.p90, size)
    if stat == "items_per_second":
        # The slowest batches give the lowest rates.
        p10, p90 = p90, p10
    metric = COLUMNS[stat].title.lower()
    unit = throughput.UNITS[stat]
    return replace(latency, metric=metric, unit=unit, value=value, p10=p10, p90=p90, derived=stat)
