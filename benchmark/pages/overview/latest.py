"""Finds the last result that was measured of each test on each kind of device."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache

from django.db.models import OuterRef, Q, QuerySet, Subquery, TextField, Window
from django.db.models.functions import Cast, RowNumber

from benchmark.core.fields import Scalar
from benchmark.core.results.keys import branch_key
from benchmark.core.results.measurement import Params
from benchmark.core.results.metrics import MaybeBetter, direction
from benchmark.db import dialect
from benchmark.models import Batch, Result, Series
from benchmark.results.query.history import TYPICAL

TRUNKS = ("main", "master")
_NEWEST_FIRST = ("-time", "-id")
# Results that differ in none of these stand for each other. The devices of one kind do.
_ONE_FIGURE = ("series__work_key", "series__type", "series__metric", "series__unit")
_direction = lru_cache(maxsize=1024)(direction)


@dataclass
class Latest:
    """A result with its series and batch. Thousands are ranked, and three models each cost much."""

    id: int
    value: float | None
    time: datetime
    series: int
    work_key: int
    net_name: str
    identifier: str
    params_json: str
    framework: str
    group: str
    device: str
    device_hash: str
    type: str
    metric: str
    unit: str
    better: MaybeBetter
    batch: int
    job: int | None
    branch: str
    commit: str
    model_hash: str
    conditions_json: str

    @property
    def direction(self) -> MaybeBetter:
        return _direction(self.metric, self.unit, self.better)

    @cached_property
    def params(self) -> Params:
        return dict(sorted(json.loads(self.params_json).items()))

    @cached_property
    def conditions(self) -> dict[str, Scalar]:
        return dict(json.loads(self.conditions_json))


# In the order of Latest's fields.
_FIELDS = (
    *("id", TYPICAL, "time"),
    *("series", "series__work_key", "series__net_name", "series__identifier"),
    Cast("series__params", TextField()),
    *("series__framework", "series__group", "series__device", "series__device_hash"),
    *("series__type", "series__metric", "series__unit", "series__better"),
    *("batch", "batch__job", "batch__branch", "batch__commit", "batch__model_hash"),
    Cast("batch__conditions", TextField()),
)


def latest_results(works: Collection[int], metrics: Collection[str], branch: str) -> list[Latest]:
    """With no branch, a test's are those of the trunk, or of its last branch if it has none there.

    `works` are the tests' `work_key`s. The sides of comparisons are left out, as in a history.
    """
    found: list[Latest] = []
    lacking = set(works)
    for condition in _branches_to_try(branch):
        series = Series.objects.filter(
            scope="net", work_key__in=dialect.ids_listed(lacking), metric__in=metrics
        )
        found += _latest(series, condition)
        lacking -= {latest.work_key for latest in found}
        if not lacking:
            break
    return found


def _branches_to_try(chosen: str) -> Iterator[Q]:
    for branch in [chosen] if chosen else TRUNKS:
        key = branch_key(branch)
        times = Batch.objects.filter(branch_key=key).order_by("time").values_list("time", flat=True)
        began = times.first()
        if began:
            # Without the range, a series that the branch never ran would be read to its end.
            yield Q(branch_key=key, time__range=(began, times.last()))
    if not chosen:
        yield Q()


def _latest(series: QuerySet[Series], condition: Q) -> list[Latest]:
    history = Result.objects.filter(condition, series=OuterRef("pk"), side="", hidden=False)
    last = Subquery(history.order_by(*_NEWEST_FIRST).values("pk")[:1])
    of_each_device = Result.objects.filter(pk__in=series.annotate(last=last).values("last"))
    place = Window(RowNumber(), partition_by=_ONE_FIGURE, order_by=_NEWEST_FIRST)
    ids = list(of_each_device.annotate(place=place).filter(place=1).values_list("pk", flat=True))
    if not ids:
        return []
    results = Result.objects.filter(pk__in=dialect.ids_listed(ids))
    return [Latest(*values) for values in results.values_list(*_FIELDS)]
