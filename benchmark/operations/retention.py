"""Removes old logs, artifacts and files. Jobs and results are kept for ever."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import CASCADE, Exists, ManyToOneRel, OuterRef, Q, QuerySet
from django.utils import timezone

from benchmark.accounts import sign_ins
from benchmark.db.connections import lab_lock
from benchmark.models import Artifact, Attempt, DiscardedFile, Job, LogChunk, StoredFile
from benchmark.operations import needed_jobs
from benchmark.storage import store

logger = logging.getLogger(__name__)

# Rows to a transaction, so that no request waits long for SQLite's write lock.
_AT_A_TIME = 100


def sweep() -> None:
    with lab_lock("retention", wait=False) as taken:
        if not taken:
            logger.info("Retention is put off: a backup is being made.")
            return
        now = timezone.now()
        Session.objects.filter(expire_date__lt=now).delete()
        sign_ins.expired().delete()
        logs = _remove_logs(now, keep) if (keep := settings.AILAB_KEEP_LOGS) else 0
        artifacts = _remove_artifacts(now - keep) if (keep := settings.AILAB_KEEP_ARTIFACTS) else 0
        if keep := settings.AILAB_KEEP_FILES:
            _discard_files(now - keep)
        files = _remove_discarded_files()
        store().remove_unfinished(now - timedelta(days=1))
    if logs or artifacts or files:
        logger.info("Retention removed logs=%d artifacts=%d files=%d", logs, artifacts, files)


def _attempts_ended(before: datetime) -> QuerySet[Attempt]:
    return Attempt.objects.filter(ended_at__lt=before, job__ended_at__lt=before).exclude(
        job__in=needed_jobs.of_alerts()
    )


def _remove_logs(now: datetime, keep: timedelta) -> int:
    note, removed = f"[ailab] This log was removed on {now:%F}, as AILAB_KEEP_LOGS_DAYS asks.\n", 0
    for attempts in _in_groups(_attempts_ended(now - keep).filter(log_bytes__gt=0)):
        with transaction.atomic():
            LogChunk.objects.filter(attempt__in=attempts).delete()
            LogChunk.objects.bulk_create(
                LogChunk(attempt_id=attempt, sequence=0, text=note) for attempt in attempts
            )
            removed += Attempt.objects.filter(pk__in=attempts).update(log_bytes=0)
    return removed


def _remove_artifacts(before: datetime) -> int:
    old = Artifact.objects.filter(attempt__in=_attempts_ended(before))
    return sum(Artifact.objects.filter(pk__in=group).delete()[0] for group in _in_groups(old))


def _discard_files(before: datetime) -> None:
    links = Job.files.through.objects
    recent = links.filter(
        Q(job__ended_at=None) | Q(job__ended_at__gte=before), storedfile=OuterRef("pk")
    )
    unused = StoredFile.objects.filter(~Exists(recent), *_not_referred_to(), wanted_at__lt=before)
    needed = set(links.filter(job__in=needed_jobs.of_alerts()).values_list("storedfile", flat=True))
    jobs = iter(needed_jobs.of_histories())
    while some := list(islice(jobs, 5000)):
        needed.update(links.filter(job__in=some).values_list("storedfile", flat=True))
    for group in _in_groups(unused):
        with transaction.atomic():
            # Whoever is about to use a file sets `wanted_at` first, and so comes either before this lock or after it.
            locked = list(
                unused.filter(pk__in=set(group) - needed)
                .order_by("pk")
                .select_for_update(skip_locked=True)
            )
            DiscardedFile.objects.bulk_create(
                [DiscardedFile(f.storage_name) for f in locked], ignore_conflicts=True
            )
            StoredFile.objects.filter(pk__in=[file.pk for file in locked]).delete()


def _not_referred_to() -> Iterator[Q]:
    """By an artifact, a stored graph or any other row, unless that is declared to go when its file does."""
    for relation in StoredFile._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel) and relation.on_delete is not CASCADE:
            yield ~Q(
                Exists(
                    relation.field.model._base_manager.filter(
                        **{relation.field.name: OuterRef("pk")}
                    )
                )
            )


def _remove_discarded_files() -> int:
    """An upload of the same bytes first deletes the DiscardedFile, which either spares them or waits for this."""
    removed = 0
    for names in _in_groups(DiscardedFile.objects.all()):
        for name in names:
            with transaction.atomic():
                if DiscardedFile.objects.filter(pk=name).delete()[0]:
                    store().remove(name)
                    removed += 1
    return removed


def _in_groups(rows: QuerySet[Any]) -> Iterator[list[Any]]:
    """Primary keys, with no cursor left open while the caller writes."""
    keys = rest = rows.order_by("pk").values_list("pk", flat=True)
    while group := list(rest[:_AT_A_TIME]):
        yield group
        rest = keys.filter(pk__gt=group[-1])
