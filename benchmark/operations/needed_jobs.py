"""The finished jobs whose builds may have to run again, and which retention therefore spares."""

from collections import Counter
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from benchmark.models import Alert, Job, Result

JOBS_PER_HISTORY = 30
# Else the builds of every model and branch that was ever tried would be kept for ever.
HISTORY_REACH = timedelta(days=180)


def of_alerts() -> QuerySet[Job]:
    alerts = Alert.objects.exclude(cause=Alert.Cause.DISMISSED)
    links = ("job", "earlier_job", "confirmation")
    return Job.objects.filter(
        Q(*(Q(pk__in=alerts.values(link)) for link in links), _connector=Q.OR)
    )


def of_histories() -> set[int]:
    """The latest jobs of each whole-model series on each branch: a step there is confirmed by running their builds."""
    recent = Result.objects.filter(
        scope="net", batch__side="", batch__time__gt=timezone.now() - HISTORY_REACH
    )
    points = recent.filter(batch__job__isnull=False).order_by("-pk")
    seen: Counter[tuple[int, str]] = Counter()
    jobs = set()
    for series, branch, job in points.values_list(
        "series", "batch__branch", "batch__job"
    ).iterator():
        seen[series, branch] += 1
        if seen[series, branch] <= JOBS_PER_HISTORY:
            jobs.add(job)
    return jobs
