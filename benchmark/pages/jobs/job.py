"""The page of a job: where it stands, what it found, its attempts, its artifacts and its log."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from benchmark.accounts.access import Actor
from benchmark.core.jobs.identifiers import new_identifier
from benchmark.core.jobs.outcome import CellOutcome, Outcome
from benchmark.core.status import Status
from benchmark.jobs import queue, reruns
from benchmark.models import Artifact, Job
from benchmark.pages.base.actions import action, redirect_back
from benchmark.pages.base.decorators import page
from benchmark.pages.base.paging import PAGE_ROWS, paginate
from benchmark.pages.jobs.finding import find_job
from benchmark.pages.jobs.log import excerpt
from benchmark.pages.jobs.summary import place_in_line, progress_url, summarize
from benchmark.pages.results.batches import load_batches

_FAILURE_ADVICE = {
    Status.USER_ERROR: "The spec or the program is at fault, so the lab did not try again.",
    Status.TIMEOUT: (
        "It ran out of time and was ended. If it only needs longer, raise the spec's timeout."
    ),
    Status.FAILED: "The lab is at fault, not the spec. See to the device, and run it again.",
}


@page
def show(request: HttpRequest, number: int) -> HttpResponse:
    job = find_job(number)
    (summary,) = summarize([job])
    artifacts = Artifact.objects.filter(attempt__job=job, attempt__number=job.attempt_count)
    log = excerpt(job)
    context = {
        "job": job,
        "summary": summary,
        "failure_advice": _FAILURE_ADVICE.get(Status(job.status)),
        "most": PAGE_ROWS,
        "batches": load_batches(job.batches.all()),
        "attempts": job.attempts.select_related("device", "agent").order_by("number"),
        "page": paginate(request, artifacts.select_related("file").order_by("pk")),
        "log": log,
        "new_identifier": new_identifier(),
    }
    if job.status == Status.QUEUE:
        context["place"] = place_in_line(job)
    if summary.outcome:
        context["cells"] = _remarkable_cells(job, summary.outcome)
        context["budgets"] = sorted(
            summary.outcome.budgets, key=lambda check: (check.fails, check.broken), reverse=True
        )
    if not log.complete:
        context["progress"] = progress_url(job.submission)
    return render(request, "jobs/job.html", context)


@action("queue")
def cancel(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    if queue.cancel(_only_job(number), actor):
        return redirect_back(request)
    return redirect_back(request, f"Job {number} had already ended.")


@action("queue")
def run_again(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    # The form brings its identifier, so that a double click runs the job once.
    identifier = request.POST.get("user_identifier") or new_identifier()
    (job,) = reruns.run_again(_only_job(number), actor.name, identifier)
    messages.success(request, f"Job {number} was queued again, as job {job.pk}.")
    return redirect("job", job.pk)


def _only_job(number: int) -> QuerySet[Job]:
    return Job.objects.filter(pk=find_job(number).pk)


def _remarkable_cells(job: Job, outcome: Outcome) -> list[CellOutcome]:
    if len(outcome.cells) == 1 and job.error:
        # The job's own error says all there is about the failure of a single test.
        return []
    return [cell for cell in outcome.cells if cell.status != Status.DONE or cell.note]
