"""Removes old logs, artifacts and files. Jobs and results are kept for ever."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import CASCADE, Exists, ManyToOneRel, OuterRef, Q, QuerySet
from django.utils import timezone

from benchmark.accounts import sign_ins
from benchmark.db.locks import lab_lock
from benchmark.models import Artifact, Attempt, DiscardedFile, Job, LogChunk, StoredFile
from benchmark.operations import protected_jobs
from benchmark.storage import store

logger = logging.getLogger(__name__)

# Rows to a transaction, so that no request waits long for SQLite's write lock.
_AT_A_TIME = 100
_JOBS_PER_QUERY = 5000


def sweep() -> None:
    with lab_lock("retention", wait=False) as taken:
        if not taken:
            logger.info("Retention is put off: a backup is being made.")
            return
        now = timezone.now()
        Session.objects.filter(expire_date__lt=now).delete()
        sign_ins.expired().delete()
        logs = _remove_logs(now, settings.AILAB_KEEP_LOGS)
        artifacts = _remove_artifacts(now, settings.AILAB_KEEP_ARTIFACTS)
        _discard_files(now, settings.AILAB_KEEP_FILES)
        files = _remove_discarded_files()
        store().remove_unfinished(now - timedelta(days=1))
    if logs or artifacts or files:
        logger.info("Retention removed logs=%d artifacts=%d files=%d", logs, artifacts, files)


def _attempts_ended(before: datetime) -> QuerySet[Attempt]:
    ended = Attempt.objects.filter(ended_at__lt=before, job__ended_at__lt=before)
    return ended.exclude(job__in=protected_jobs.for_alerts())


def _remove_logs(now: datetime, keep: timedelta | None) -> int:
    if not keep:
        return 0
    note = f"[ailab] This log was removed on {now:%F}, as AILAB_KEEP_LOGS_DAYS asks.\n"
    removed = 0
    for attempts in _in_groups(_attempts_ended(now - keep).filter(log_bytes__gt=0)):
        notes = [LogChunk(attempt_id=attempt, sequence=0, text=note) for attempt in attempts]
        with transaction.atomic():
            LogChunk.objects.filter(attempt__in=attempts).delete()
            LogChunk.objects.bulk_create(notes)
            removed += Attempt.objects.filter(pk__in=attempts).update(log_bytes=0)
    return removed


def _remove_artifacts(now: datetime, keep: timedelta | None) -> int:
    if not keep:
        return 0
    removed = 0
    for group in _in_groups(Artifact.objects.filter(attempt__in=_attempts_ended(now - keep))):
        count, _ = Artifact.objects.filter(pk__in=group).delete()
        removed += count
    return removed


def _discard_files(now: datetime, keep: timedelta | None) -> None:
    """Replace the rows of unused files by DiscardedFiles, whose bytes are removed afterwards."""
    if not keep:
        return
    unused = _unused_files(now - keep)
    protected = _files_of_protected_jobs()
    for group in _in_groups(unused):
        removable = unused.filter(pk__in=set(group) - protected).order_by("pk")
        with transaction.atomic():
            # Whoever is about to use a file sets `wanted_at` first. That either comes before this
            # lock and spares the file, or comes after it and finds the file gone.
            locked = list(removable.select_for_update(skip_locked=True))
            discarded = [DiscardedFile(file.storage_name) for file in locked]
            DiscardedFile.objects.bulk_create(discarded, ignore_conflicts=True)
            StoredFile.objects.filter(pk__in=[file.pk for file in locked]).delete()


def _unused_files(since: datetime) -> QuerySet[StoredFile]:
    is_of_recent_job = Q(job__ended_at=None) | Q(job__ended_at__gte=since)
    recent_uses = Job.files.through.objects.filter(is_of_recent_job, storedfile=OuterRef("pk"))
    unused = StoredFile.objects.filter(~Exists(recent_uses), wanted_at__lt=since)
    # An artifact, a stored graph or any other row keeps its file, unless it is declared to go when
    # the file does.
    for relation in StoredFile._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel) and relation.on_delete is not CASCADE:
            field = relation.field
            references = field.model._base_manager.filter(**{field.name: OuterRef("pk")})
            unused = unused.filter(~Exists(references))
    return unused


def _files_of_protected_jobs() -> set[str]:
    hashes = Job.files.through.objects.values_list("storedfile", flat=True)
    protected = set(hashes.filter(job__in=protected_jobs.for_alerts()))
    jobs = list(protected_jobs.for_histories())
    for start in range(0, len(jobs), _JOBS_PER_QUERY):
        protected.update(hashes.filter(job__in=jobs[start : start + _JOBS_PER_QUERY]))
    return protected


def _remove_discarded_files() -> int:
    """An upload of the same bytes deletes the DiscardedFile first.

    So it either spares the bytes, or waits until they are gone and then stores them again.
    """
    removed = 0
    for names in _in_groups(DiscardedFile.objects.all()):
        for name in names:
            with transaction.atomic():
                deleted, _ = DiscardedFile.objects.filter(pk=name).delete()
                if deleted:
                    store().remove(name)
                    removed += 1
    return removed


def _in_groups(rows: QuerySet[Any]) -> Iterator[list[Any]]:
    """Primary keys, with no cursor left open while the caller writes."""
    keys = rows.order_by("pk").values_list("pk", flat=True)
    group = list(keys[:_AT_A_TIME])
    while group:
        yield group
        group = list(keys.filter(pk__gt=group[-1])[:_AT_A_TIME])
