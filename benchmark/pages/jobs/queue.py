"""The page of the queue: what runs, what waits and why, and what has just ended."""

from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from benchmark.core.status import Status
from benchmark.jobs import queue
from benchmark.models import Job
from benchmark.pages.frame import page
from benchmark.pages.jobs.summary import PAGE_ROWS, Standing, standings

_ENDED = 20


@dataclass(frozen=True)
class Line:
    """The jobs that wait for one kind of device in one queue."""

    queue: str
    kind: str
    count: int


@page
def show(request: HttpRequest) -> HttpResponse:
    asked = {
        field: request.GET.get(name) for field, name in (("kind", "device"), ("queue", "queue"))
    }
    chosen = Job.objects.filter(**{field: value for field, value in asked.items() if value})
    counted = (
        chosen.filter(status=Status.QUEUE.value).values_list("queue", "kind").annotate(Count("pk"))
    )
    lines = [Line(*row) for row in counted.order_by("queue", "kind")]
    shown = Paginator(range(sum(line.count for line in lines)), PAGE_ROWS).get_page(
        request.GET.get("page")
    )
    running = chosen.filter(status__in=[Status.CLAIMED, Status.RUNNING])
    context = {
        "asked": [value for value in asked.values() if value],
        "lines": sorted(lines, key=lambda line: -line.count)[:PAGE_ROWS],
        "page": shown,
        "waiting": _waiting(lines, (shown.number - 1) * PAGE_ROWS),
        "running": standings(_load(_ids(running.order_by("pk")[:PAGE_ROWS]))),
        "running_count": running.count(),
        "ended": standings(_ended(chosen)),
    }
    return render(request, "jobs/queue.html", context)


def _waiting(lines: list[Line], skipped: int) -> list[tuple[int, Standing]]:
    """A page of the lines laid end to end, each job with its place in its own."""
    places: dict[int, int] = {}
    for line in lines:
        if skipped < line.count and len(places) < PAGE_ROWS:
            ids = _ids(
                queue.line(line.queue, line.kind)[skipped : skipped + PAGE_ROWS - len(places)]
            )
            places |= {pk: place for place, pk in enumerate(ids, start=skipped + 1)}
        skipped = max(skipped - line.count, 0)
    return [(places[standing.job.pk], standing) for standing in standings(_load(list(places)))]


def _ended(chosen: QuerySet[Job]) -> list[Job]:
    # State by state, so that the index passes over all that waits.
    newest = [chosen.filter(status=state).order_by("-pk") for state in Status if state.is_final]
    ends = [
        end
        for some in newest
        for end in some.exclude(ended_at=None).values_list("ended_at", "pk")[:_ENDED]
    ]
    return _load([pk for _, pk in sorted(ends, reverse=True)[:_ENDED]])


def _ids(rows: QuerySet[Job]) -> list[int]:
    return list(rows.values_list("pk", flat=True))


def _load(ids: list[int]) -> list[Job]:
    found = Job.objects.defer("plan").select_related("submission").in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]
