"""A series' whole past on each branch, thinned so that its spikes, alerts and steps remain."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from django.db import connection
from django.db.models import Expression, F, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce
from django.db.models.lookups import In
from numpy.typing import ArrayLike, NDArray

from benchmark import models
from benchmark.core.jobs.params import read_settings
from benchmark.core.results.annotation import describe_labels
from benchmark.core.results.statistics import TYPICAL_STATISTICS
from benchmark.db.dialect import ids_listed
from benchmark.results.query.labels import labels_of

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
_COMMIT_ORDER = Coalesce("batch__commit_time", "time")
_POINT = np.dtype([("id", np.int64), ("branch_key", np.int64), ("value", np.float64)])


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
    # Its note, and its labels where they differ from those of the result before.
    remark: str


@dataclass(frozen=True)
class Line:
    """All the results of one series on one branch, oldest first."""

    branch_key: int
    ids: NDArray[np.int64]
    values: NDArray[np.float64]
    by_commit: bool


class _Context(NamedTuple):
    """What a result's batch says of it."""

    time: datetime
    commit: str
    branch: str
    model_hash: str
    segment: tuple[object, ...]
    note: str
    labels: str


@dataclass(frozen=True)
class History:
    branch: str
    moments: list[Moment]
    # Before thinning.
    count: int


def read_lines(rows: QuerySet[models.Result], value: F | Expression, by_commit: bool) -> list[Line]:
    """One for each branch of a series' results, the last measured first.

    The sides of comparisons are not part of a history.
    """
    rows = rows.filter(side="").annotate(value=value).filter(value__isnull=False)
    if by_commit:
        rows = rows.exclude(batch__commit="")
    in_order = rows.order_by(_time(by_commit), "id").values_list("id", "branch_key", "value")
    with connection.cursor() as cursor:
        # An array takes 24 bytes for each result, and Django's list of tuples about 150.
        cursor.execute(*in_order.query.sql_with_params())
        points = np.fromiter(cursor, _POINT)
    if not len(points):
        return []

    by_branch = np.argsort(points["branch_key"], kind="stable")
    keys = points["branch_key"][by_branch]
    starts = np.flatnonzero(keys[1:] != keys[:-1]) + 1
    lines = []
    for places in sorted(np.split(by_branch, starts), key=lambda places: -places[-1]):
        own = points[places]
        lines.append(Line(int(own["branch_key"][0]), own["id"], own["value"], by_commit))
    return lines


def history(line: Line, most: int, keep: Collection[int] = ()) -> History:
    """About `most` of a line's results, and those in `keep`."""
    kept = np.flatnonzero(np.isin(line.ids, list(keep))).tolist()
    # Only the latest marks are kept for their own sake. Otherwise a device that flips between two
    # modes, or a model that is new every day, would undo the thinning.
    most_marks = max(most // 4, 1)
    shown = extremes(line.values, most).union(kept, _noted(line, most)[-most_marks:])
    known = _contexts(line, shown)

    # Where two shown results differ, the one that began it lies between them.
    between: set[int] = set()
    for trait in map(attrgetter, ("segment", "model_hash", "labels")):
        for before, now in _turns(known, trait)[-most_marks:]:
            between.update(range(before + 1, now))
    known |= _contexts(line, between)

    changes = {}
    for before, now in _turns(known, attrgetter("segment"))[-most_marks:]:
        changes[now] = _change(known[before].segment, known[now].segment)
    # A result with no hash says nothing of its model.
    hashed = {place: context for place, context in known.items() if context.model_hash}
    new_models = {}
    for _, now in _turns(hashed, attrgetter("model_hash"))[-most_marks:]:
        new_models[now] = known[now].model_hash
    new_labels = {}
    for _, now in _turns(known, attrgetter("labels"))[-most_marks:]:
        new_labels[now] = known[now].labels or "No labels"

    moments = []
    branch = ""
    # A result may have been deleted since it was read.
    for place in sorted(shown.union(changes, new_models, new_labels).intersection(known)):
        context = known[place]
        branch = context.branch
        # The first result has none before it, so its labels are new.
        labels = new_labels.get(place, "") if place else context.labels
        moment = Moment(
            id=int(line.ids[place]),
            value=float(line.values[place]),
            time=context.time,
            commit=context.commit,
            change=changes.get(place, ""),
            new_model=new_models.get(place, ""),
            remark=": ".join(filter(None, [labels, context.note])),
        )
        moments.append(moment)
    return History(branch, moments, len(line.ids))


def _noted(line: Line, most: int) -> list[int]:
    """The places of the results that have a note, in a line that is thinned to `most`."""
    if len(line.ids) <= most:
        return []
    series = models.Result.objects.filter(pk=int(line.ids[0])).values("series")
    batches = models.Batch.objects.exclude(note="").values("pk")
    # Adding 0 has the database start from the few batches, and not from the long series.
    results = models.Result.objects.filter(In(F("series_id") + 0, series.query), batch__in=batches)
    ids = list(results.values_list("pk", flat=True))
    return [int(place) for place in np.flatnonzero(np.isin(line.ids, ids))]


def _time(by_commit: bool) -> F | Expression:
    return _COMMIT_ORDER if by_commit else F("time")


def _contexts(line: Line, places: Collection[int]) -> dict[int, _Context]:
    """By their places in the line."""
    if not places:
        return {}
    place_of = {int(line.ids[place]): place for place in places}
    rows = models.Result.objects.filter(pk__in=ids_listed(place_of)).values_list(
        "id",
        _time(line.by_commit),
        "batch__commit",
        "batch__branch",
        "batch__model_hash",
        Cast("batch__conditions", TextField()),
        "batch__note",
        "batch",
    )
    labels = labels_of([batch for *_, batch in rows])
    contexts = {}
    for pk, time, commit, branch, model_hash, conditions, note, batch in rows:
        segment = _segment(conditions)
        described = describe_labels(labels[batch])
        contexts[place_of[pk]] = _Context(
            time, commit, branch, model_hash, segment, note, described
        )
    return contexts


def _turns(
    contexts: Mapping[int, _Context], trait: Callable[[_Context], object]
) -> list[tuple[int, int]]:
    """The neighbouring places that differ in a trait, in order."""
    turns = []
    for before, now in pairwise(sorted(contexts)):
        if trait(contexts[before]) != trait(contexts[now]):
            turns.append((before, now))
    return turns


def extremes(values: ArrayLike, most: int) -> set[int]:
    """The places of at most `most` values: the ends, and the lowest and highest of each stretch."""
    array = np.asarray(values)
    if len(array) <= most:
        return set(range(len(array)))
    stretches = max(1, (most - 2) // 2)
    edges = [number * len(array) // stretches for number in range(stretches + 1)]
    places = {0, len(array) - 1}
    for start, end in pairwise(edges):
        stretch = array[start:end]
        places.add(start + int(stretch.argmin()))
        places.add(start + int(stretch.argmax()))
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
