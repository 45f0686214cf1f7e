"""Finds the series that each result of a batch belongs to, and makes those that are new."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from operator import attrgetter

from benchmark import models
from benchmark.core.results.batch import Batch
from benchmark.core.results.measurement import Measurement, Params, Subject
from benchmark.db import raw_sql

_FROM_BATCH = ("framework", "group", "device", "device_hash")
_subject = attrgetter(*Subject.model_fields)
_SHAPE = re.compile(r"\[[\d, ]*\]")
_DECLARED_SHAPE = re.compile(r"\[([^\[\]]*)\]")
# The first release listed no more inputs than this.
_LISTED_SHAPES = 8


def ids_for(batch: Batch, measurements: Sequence[Measurement]) -> list[int]:
    digests = [_digest(batch, measurement) for measurement in measurements]
    ids = raw_sql.series_ids(digests)
    if new := {
        digest: m for digest, m in zip(digests, measurements, strict=True) if digest not in ids
    }:
        _carry_on(batch, new)
        shared = [getattr(batch, name) for name in _FROM_BATCH]
        # In one order, so that two batches with new series in common cannot deadlock.
        rows = [(digest, *shared, *_subject(new[digest])) for digest in sorted(new)]
        columns = ["digest", *_FROM_BATCH, *Subject.model_fields]
        raw_sql.insert(models.Series, columns, rows, "ON CONFLICT DO NOTHING")
        ids |= raw_sql.series_ids(new)
    series = [ids[digest] for digest in digests]
    _declare(series, measurements)
    return series


def _digest(batch: Batch, subject: Subject) -> str:
    shared = [getattr(batch, name) for name in _FROM_BATCH]
    return hashlib.sha256(json.dumps([*shared, *subject.key, subject.unit]).encode()).hexdigest()[
        :32
    ]


def _declare(series: Sequence[int], measurements: Sequence[Measurement]) -> None:
    """The latest declaration of a direction holds for a series' whole past."""
    declared = {pk: m.better for pk, m in zip(series, measurements, strict=True) if m.better}
    stored = models.Series.objects.only("better").in_bulk(declared)
    # In one order, as above.
    for pk, row in sorted(stored.items()):
        if row.better != declared[pk]:
            raw_sql.update(row, better=declared[pk])


def _carry_on(batch: Batch, new: Mapping[str, Measurement]) -> None:
    """Give the names of its dimensions to a history that was stored with their sizes alone.

    Only a run of the model can tell those names, so no migration could.
    """
    lead = next((measurement for measurement in new.values() if measurement.scope == "net"), None)
    if not (lead and _axes(batch.conditions)):
        return
    params = _earlier_params(batch, lead)
    if params is None:
        return
    renamed = {}
    for digest, measurement in new.items():
        if measurement.params == lead.params:
            renamed[_digest(batch, measurement.model_copy(update={"params": params}))] = digest
    for earlier in models.Series.objects.in_bulk(renamed, field_name="digest").values():
        _rename(earlier, renamed[earlier.digest], lead.params)


def _earlier_params(batch: Batch, lead: Measurement) -> Params | None:
    """Those of the series that last ran the same work, if it did not name its dimensions."""
    names = {name: getattr(batch, name) for name in _FROM_BATCH}
    names |= lead.model_dump(include=Subject.model_fields.keys() - {"params", "better"})
    for earlier in models.Series.objects.filter(**names).order_by("pk"):
        # The migration gave `inputs` to points whose shapes were all that told them apart.
        known = {name: value for name, value in earlier.params.items() if name != "inputs"}
        lacking = lead.params.keys() - known.keys()
        if not (known.items() <= lead.params.items() and lacking <= _axes(batch.conditions)):
            continue
        points = earlier.results.filter(batch__side="").order_by("-pk")
        last = points.values_list("batch__conditions", flat=True).first()
        if last and not _axes(last) and _shapes(last) == _shapes(batch.conditions):
            return dict(earlier.params)
    return None


def _axes(conditions: Mapping[str, object]) -> set[str]:
    """As the model declares them.

    A runner reports these where some are free, and the first release's never did.
    """
    declared = _DECLARED_SHAPE.findall(str(conditions.get("model_inputs", "")))
    return {axis for shape in declared for axis in shape.split(", ")}


def _shapes(conditions: Mapping[str, object]) -> list[str]:
    return _SHAPE.findall(str(conditions.get("inputs", "")))[:_LISTED_SHAPES]


def _rename(series: models.Series, digest: str, params: Params) -> None:
    """It keeps its number, for the links that people hold."""
    models.Series.objects.filter(pk=series.pk).update(digest=digest, params=params)
    # A stored verdict finds its sides by the params that they had.
    sides = models.Result.objects.filter(series=series.pk).exclude(batch__side="")
    if sides.exists():
        series.pk = None
        series.save(force_insert=True)
        sides.update(series=series)
