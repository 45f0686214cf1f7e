"""The one way in for results."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from django.db import IntegrityError, transaction
from django.utils import timezone

from benchmark import models
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import identifier_of
from benchmark.core.jobs.params import params_among_settings
from benchmark.core.results.batch import Batch, Revision
from benchmark.core.results.keys import branch_key
from benchmark.core.results.measurement import Measurement, group_by_subject
from benchmark.core.results.statistics import STATISTICS
from benchmark.core.results.tokens import with_own_rates
from benchmark.core.results.validation import admitted
from benchmark.db import raw_sql
from benchmark.jobs import queue
from benchmark.results.ingest import series
from benchmark.storage import files

_OWN_FIELDS = (
    *Revision.model_fields,
    "model_hash",
    "side",
    "command",
    "conditions",
    "graph_format",
)
_RESULT_FIELDS = ("scope", "calls", "info_string")
_result = attrgetter(*_RESULT_FIELDS)
_statistics = attrgetter(*STATISTICS)


@dataclass(frozen=True)
class Receipt:
    user_identifier: str
    duplicate: bool


def store(batch: Batch, user: str, token: models.Token | None = None) -> Receipt:
    """Store a batch whole or not at all, and once however often it is sent.

    A batch that names an attempt needs the token that holds its lease, and replaces what earlier
    attempts stored.
    """
    measurements = _measurements(batch)
    key = _key(batch, user)
    receipt = _already_stored(key)
    if receipt:
        return receipt
    if batch.graph:
        files.require([batch.graph])
    # All that takes time is done before the write lock is taken.
    figures = [_figures(measurement) for measurement in measurements]
    timeline = models.Timeline.pack(batch.timeline) if batch.timeline else None
    try:
        with transaction.atomic():
            identifier = batch.user_identifier or identifier_of(key)
            row = models.Batch(key=key, user=user, user_identifier=identifier)
            if batch.attempt is not None:
                assert token
                batch = _join_attempt(batch, row, queue.hold(batch.attempt, token))
            for name in _OWN_FIELDS:
                setattr(row, name, getattr(batch, name))
            row.time = batch.time or timezone.now()
            row.branch_key = branch_key(batch.branch)
            row.graph_id = batch.graph
            row.save()
            if timeline:
                raw_sql.insert(models.Timeline, ["batch", "packed"], [(row.pk, timeline)])
            _insert(row, series.ids_for(batch, measurements), measurements, figures)
    except IntegrityError:
        # The same batch was being stored by another request.
        receipt = _already_stored(key)
        if receipt:
            return receipt
        raise
    return Receipt(row.user_identifier, duplicate=False)


def _figures(measurement: Measurement) -> tuple[object, ...]:
    """A result's values of _RESULT_FIELDS and STATISTICS."""
    return _result(measurement) + _statistics(measurement.statistics())


def _measurements(batch: Batch) -> list[Measurement]:
    # An attempt's results have been through a parser, and must fare as those of a local run do.
    results = admitted(batch) if batch.attempt is None else batch.results
    measurements = []
    for group in group_by_subject(result.normalized() for result in results):
        measurement = group[0]
        if len(group) > 1:
            raise UserError(
                f"results: {measurement.type} {measurement.metric} is there twice. "
                "Put its values in one result."
            )
        measurements.append(measurement)
    measurements = _with_settings(batch, measurements)
    # A job's verdicts name its sides' results as they were sent.
    if batch.side and batch.attempt is not None:
        return measurements
    return with_own_rates(batch, measurements)


def _with_settings(batch: Batch, measurements: list[Measurement]) -> list[Measurement]:
    """Add the params that the first release kept among a batch's conditions.

    A comparison's sides are left as they are, since its verdicts name them by their params.
    """
    added = params_among_settings(batch.conditions)
    if batch.side or not added:
        return measurements
    for measurement in measurements:
        for name in measurement.params:
            added.pop(name, None)
    return [measurement.replace(params=measurement.params | added) for measurement in measurements]


def _key(batch: Batch, user: str) -> str:
    """Senders choose their keys, so one sender's cannot hide another's batch."""
    sender = f"user {user}" if batch.attempt is None else f"attempt {batch.attempt}"
    return hashlib.sha256(f"{sender}\n{batch.key or batch.content()}".encode()).hexdigest()


def _already_stored(key: str) -> Receipt | None:
    stored = models.Batch.objects.filter(key=key)
    identifier = stored.values_list("user_identifier", flat=True).first()
    if identifier is None:
        return None
    return Receipt(identifier, duplicate=True)


def _join_attempt(batch: Batch, row: models.Batch, attempt: models.Attempt) -> Batch:
    """File the row under its job, and return the batch with the job's revision and device."""
    jobs = models.Job.objects.select_related("submission").defer("plan", "outcome")
    job = jobs.get(pk=attempt.job_id)
    if attempt.number > 1:
        job.batches.exclude(attempt=attempt).delete()
    row.job = job
    row.attempt = attempt
    row.user = job.user
    row.user_identifier = job.submission.user_identifier
    # With no time of its own, the batch gets that of the server's clock.
    origin = {"device": job.kind, "device_hash": job.device_hash, "time": None}
    return batch.model_copy(update=dict(_revision(job, batch.side)) | origin)


def _revision(job: models.Job, side: str) -> Revision:
    """A job's own revision is its treatment's."""
    if side == "control":
        return Revision.model_validate(job.plan.get("control_revision") or {})
    return job.revision


def _insert(
    batch: models.Batch,
    series_ids: Sequence[int],
    measurements: Sequence[Measurement],
    figures: Sequence[tuple[object, ...]],
) -> None:
    rows = [(pk, *row) for pk, row in zip(series_ids, figures, strict=True)]
    shared = {
        "batch": batch.pk,
        "time": batch.time,
        "side": batch.side,
        "branch_key": batch.branch_key,
    }
    raw_sql.insert(models.Result, ["series", *_RESULT_FIELDS, *STATISTICS], rows, shared=shared)

    result_ids = raw_sql.result_ids(batch)
    samples = []
    facts = []
    for series_id, measurement in zip(series_ids, measurements, strict=True):
        if measurement.values:
            packed = models.Samples.pack(measurement.values)
            samples.append((result_ids[series_id], packed, measurement.launches or None))
        if measurement.facts and measurement.scope == "operator":
            content = measurement.facts.model_dump_json(exclude_defaults=True)
            facts.append((result_ids[series_id], content))
    raw_sql.insert(models.Samples, ["result", "packed", "launches"], samples)
    raw_sql.insert(models.OperatorFacts, ["result", "content"], facts)
