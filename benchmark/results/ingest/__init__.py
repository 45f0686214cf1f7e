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
from benchmark.core.results.measurement import Measurement, group_by_subject
from benchmark.core.results.statistics import STATISTICS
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

    A batch that names an attempt needs the token that holds its lease, and replaces what earlier attempts stored.
    """
    measurements = _measurements(batch)
    key = _key(batch, user)
    if receipt := _already_stored(key):
        return receipt
    if batch.graph:
        files.require([batch.graph])
    # All that takes time is done before the write lock is taken.
    figures = [(*_result(m), *_statistics(m.statistics())) for m in measurements]
    try:
        with transaction.atomic():
            row = models.Batch(
                key=key, user=user, user_identifier=batch.user_identifier or identifier_of(key)
            )
            if batch.attempt is not None:
                assert token
                batch = _join_attempt(batch, row, queue.hold(batch.attempt, token))
            for name in _OWN_FIELDS:
                setattr(row, name, getattr(batch, name))
            row.time, row.graph_id = batch.time or timezone.now(), batch.graph
            row.save()
            _insert(row, series.ids_for(batch, measurements), measurements, figures)
    except IntegrityError:
        # The same batch was being stored by another request.
        if receipt := _already_stored(key):
            return receipt
        raise
    return Receipt(row.user_identifier, duplicate=False)


def _measurements(batch: Batch) -> list[Measurement]:
    # An attempt's results have been through a parser, and must fare as those of a local run do.
    results = admitted(batch) if batch.attempt is None else batch.results
    groups = group_by_subject(measurement.normalized() for measurement in results)
    for group in groups:
        if len(group) > 1:
            raise UserError(
                f"results: {group[0].type} {group[0].metric} is there twice. Put its values in one result."
            )
    return _with_settings(batch, [group[0] for group in groups])


def _with_settings(batch: Batch, measurements: list[Measurement]) -> list[Measurement]:
    """A comparison's sides are left as they are, since its verdicts name them by their params."""
    settings = params_among_settings(batch.conditions)
    if batch.side or not settings:
        return measurements
    named = {name for measurement in measurements for name in measurement.params}
    added = {name: value for name, value in settings.items() if name not in named}
    return [measurement.replace(params=measurement.params | added) for measurement in measurements]


def _key(batch: Batch, user: str) -> str:
    """Senders choose their keys, so one sender's cannot hide another's batch."""
    sender = f"user {user}" if batch.attempt is None else f"attempt {batch.attempt}"
    return hashlib.sha256(f"{sender}\n{batch.key or batch.content()}".encode()).hexdigest()


def _already_stored(key: str) -> Receipt | None:
    identifier = (
        models.Batch.objects.filter(key=key).values_list("user_identifier", flat=True).first()
    )
    return None if identifier is None else Receipt(identifier, duplicate=True)


def _join_attempt(batch: Batch, row: models.Batch, attempt: models.Attempt) -> Batch:
    """File the batch under its job, and give it as the job's record and the server's clock describe it."""
    job = (
        models.Job.objects.select_related("submission")
        .defer("plan", "outcome")
        .get(pk=attempt.job_id)
    )
    if attempt.number > 1:
        job.batches.exclude(attempt=attempt).delete()
    row.job, row.attempt, row.user, row.user_identifier = (
        job,
        attempt,
        job.user,
        job.submission.user_identifier,
    )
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
    rows = [(batch.pk, pk, *row) for pk, row in zip(series_ids, figures, strict=True)]
    raw_sql.insert(models.Result, ["batch", "series", *_RESULT_FIELDS, *STATISTICS], rows)
    results = raw_sql.result_ids(batch)
    samples = [
        (results[pk], models.Samples.pack(m.values), m.launches or None)
        for pk, m in zip(series_ids, measurements, strict=True)
        if m.values
    ]
    raw_sql.insert(models.Samples, ["result", "packed", "launches"], samples)
