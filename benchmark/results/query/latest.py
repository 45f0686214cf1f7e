"""The results that say how each series stands: its last measured, over the whole range asked for.

A narrow selection is read whole. A wide one costs an index probe for each series, however long its
past is.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple, cast

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from benchmark import models
from benchmark.core.errors import UserError
from benchmark.core.results.metrics import MaybeBetter, direction
from benchmark.db.dialect import IdList, ids_listed
from benchmark.db.distinct import first_of_each
from benchmark.results.query.figures import Figure
from benchmark.results.query.ordering import unordered
from benchmark.results.query.selection import Selection

# Another branch, model file or side stands beside a series' latest result while it is among this
# many. That lets merged branches and old files drop out.
RECENT = 8
MOST_SERIES = 100_000
_NEWEST_FIRST = ("-time", "-id")
_ROW_FIELDS = ("id", "series_id", "side", "branch_key", "batch__model_hash")

# Which results are kept where there are too many.
Preference = Literal["lowest", "highest", "newest"]
# A unit, and the direction that a series of that unit declares.
_Unit = tuple[str, MaybeBetter]


class TooManySeries(UserError):
    pass


class Metric(NamedTuple):
    scope: str
    metric: str


class Measure(NamedTuple):
    """Results of one measure may share an axis."""

    scope: str
    metric: str
    unit: str


class Standing(NamedTuple):
    # Newest first.
    ids: list[int]
    left_out: int

    @property
    def size(self) -> int:
        return len(self.ids) + self.left_out


class Latest(ABC):
    def __init__(self, series: QuerySet[models.Series]) -> None:
        self._series = series

    def metrics(self) -> list[Metric]:
        """Some may have no result to give."""
        return list(self._units)

    def measures(self, metric: Metric) -> dict[Measure, MaybeBetter]:
        """One for each unit, with the direction in which it gets better."""
        directions = defaultdict(set)
        for unit, better in sorted(self._units_of(metric)):
            directions[unit].add(direction(metric.metric, unit, better))
        measures: dict[Measure, MaybeBetter] = {}
        for unit, said in directions.items():
            known = said - {""}
            # Where two tests disagree on it, none is the best.
            measures[Measure(*metric, unit)] = known.pop() if len(known) == 1 else ""
        return measures

    def _units_of(self, metric: Metric) -> list[_Unit]:
        return self._units[metric]

    @cached_property
    def _units(self) -> dict[Metric, list[_Unit]]:
        return _units_by_metric(self._series)

    def has_several_models(self) -> bool:
        return len(self._series.values_list("net_name").distinct()[:2]) > 1

    @abstractmethod
    def of(self, measure: Measure, value: Figure, prefer: Preference, most: int) -> Standing:
        """At most `most` results, each of which has a `value`."""


class _Row(NamedTuple):
    id: int
    series: int
    side: str
    branch_key: int
    model_hash: str
    value: float | None


def find_latest(selection: Selection, ids: Sequence[int] | None = None) -> Latest:
    """`ids` are all of the selection's results, where the caller has them."""
    if ids is not None:
        recent = None if selection.is_one_run else RECENT
        return _ReadWhole(models.Result.objects.filter(pk__in=ids_listed(ids)), recent)
    if selection.is_one_run:
        return _ReadWhole(unordered(selection), recent=None)
    if not selection.is_decided_by_index:
        # A probe would walk a series to its start if none of its results passed the filter.
        passing = unordered(selection).values_list("series", flat=True).distinct()
        selection = selection.narrowed("series", Q(pk__in=ids_listed(passing)))
    return _Probed(selection)


def _past(selection: Selection) -> QuerySet[models.Result]:
    return selection.of_series(OuterRef("pk")).order_by(*_NEWEST_FIRST)


class _ReadWhole(Latest):
    def __init__(self, rows: QuerySet[models.Result], recent: int | None) -> None:
        super().__init__(models.Series.objects.filter(pk__in=rows.values("series")))
        self._rows = rows
        self._recent = recent
        self._read: dict[Figure, dict[Measure, list[_Row]]] = {}

    def of(self, measure: Measure, value: Figure, prefer: Preference, most: int) -> Standing:
        if value not in self._read:
            self._read[value] = _rows_by_measure(self._rows, value)
        rows = self._read[value].get(measure, [])
        return _preferred(_standing(rows, self._recent), prefer, most)


class _Probed(Latest):
    def __init__(self, selection: Selection) -> None:
        super().__init__(selection.parents("series"))
        self._selection = selection

    def metrics(self) -> list[Metric]:
        if self._selection.scopes and not self._selection.on("series"):
            return list(_units_by_metric(first_of_each("metric", *self._selection.scopes)))
        return super().metrics()

    def _units_of(self, metric: Metric) -> list[_Unit]:
        """A whole lab's other metrics are too many to read."""
        return _units_by_metric(self._series.filter(**metric._asdict()))[metric]

    def of(self, measure: Measure, value: Figure, prefer: Preference, most: int) -> Standing:
        series = self._series.filter(**measure._asdict())
        count = series[: MOST_SERIES + 1].count()
        if count > MOST_SERIES:
            raise TooManySeries(
                f"Over {MOST_SERIES:,} series are too many to chart. Filter by model or device."
            )
        left_out = 0
        if count > most:
            ranked = self._ranked(series, value, prefer)
            series = models.Series.objects.filter(pk__in=ids_listed(ranked[:most]))
            left_out = len(ranked[most:])

        rows = _newest_rows(self._selection, series, RECENT, value)
        with_ordinary = {row.series for row in rows if not row.side}
        only_compared = {row.series for row in rows} - with_ordinary
        if only_compared:
            # However many comparisons have followed it, the last ordinary run stands.
            series = models.Series.objects.filter(pk__in=ids_listed(only_compared))
            rows += _newest_rows(self._selection.ordinary(), series, 1, value)
        kept = _preferred(_standing(rows, RECENT), prefer, most)
        return Standing(kept.ids, kept.left_out + left_out)

    def _ranked(
        self, series: QuerySet[models.Series], value: Figure, prefer: Preference
    ) -> list[int]:
        """The series by their latest result."""
        key = F("time") if prefer == "newest" else value
        latest = Subquery(_past(self._selection).values(key=key)[:1])
        keys = {}
        for pk, found in series.values_list("pk", latest):
            if found is not None:
                keys[pk] = found
        return sorted(keys, key=keys.__getitem__, reverse=prefer != "lowest")


def _units_by_metric(series: QuerySet[models.Series]) -> dict[Metric, list[_Unit]]:
    units = defaultdict(list)
    rows = series.values_list("scope", "metric", "unit", "better").distinct()
    for scope, metric, unit, better in rows:
        units[Metric(scope, metric)].append((unit, cast(MaybeBetter, better)))
    return units


def _newest_rows(
    selection: Selection, series: QuerySet[models.Series], count: int, value: Figure
) -> list[_Row]:
    """The last `count` measured of each series, newest first."""
    newest = IdList(_past(selection).values("id")[:count])
    ids = list(chain.from_iterable(series.values_list(newest, flat=True)))
    rows = models.Result.objects.filter(pk__in=ids_listed(ids)).order_by(*_NEWEST_FIRST)
    return [_Row._make(row) for row in rows.values_list(*_ROW_FIELDS, value)]


def _rows_by_measure(rows: QuerySet[models.Result], value: Figure) -> dict[Measure, list[_Row]]:
    """Newest first."""
    of_measure = [f"series__{name}" for name in Measure._fields]
    width = len(_Row._fields)
    by_measure = defaultdict(list)
    for row in rows.order_by(*_NEWEST_FIRST).values_list(*_ROW_FIELDS, value, *of_measure):
        by_measure[row[width:]].append(_Row._make(row[:width]))
    return by_measure


def _standing(newest_first: Sequence[_Row], recent: int | None) -> list[_Row]:
    """Of each series, the last ordinary run, and the last of each variant among the `recent`."""
    places: dict[int, int] = defaultdict(int)
    has_ordinary = set()
    variants: dict[tuple[int, str, int, str], _Row] = {}
    for row in newest_first:
        places[row.series] += 1
        is_recent = recent is None or places[row.series] <= recent
        is_last_ordinary = not row.side and row.series not in has_ordinary
        if is_last_ordinary:
            has_ordinary.add(row.series)
        if is_recent or is_last_ordinary:
            variants.setdefault((row.series, row.side, row.branch_key, row.model_hash), row)
    return list(variants.values())


def _preferred(newest_first: Sequence[_Row], prefer: Preference, most: int) -> Standing:
    values = {row.id: row.value for row in newest_first if row.value is not None}
    ranked = list(values)
    if prefer != "newest":
        ranked.sort(key=values.__getitem__, reverse=prefer == "highest")
    kept = set(ranked[:most])
    return Standing([pk for pk in values if pk in kept], len(values) - len(kept))
