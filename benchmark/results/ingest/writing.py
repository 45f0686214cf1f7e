"""Inserts prepared batches, with one statement for each table however many they are."""

from collections.abc import Sequence
from operator import attrgetter

from django.utils import timezone

from benchmark import models
from benchmark.core.results.keys import branch_key
from benchmark.db import dialect, raw_sql
from benchmark.results.ingest import series
from benchmark.results.ingest.preparing import FIGURES, Prepared

_OF_FILING = ("key", "user", "user_identifier", "job")
_OF_MESSAGE = (
    "attempt",
    "commit",
    "branch",
    "model_hash",
    "command",
    "conditions",
    "graph",
    "graph_format",
    "note",
)
# The columns that a batch and each of its results have alike.
_COPIED = ("time", "side", "branch_key", "hidden")
_of_filing = attrgetter(*_OF_FILING)
_of_message = attrgetter(*_OF_MESSAGE)


def write(batches: Sequence[Prepared]) -> None:
    """In the caller's transaction."""
    copied = [_copied(prepared) for prepared in batches]
    batch_ids = _insert_batches(batches, copied)
    series_ids = series.ids_for(batches)

    results = []
    for prepared, batch_id, shared, ids in zip(batches, batch_ids, copied, series_ids, strict=True):
        for row, series_id in zip(prepared.rows, ids, strict=True):
            results.append((batch_id, series_id, *shared, *row.figures))
    raw_sql.insert(models.Result, ["batch", "series", *_COPIED, *FIGURES], results)
    _insert_details(batches, batch_ids, series_ids)


def _copied(prepared: Prepared) -> tuple[object, ...]:
    batch = prepared.batch
    time = dialect.time_to_db(batch.time or timezone.now())
    return time, batch.side, branch_key(batch.branch), prepared.hidden


def _insert_batches(batches: Sequence[Prepared], copied: Sequence[tuple[object, ...]]) -> list[int]:
    """With their labels and timelines. Gives their ids."""
    rows = []
    for prepared, shared in zip(batches, copied, strict=True):
        commit_time = dialect.time_to_db(prepared.batch.commit_time)
        rows.append((*_of_filing(prepared), *_of_message(prepared.batch), *shared, commit_time))
    raw_sql.insert(models.Batch, [*_OF_FILING, *_OF_MESSAGE, *_COPIED, "commit_time"], rows)
    stored = raw_sql.stored_batches([prepared.key for prepared in batches])
    ids = [stored[prepared.key].id for prepared in batches]

    labels = []
    timelines = []
    for prepared, batch_id in zip(batches, ids, strict=True):
        for key, value in prepared.batch.labels.items():
            labels.append((batch_id, key, value))
        if prepared.timeline:
            timelines.append((batch_id, prepared.timeline))
    raw_sql.insert(models.BatchLabel, ["batch", "key", "value"], labels)
    raw_sql.insert(models.Timeline, ["batch", "packed"], timelines)
    return ids


def _insert_details(
    batches: Sequence[Prepared], batch_ids: Sequence[int], series_ids: Sequence[Sequence[int]]
) -> None:
    """The results' samples and facts."""
    result_ids = raw_sql.result_ids(batch_ids)
    samples = []
    facts = []
    for prepared, batch_id, ids in zip(batches, batch_ids, series_ids, strict=True):
        for row, series_id in zip(prepared.rows, ids, strict=True):
            result_id = result_ids[batch_id, series_id]
            if row.samples:
                samples.append((result_id, row.samples, row.measurement.launches or None))
            if row.facts:
                facts.append((result_id, row.facts))
    raw_sql.insert(models.Samples, ["result", "packed", "launches"], samples)
    raw_sql.insert(models.OperatorFacts, ["result", "content"], facts)
