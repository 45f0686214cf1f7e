"""Puts jobs that were submitted with `--expect-every` under a watch.

benchmark/history/watches.py checks the watches, and raises their alerts.
"""

import hashlib
import json
from datetime import timedelta

from django.utils import timezone

from benchmark.models import Job, Watch


def add(job: Job, seconds: float) -> None:
    """Watch the job's model on its kind and branch, from now on."""
    due_at = timezone.now() + timedelta(seconds=seconds)
    watch, _ = Watch.objects.update_or_create(
        digest=_digest(job),
        defaults={"seconds": seconds},
        create_defaults={**_subject(job), "seconds": seconds, "due_at": due_at},
    )
    watch.pending.add(job)


def add_rerun(rerun: Job) -> None:
    """A rerun changes no watch, whose period may be newer than the job, and revives none."""
    watch = Watch.objects.filter(digest=_digest(rerun)).first()
    if watch:
        watch.pending.add(rerun)


def _subject(job: Job) -> dict[str, str]:
    return {"name": job.name, "kind": job.kind, "branch": job.branch}


def _digest(job: Job) -> str:
    return hashlib.sha256(json.dumps(_subject(job)).encode()).hexdigest()
