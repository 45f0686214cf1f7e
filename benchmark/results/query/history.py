"""A series' past, thinned so that no spike, alert, new model or change of conditions is lost."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import F, Func, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce

from benchmark import models
from benchmark.core.jobs.params import read_settings
from benchmark.core.results.statistics import TYPICAL_STATISTICS

# Of one series. Older ones are reached with `until`.
MOST_RESULTS = 200_000
# Results are comparable only while these conditions stay the same.
_SEGMENT = {
    "build": "OS build",
    "fixed_clocks": "Fixed clocks",
    "cores": "Pinned cores",
    "asan": "AddressSanitizer",
    "counted_by": "Counters",
    "runner": "Runner",
    "settings": "Settings",
}
# Of the settings that are not params, these can move a result. The others cannot, or else show in
# one of the conditions above.
_MOVING_SETTINGS = ("iter", "warmup", "energy", "perfetto")
# A result's one number: its median, or the nearest thing to it that the tool gave.
TYPICAL = Coalesce(*TYPICAL_STATISTICS)
COMMIT_ORDER = Coalesce("batch__commit_time", "batch__time")


@dataclass(frozen=True)
class Moment:
    id: int
    value: float
    time: datetime
    commit: str
    # What is new since the result before, such as an OS build.
    change: str
    # The hash of the model's files, if the results before had others.
    new_model: str


class _Row(NamedTuple):
    id: int
    value: float
    model_hash: str
    segment: tuple[object, ...]


@dataclass(frozen=True)
class History:
    moments: list[Moment]
    # Before thinning.
    count: int


def history(
    rows: QuerySet[models.Result],
    value: F | Func,
    by_commit: bool,
    most: int,
    keep: Collection[int] = (),
) -> History:
    """About `most` of one series' results in order, and those in `keep`.

    The sides of comparisons are not part of a history.
    """
    time = COMMIT_ORDER if by_commit else F("batch__time")
    rows = rows.filter(batch__side="").annotate(value=value).exclude(value=None)
    if by_commit:
        rows = rows.exclude(batch__commit="")
    past = _read(rows.order_by(time.desc(), "-id"))

    # Only the latest marks are kept for their own sake. Otherwise a device that flips between two
    # modes, or a model that is new every day, would undo the thinning.
    most_marks = max(most // 4, 1)
    changes = _changes(past, most_marks)
    new_models = _new_models(past)
    latest_new_models = list(new_models)[-most_marks:]
    shown = _thinned(past, most, keep={*keep, *changes, *latest_new_models})

    stored = models.Result.objects.filter(pk__in=[row.id for row in shown])
    details = {
        pk: (at, commit) for pk, at, commit in stored.values_list("id", time, "batch__commit")
    }
    moments = []
    for row in shown:
        # A result may have been deleted since it was read.
        if row.id not in details:
            continue
        at, commit = details[row.id]
        change = changes.get(row.id, "")
        moments.append(Moment(row.id, row.value, at, commit, change, new_models.get(row.id, "")))
    return History(moments, len(past))


def _changes(past: Sequence[_Row], most: int) -> dict[int, str]:
    """What is new in each of the last `most` results whose conditions differ from those before."""
    turns = [(before, now) for before, now in pairwise(past) if before.segment != now.segment]
    return {now.id: _change(before.segment, now.segment) for before, now in turns[-most:]}


def _thinned(past: Sequence[_Row], most: int, keep: set[int]) -> list[_Row]:
    places = extremes([row.value for row in past], most)
    return [row for place, row in enumerate(past) if place in places or row.id in keep]


def _read(newest_first: QuerySet[Any]) -> list[_Row]:
    """Oldest first."""
    conditions = Cast("batch__conditions", TextField())
    rows = newest_first.values_list("id", "value", "batch__model_hash", conditions)[:MOST_RESULTS]
    past = [_Row(pk, value, model, _segment(text)) for pk, value, model, text in rows.iterator()]
    return past[::-1]


def _new_models(past: Sequence[_Row]) -> dict[int, str]:
    """The hash of each result that ran a new model. A result with no hash says nothing."""
    hashed = [row for row in past if row.model_hash]
    new_models = {}
    for before, now in pairwise(hashed):
        if before.model_hash != now.model_hash:
            new_models[now.id] = now.model_hash
    return new_models


def extremes(values: Sequence[float], most: int) -> set[int]:
    """The places of at most `most` values: the ends, and the lowest and highest of each stretch."""
    if len(values) <= most:
        return set(range(len(values)))
    stretches = max(1, (most - 2) // 2)
    edges = [number * len(values) // stretches for number in range(stretches + 1)]
    places = {0, len(values) - 1}
    for start, end in pairwise(edges):
        stretch = range(start, end)
        places.add(min(stretch, key=values.__getitem__))
        places.add(max(stretch, key=values.__getitem__))
    return places


def segment_of(conditions: Mapping[str, object]) -> tuple[object, ...]:
    """Equal for results that can be compared."""
    given = read_settings(conditions)
    moving = " ".join(f"{name}={given[name]}" for name in _MOVING_SETTINGS if name in given)
    conditions = {**conditions, "settings": moving}
    return tuple([conditions.get(name) for name in _SEGMENT])


@lru_cache(maxsize=16)
def _segment(conditions: str) -> tuple[object, ...]:
    return segment_of(json.loads(conditions))


def _change(before: Sequence[object], now: Sequence[object]) -> str:
    changes = []
    for title, old, new in zip(_SEGMENT.values(), before, now, strict=True):
        if old == new:
            continue
        if new is True:
            new = "on"
        changes.append(f"{title}: {new or 'none'}")
    return "; ".join(changes)
