"""The finished jobs whose builds may have to run again, and which retention therefore spares."""

from collections import Counter
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from benchmark.models import Alert, Batch, Job, Result

JOBS_PER_HISTORY = 30
# Without a limit, the builds of every model and branch ever tried would be kept for ever.
HISTORY_REACH = timedelta(days=180)


def for_alerts() -> QuerySet[Job]:
    alerts = Alert.objects.exclude(cause=Alert.Cause.DISMISSED)
    return Job.objects.filter(
        Q(pk__in=alerts.values("job"))
        | Q(pk__in=alerts.values("earlier_job"))
        | Q(pk__in=alerts.values("confirmation"))
    )


def batches_for_alerts() -> set[int]:
    """Those of the alerts' jobs, and of the imported results that raised an alert."""
    alerts = Alert.objects.exclude(cause=Alert.Cause.DISMISSED).exclude(result=None)
    batches = set(alerts.values_list("result__batch", flat=True))
    batches.update(Batch.objects.filter(job__in=for_alerts()).values_list("pk", flat=True))
    return batches


def for_histories() -> set[int]:
    """The latest jobs of each whole-model series on each branch.

    A change in a series is confirmed by running their builds again.
    """
    recent = Result.objects.filter(
        scope="net",
        side="",
        time__gt=timezone.now() - HISTORY_REACH,
        batch__job__isnull=False,
    )
    points = recent.order_by("-time", "-pk").values_list("series", "batch__branch", "batch__job")
    seen: Counter[tuple[int, str]] = Counter()
    jobs = set()
    for series, branch, job in points.iterator():
        seen[series, branch] += 1
        if seen[series, branch] <= JOBS_PER_HISTORY:
            jobs.add(job)
    return jobs
