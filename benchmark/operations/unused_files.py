"""Removes the uploaded files that nothing needs any more."""

from collections.abc import Iterator
from datetime import datetime

from django.db import transaction
from django.db.models import CASCADE, Exists, ManyToOneRel, OuterRef, Q, QuerySet

from benchmark.db.steps import in_groups, step
from benchmark.models import Artifact, DiscardedFile, Job, StoredFile
from benchmark.operations import protected_jobs
from benchmark.storage import store

_AT_A_TIME = 100
_JOBS_PER_QUERY = 5000


def count(since: datetime, going: QuerySet[Artifact]) -> int:
    """How many `discard` would remove, once the artifacts that are `going` have gone."""
    return sum(group.count() for group in _removable(since, going))


def discard(since: datetime) -> int:
    """Replace the rows of unused files by DiscardedFiles, whose bytes are removed afterwards."""
    discarded = 0
    for group in _removable(since, going=Artifact.objects.none()):
        with step():
            # Whoever is about to use a file sets `wanted_at` first. That either comes before this
            # lock and spares the file, or comes after it and finds the file gone.
            locked = list(group.select_for_update(skip_locked=True))
            rows = [DiscardedFile(file.storage_name) for file in locked]
            DiscardedFile.objects.bulk_create(rows, ignore_conflicts=True)
            StoredFile.objects.filter(pk__in=[file.pk for file in locked]).delete()
        discarded += len(locked)
    return discarded


def remove_discarded() -> None:
    """An upload of the same bytes deletes the DiscardedFile first.

    So it either spares the bytes, or waits until they are gone and then stores them again.
    """
    for names in in_groups(DiscardedFile.objects.all(), _AT_A_TIME):
        for name in names:
            with transaction.atomic():
                deleted, _ = DiscardedFile.objects.filter(pk=name).delete()
                if deleted:
                    store().remove(name)


def _removable(since: datetime, going: QuerySet[Artifact]) -> Iterator[QuerySet[StoredFile]]:
    unused = _unused_files(since, going)
    protected = _files_of_protected_jobs()
    for group in in_groups(unused, _AT_A_TIME):
        yield unused.filter(pk__in=set(group) - protected).order_by("pk")


def _unused_files(since: datetime, going: QuerySet[Artifact]) -> QuerySet[StoredFile]:
    is_of_recent_job = Q(job__ended_at=None) | Q(job__ended_at__gte=since)
    recent_uses = Job.files.through.objects.filter(is_of_recent_job, storedfile=OuterRef("pk"))
    unused = StoredFile.objects.filter(~Exists(recent_uses), wanted_at__lt=since)
    # An artifact, a stored graph or any other row keeps its file, unless it is declared to go when
    # the file does.
    for relation in StoredFile._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel) and relation.on_delete is not CASCADE:
            field = relation.field
            references = field.model._base_manager.filter(**{field.name: OuterRef("pk")})
            if field.model is Artifact:
                references = references.exclude(pk__in=going)
            unused = unused.filter(~Exists(references))
    return unused


def _files_of_protected_jobs() -> set[str]:
    hashes = Job.files.through.objects.values_list("storedfile", flat=True)
    protected = set(hashes.filter(job__in=protected_jobs.for_alerts()))
    jobs = list(protected_jobs.for_histories())
    for start in range(0, len(jobs), _JOBS_PER_QUERY):
        protected.update(hashes.filter(job__in=jobs[start : start + _JOBS_PER_QUERY]))
    return protected
