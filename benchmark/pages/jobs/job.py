"""The page of a job: where it stands, what it found, its attempts, its artifacts and its log."""

from collections.abc import Iterator

from django.core.paginator import Paginator
from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from benchmark.accounts.access import Actor
from benchmark.core.jobs.identifiers import new_identifier
from benchmark.core.protocol.client_messages import LogView
from benchmark.core.status import Status
from benchmark.db import connections
from benchmark.jobs import listing, queue, reruns
from benchmark.models import Artifact, Job
from benchmark.pages.base.actions import action, back
from benchmark.pages.frame import page
from benchmark.pages.jobs.summary import PAGE_ROWS, place_in_line, progress_path, standings
from benchmark.pages.results.batches import measured

TAIL_CHARACTERS = 32_000
_ENDINGS = {
    Status.USER_ERROR: "The spec or the program is at fault, so the lab did not try again.",
    Status.TIMEOUT: "It ran out of time and was ended. If it only needs longer, raise the spec's timeout.",
    Status.FAILED: "The lab is at fault, not the spec. See to the device, and run it again.",
}


@page
def show(request: HttpRequest, number: int) -> HttpResponse:
    job = listing.find_job(number)
    (standing,) = standings([job])
    outcome = standing.outcome
    cells = (
        [cell for cell in outcome.cells if cell.status != Status.DONE or cell.note]
        if outcome
        else []
    )
    budgets = (
        sorted(outcome.budgets, key=lambda check: (not check.fails, not check.broken))
        if outcome
        else []
    )
    artifacts = Artifact.objects.filter(
        attempt__job=job, attempt__number=job.attempt_count
    ).select_related("file")
    log, is_cut = _tail(job)
    context = {
        "job": job,
        "standing": standing,
        "place": place_in_line(job) if job.status == Status.QUEUE else None,
        "ending": _ENDINGS.get(Status(job.status)),
        # The job's own error says all there is about the failure of a single test.
        "cells": [] if outcome and len(outcome.cells) == 1 and job.error else cells,
        "budgets": budgets,
        "most": PAGE_ROWS,
        "measured": measured(job.batches.all()),
        "attempts": job.attempts.select_related("device", "agent").order_by("number"),
        "page": Paginator(artifacts.order_by("pk"), PAGE_ROWS).get_page(request.GET.get("page")),
        "log": log,
        "log_is_cut": is_cut,
        "progress": "" if log.complete else progress_path(job.submission),
        "new_identifier": new_identifier(),
    }
    return render(request, "jobs/job.html", context)


@page
def download_log(request: HttpRequest, number: int) -> StreamingHttpResponse:
    job = listing.find_job(number)
    headers = {"Content-Disposition": content_disposition_header(True, f"job-{job.pk}.log")}
    return StreamingHttpResponse(
        _whole_log(job), content_type="text/plain; charset=utf-8", headers=headers
    )


@action
def cancel(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    cancelled = queue.cancel(Job.objects.filter(pk=listing.find_job(number).pk), actor)
    return back(request, "" if cancelled else f"Job {number} had already ended.")


@action
def run_again(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    identifier = request.POST.get("user_identifier") or new_identifier()
    (job,) = reruns.run_again(
        Job.objects.filter(pk=listing.find_job(number).pk), actor.name, identifier
    )
    return HttpResponseRedirect(f"/benchmark/jobs/{job.pk}")


def _tail(job: Job) -> tuple[LogView, bool]:
    """The end of the log, and whether there is more before it."""
    after = size = 0
    for pk, length in _chunks_from_the_end(job):
        if size > TAIL_CHARACTERS:
            after = pk
            break
        size += length
    log = listing.read_log(job, after)
    if len(log.text) <= TAIL_CHARACTERS:
        return log, False
    text = log.text[-TAIL_CHARACTERS:]
    return log.model_copy(update={"text": text.partition("\n")[2] or text}), True


def _chunks_from_the_end(job: Job) -> Iterator[tuple[int, int]]:
    for attempt in job.attempts.order_by("-number"):
        yield from (
            attempt.log_chunks.order_by("-sequence").values_list("pk", Length("text")).iterator(20)
        )


def _whole_log(job: Job) -> Iterator[str]:
    after = 0
    while (log := listing.read_log(job, after)).cursor != after:
        after = log.cursor
        # A slow reader must not keep one of the server's few connections.
        connections.release()
        yield log.text
