"""Finds the series that each result of a batch belongs to, and makes those that are new."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain
from operator import attrgetter

from benchmark import models
from benchmark.core.results.batch import Batch
from benchmark.core.results.keys import TestKey, work_key
from benchmark.core.results.measurement import Measurement, Params, Subject
from benchmark.db import raw_sql
from benchmark.results.ingest.preparing import Prepared

_FROM_BATCH = ("framework", "group", "device", "device_hash")
_origin = attrgetter(*_FROM_BATCH)
_subject = attrgetter(*Subject.model_fields)
_SHAPE = re.compile(r"\[[\d, ]*\]")
_DECLARED_SHAPE = re.compile(r"\[([^\[\]]*)\]")
# The first release listed no more inputs than this.
_LISTED_SHAPES = 8


def ids_for(batches: Sequence[Prepared]) -> list[list[int]]:
    """For each batch, the id of each row's series."""
    by_digest = [_by_digest(prepared) for prepared in batches]
    ids = raw_sql.series_ids(set(chain.from_iterable(by_digest)))
    new: dict[str, tuple[Batch, Measurement]] = {}
    for prepared, measurements in zip(batches, by_digest, strict=True):
        unknown = {digest: measurements[digest] for digest in measurements if digest not in ids}
        _name_dimensions(prepared.batch, unknown)
        for digest, measurement in unknown.items():
            new.setdefault(digest, (prepared.batch, measurement))
    if new:
        _create(new)
        ids |= raw_sql.series_ids(new)

    series_ids = []
    directions = {}
    for measurements in by_digest:
        series_ids.append([ids[digest] for digest in measurements])
        for digest, measurement in measurements.items():
            if measurement.better:
                directions[ids[digest]] = measurement.better
    _store_directions(directions)
    return series_ids


def _by_digest(prepared: Prepared) -> dict[str, Measurement]:
    return {_digest(prepared.batch, row.measurement): row.measurement for row in prepared.rows}


def _digest(batch: Batch, subject: Subject) -> str:
    """Stored series are found by this, so it must stay the same for the same series."""
    return _hash((*_origin(batch), *subject.key, subject.unit))


@lru_cache(maxsize=2**14)
def _hash(identity: tuple[str, ...]) -> str:
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]


def _work_key(batch: Batch, test: TestKey) -> int:
    return work_key(batch.framework, batch.group, batch.device, test)


def _create(new: Mapping[str, tuple[Batch, Measurement]]) -> None:
    # A test's operators all have its key.
    work_key_once = cache(work_key)
    rows = []
    # In one order, so that two batches with new series in common cannot deadlock.
    for digest in sorted(new):
        batch, measurement = new[digest]
        work = work_key_once(batch.framework, batch.group, batch.device, measurement.key.test)
        rows.append((digest, work, *_origin(batch), *_subject(measurement)))
    columns = ["digest", "work_key", *_FROM_BATCH, *Subject.model_fields]
    raw_sql.insert(models.Series, columns, rows, "ON CONFLICT DO NOTHING")


def _store_directions(declared: Mapping[int, str]) -> None:
    """The latest declaration of a direction holds for a series' whole past."""
    if not declared:
        return
    stored = models.Series.objects.only("better").in_bulk(declared)
    # In one order, so that two batches cannot deadlock.
    for pk, row in sorted(stored.items()):
        if row.better != declared[pk]:
            raw_sql.update(row, better=declared[pk])


def _name_dimensions(batch: Batch, new: Mapping[str, Measurement]) -> None:
    """Give the names of its dimensions to a history that was stored with their sizes alone.

    Only a run of the model can tell those names, so no migration could.
    """
    of_whole_model = [measurement for measurement in new.values() if measurement.scope == "net"]
    if not of_whole_model or not _axes(batch.conditions):
        return
    lead = of_whole_model[0]
    params = _earlier_params(batch, lead)
    if params is None:
        return
    new_digests = {}
    for digest, measurement in new.items():
        if measurement.params == lead.params:
            as_stored = measurement.model_copy(update={"params": params})
            new_digests[_digest(batch, as_stored)] = digest
    for earlier in models.Series.objects.in_bulk(new_digests, field_name="digest").values():
        digest = new_digests[earlier.digest]
        _rename(earlier, digest, lead.params, _work_key(batch, new[digest].key.test))


def _earlier_params(batch: Batch, lead: Measurement) -> Params | None:
    """Those of the series that last ran the same work, if it did not name its dimensions."""
    names = batch.model_dump(include=set(_FROM_BATCH))
    names |= lead.model_dump(include=Subject.model_fields.keys() - {"params", "better"})
    for earlier in models.Series.objects.filter(**names).order_by("pk"):
        known = dict(earlier.params)
        # The migration gave `inputs` to points whose shapes were all that told them apart.
        known.pop("inputs", None)
        if not known.items() <= lead.params.items():
            continue
        lacking = lead.params.keys() - known.keys()
        if not lacking <= _axes(batch.conditions):
            continue
        points = earlier.results.filter(side="").order_by("-time", "-pk")
        last = points.values_list("batch__conditions", flat=True).first()
        if last and not _axes(last) and _shapes(last) == _shapes(batch.conditions):
            return dict(earlier.params)
    return None


def _axes(conditions: Mapping[str, object]) -> set[str]:
    """The axes of the inputs, as the model declares them.

    A runner reports these where some are free, and the first release's never did.
    """
    axes: set[str] = set()
    for shape in _DECLARED_SHAPE.findall(str(conditions.get("model_inputs", ""))):
        axes.update(shape.split(", "))
    return axes


def _shapes(conditions: Mapping[str, object]) -> list[str]:
    return _SHAPE.findall(str(conditions.get("inputs", "")))[:_LISTED_SHAPES]


def _rename(series: models.Series, digest: str, params: Params, work: int) -> None:
    """It keeps its number, for the links that people hold."""
    models.Series.objects.filter(pk=series.pk).update(digest=digest, params=params, work_key=work)
    # A stored verdict finds its sides by the params that they had.
    sides = models.Result.objects.filter(series=series.pk).exclude(batch__side="")
    if sides.exists():
        series.pk = None
        series.save(force_insert=True)
        sides.update(series=series)
