"""The page of the queue: what runs, what waits and why, and what has just ended."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from benchmark.core.status import Status
from benchmark.jobs import queue
from benchmark.models import Job
from benchmark.pages.base.decorators import page
from benchmark.pages.base.paging import PAGE_ROWS, paginate
from benchmark.pages.jobs.summary import JobSummary, summarize

_MOST_ENDED = 20
# Each parameter of the address, and the field of a job that it filters.
_FILTERS = {"device": "kind", "queue": "queue"}


@dataclass(frozen=True)
class Line:
    """The jobs that wait for one kind of device in one queue."""

    queue: str
    kind: str
    count: int


@page
def show(request: HttpRequest) -> HttpResponse:
    filters = {}
    for parameter, field in _FILTERS.items():
        if request.GET.get(parameter):
            filters[field] = request.GET[parameter]
    jobs = Job.objects.filter(**filters)

    lines = _lines(jobs)
    longest_first = sorted(lines, key=lambda line: -line.count)
    # The waiting jobs are paged by their count, and only those of one page are read.
    shown = paginate(request, range(sum(line.count for line in lines)))
    running = jobs.filter(status__in=[Status.CLAIMED, Status.RUNNING])
    context = {
        "filters": list(filters.values()),
        "lines": longest_first[:PAGE_ROWS],
        "page": shown,
        "waiting": _waiting(lines, skipped=(shown.number - 1) * PAGE_ROWS),
        "running": _summaries(_ids(running.order_by("pk")[:PAGE_ROWS])),
        "running_count": running.count(),
        "ended": _summaries(_lately_ended(jobs)),
    }
    return render(request, "jobs/queue.html", context)


def _lines(jobs: QuerySet[Job]) -> list[Line]:
    waiting = jobs.filter(status=Status.QUEUE.value)
    counted = waiting.values_list("queue", "kind").annotate(Count("pk"))
    return [Line(*row) for row in counted.order_by("queue", "kind")]


def _waiting(lines: list[Line], skipped: int) -> list[tuple[int, JobSummary]]:
    """A page of the lines laid end to end, each job with its place in its own."""
    places: dict[int, int] = {}
    for line in lines:
        room = PAGE_ROWS - len(places)
        if room and skipped < line.count:
            jobs = queue.line(line.queue, line.kind)[skipped : skipped + room]
            for place, job_id in enumerate(_ids(jobs), start=skipped + 1):
                places[job_id] = place
        skipped = max(skipped - line.count, 0)
    return [(places[summary.job.pk], summary) for summary in _summaries(list(places))]


def _lately_ended(jobs: QuerySet[Job]) -> list[int]:
    ends: list[tuple[datetime | None, int]] = []
    # State by state, so that the index passes over all that waits.
    for status in Status:
        if status.is_final:
            newest = jobs.filter(status=status).exclude(ended_at=None).order_by("-pk")
            ends += newest.values_list("ended_at", "pk")[:_MOST_ENDED]
    ends.sort(reverse=True)
    return [job_id for _, job_id in ends[:_MOST_ENDED]]


def _ids(jobs: QuerySet[Job]) -> list[int]:
    return list(jobs.values_list("pk", flat=True))


def _summaries(ids: list[int]) -> list[JobSummary]:
    """In this order. A job may have been deleted since its id was read."""
    jobs = Job.objects.defer("plan").select_related("submission").in_bulk(ids)
    return summarize([jobs[job_id] for job_id in ids if job_id in jobs])
