"""Alerts when a test that should keep reporting starts to fail, loses a metric or falls silent.

benchmark/jobs/watch_list.py puts jobs under their watches when they are queued.
"""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from benchmark.core.status import UNFINISHED, Status
from benchmark.core.units import format_duration
from benchmark.history import alerts
from benchmark.models import Alert, Job, Result, Watch


def check() -> None:
    _take_in_ended_jobs()
    _alert_on_silence()


def _take_in_ended_jobs() -> None:
    pending = Watch.pending.through.objects
    ended = pending.exclude(job__status__in=UNFINISHED).order_by("job")
    for link_id, watch_id, job_id in ended.values_list("pk", "watch", "job"):
        with transaction.atomic():
            watch = Watch.objects.select_for_update().get(pk=watch_id)
            # Of several servers, the one that deletes the link takes the job in.
            deleted, _ = pending.filter(pk=link_id).delete()
            if deleted:
                _take_in(watch, Job.objects.defer("plan", "outcome").get(pk=job_id))


def _alert_on_silence() -> None:
    for watch in Watch.objects.filter(due_at__lte=timezone.now()):
        with transaction.atomic():
            # Of several servers, the one that clears the time raises the alert.
            cleared = Watch.objects.filter(pk=watch.pk, due_at=watch.due_at).update(due_at=None)
            # A watch that is failing has had its alert.
            if not cleared or watch.failing:
                continue
            title = f"{watch} has stopped reporting"
            detail = f"No job of it has ended well for {format_duration(watch.seconds)}."
            _announce(watch, Alert.Kind.SILENT, title, detail, watch.last_done)


def _take_in(watch: Watch, job: Job) -> None:
    if job.status == Status.DONE:
        if not _is_outdated(job, watch):
            _check_metrics(watch, job)
            watch.last_done = job
        watch.failing = False
        watch.due_at = timezone.now() + timedelta(seconds=watch.seconds)
    elif not (job.status == Status.KILLED or job.hidden or watch.failing):
        _announce_failure(watch, job)
        watch.failing = True
    watch.save()


def _announce_failure(watch: Watch, job: Job) -> None:
    verb = "times out" if job.status == Status.TIMEOUT else "fails"
    title = f"{watch} {verb}"
    if job.commit:
        title += f" at {job.commit[:12]}"
    first_line, _, _ = job.error.partition("\n")
    _announce(watch, Alert.Kind.FAILING, title, first_line, job)


def _is_outdated(job: Job, watch: Watch) -> bool:
    """Whether it reruns work from before the last good job, whose metrics it need not have."""
    if not (job.first_run_at and watch.last_done):
        return False
    return job.first_run_at < watch.last_done.work_time


def _check_metrics(watch: Watch, job: Job) -> None:
    if not watch.last_done or watch.last_done.hidden:
        return
    lost = sorted(_reported(watch.last_done.pk) - _reported(job.pk))
    if lost:
        title = f"{watch} has stopped reporting {', '.join(lost[:5])}"
        detail = f"Job {watch.last_done_id} reported it, and job {job.pk} did not."
        _announce(watch, Alert.Kind.SILENT, title, detail, job)


def _announce(watch: Watch, kind: Alert.Kind, title: str, detail: str, job: Job | None) -> None:
    alert = Alert(kind=kind, title=title, detail=detail, job=job, branch=watch.branch)
    alert.last_good_commit = watch.last_done.commit if watch.last_done else ""
    alerts.announce(alert)


def _reported(job: int) -> set[str]:
    rows = Result.objects.filter(batch__job=job, series__scope="net")
    names = rows.values_list("series__identifier", "series__metric")
    return {f"{metric} of {test}" for test, metric in names}
