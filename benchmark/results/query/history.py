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
    "settings": "Settings",
}
# Of the settings that are no params, these can move a result. The others cannot, or show in a condition above.
_MOVING_SETTINGS = ("iter", "warmup", "energy")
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
    """About `most` of one series' results in order, and those in `keep`. The sides of comparisons are no history."""
    time = COMMIT_ORDER if by_commit else F("batch__time")
    rows = rows.filter(batch__side="").annotate(value=value).exclude(value=None)
    if by_commit:
        rows = rows.exclude(batch__commit="")
    past = _read(rows.order_by(time.desc(), "-id"))
    turns = [(before, now) for before, now in pairwise(past) if before.segment != now.segment]
    new_models = _new_models(past)
    # A device that flips between two modes must not undo the thinning, nor a model that is new every day.
    most_marks = max(most // 4, 1)
    changes = {now.id: _change(before.segment, now.segment) for before, now in turns[-most_marks:]}
    kept = {*keep, *changes, *list(new_models)[-most_marks:]}
    places = extremes([row.value for row in past], most)
    shown = {
        row.id: row.value for place, row in enumerate(past) if place in places or row.id in kept
    }
    details = models.Result.objects.filter(pk__in=shown).values_list("id", time, "batch__commit")
    known = {pk: (at, commit) for pk, at, commit in details}
    moments = [
        Moment(pk, number, *known[pk], changes.get(pk, ""), new_models.get(pk, ""))
        for pk, number in shown.items()
        if pk in known
    ]
    return History(moments, len(past))


def _read(newest_first: QuerySet[Any]) -> list[_Row]:
    """Oldest first."""
    conditions = Cast("batch__conditions", TextField())
    rows = newest_first.values_list("id", "value", "batch__model_hash", conditions)[:MOST_RESULTS]
    past = [_Row(pk, value, model, _segment(text)) for pk, value, model, text in rows.iterator()]
    return past[::-1]


def _new_models(past: Sequence[_Row]) -> dict[int, str]:
    """The hash of each result that ran a new model. One that was stored with no hash says nothing."""
    hashed = [row for row in past if row.model_hash]
    return {
        now.id: now.model_hash
        for before, now in pairwise(hashed)
        if before.model_hash != now.model_hash
    }


def extremes(values: Sequence[float], most: int) -> set[int]:
    """The places of at most `most` values: the ends, and the lowest and highest of each stretch."""
    if len(values) <= most:
        return set(range(len(values)))
    stretches = max(1, (most - 2) // 2)
    places = {0, len(values) - 1}
    for start, end in pairwise(n * len(values) // stretches for n in range(stretches + 1)):
        places |= {pick(range(start, end), key=values.__getitem__) for pick in (min, max)}
    return places


def segment_of(conditions: Mapping[str, object]) -> tuple[object, ...]:
    """Equal for results that can be compared."""
    given = read_settings(conditions)
    moving = " ".join(f"{name}={given[name]}" for name in _MOVING_SETTINGS if name in given)
    return tuple(map({**conditions, "settings": moving}.get, _SEGMENT))


@lru_cache(maxsize=16)
def _segment(conditions: str) -> tuple[object, ...]:
    return segment_of(json.loads(conditions))


def _change(before: Sequence[object], now: Sequence[object]) -> str:
    differing = (
        (words, new)
        for words, old, new in zip(_SEGMENT.values(), before, now, strict=True)
        if old != new
    )
    return "; ".join(
        f"{words}: {'on' if new is True else new or 'none'}" for words, new in differing
    )
