"""Removes old operators' samples, logs, artifacts and files, as far as the operator asks.

Jobs, every result's statistics and a whole model's samples stay.
"""

import logging
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from typing import Self

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from benchmark.accounts import sign_ins
from benchmark.db.locks import lab_lock
from benchmark.db.steps import in_groups, step
from benchmark.models import Artifact, Attempt, LogChunk, Result, Samples
from benchmark.operations import protected_jobs, unused_files
from benchmark.storage import store

logger = logging.getLogger(__name__)

_SAMPLES_AT_A_TIME = 500
_ARTIFACTS_AT_A_TIME = 100
# Each may have 16 MiB.
_LOGS_AT_A_TIME = 10


@dataclass(frozen=True)
class Ages:
    """How long each thing is kept. None is for ever."""

    samples: timedelta | None = None
    logs: timedelta | None = None
    artifacts: timedelta | None = None
    files: timedelta | None = None

    @classmethod
    def of_settings(cls) -> Self:
        return cls(
            settings.AILAB_KEEP_OPERATOR_SAMPLES,
            settings.AILAB_KEEP_LOGS,
            settings.AILAB_KEEP_ARTIFACTS,
            settings.AILAB_KEEP_FILES,
        )


@dataclass
class Pruned:
    # Of this many results.
    samples: int = 0
    logs: int = 0
    artifacts: int = 0
    files: int = 0


def sweep() -> None:
    """The periodic task. It also clears what has expired, which no setting keeps."""
    with lab_lock("retention", wait=False) as taken:
        if not taken:
            logger.info("Retention is put off: a backup or `ailab prune` is under way.")
            return
        now = timezone.now()
        Session.objects.filter(expire_date__lt=now).delete()
        sign_ins.expired().delete()
        pruned = _prune(Ages.of_settings(), dry_run=False)
        store().remove_unfinished(now - timedelta(days=1))
    if pruned != Pruned():
        logger.info("Retention removed samples=%d logs=%d artifacts=%d files=%d", *astuple(pruned))


def prune(ages: Ages, dry_run: bool) -> Pruned:
    """It waits for a backup to end, whose snapshot lists files that it has yet to read."""
    with lab_lock("retention"):
        return _prune(ages, dry_run)


def _prune(ages: Ages, dry_run: bool) -> Pruned:
    now = timezone.now()
    pruned = Pruned()
    if ages.samples:
        pruned.samples = _remove_samples(now - ages.samples, dry_run)
    if ages.logs:
        pruned.logs = _remove_logs(now - ages.logs, dry_run)
    artifacts = Artifact.objects.none()
    if ages.artifacts:
        artifacts = Artifact.objects.filter(attempt__in=_attempts_ended(now - ages.artifacts))
        pruned.artifacts = _remove_artifacts(artifacts, dry_run)
    if ages.files and dry_run:
        pruned.files = unused_files.count(now - ages.files, going=artifacts)
    elif ages.files:
        pruned.files = unused_files.discard(now - ages.files)
    if not dry_run:
        unused_files.remove_discarded()
    return pruned


def _remove_samples(before: datetime, dry_run: bool) -> int:
    """It walks the samples that are left, so that those pruned earlier cost nothing."""
    protected = protected_jobs.batches_for_alerts()
    removed = 0
    for group in in_groups(Samples.objects.all(), _SAMPLES_AT_A_TIME):
        old = Result.objects.filter(pk__in=group, time__lt=before).exclude(scope="net")
        ids = [pk for pk, batch in old.values_list("pk", "batch") if batch not in protected]
        removed += len(ids)
        if ids and not dry_run:
            with step():
                Samples.objects.filter(pk__in=ids).delete()
    return removed


def _attempts_ended(before: datetime) -> QuerySet[Attempt]:
    ended = Attempt.objects.filter(ended_at__lt=before, job__ended_at__lt=before)
    return ended.exclude(job__in=protected_jobs.for_alerts())


def _remove_logs(before: datetime, dry_run: bool) -> int:
    with_logs = _attempts_ended(before).filter(log_bytes__gt=0)
    if dry_run:
        return with_logs.count()
    note = f"[ailab] This log was removed on {timezone.now():%F}, because of its age.\n"
    removed = 0
    for group in in_groups(with_logs, _LOGS_AT_A_TIME):
        with step():
            # Its job may have been deleted since it was listed.
            attempts = list(Attempt.objects.filter(pk__in=group).only("pk").select_for_update())
            LogChunk.objects.filter(attempt__in=attempts).delete()
            notes = [LogChunk(attempt=attempt, sequence=0, text=note) for attempt in attempts]
            LogChunk.objects.bulk_create(notes)
            removed += Attempt.objects.filter(pk__in=group).update(log_bytes=0)
    return removed


def _remove_artifacts(old: QuerySet[Artifact], dry_run: bool) -> int:
    if dry_run:
        return old.count()
    removed = 0
    for group in in_groups(old, _ARTIFACTS_AT_A_TIME):
        with step():
            count, _ = Artifact.objects.filter(pk__in=group).delete()
        removed += count
    return removed
