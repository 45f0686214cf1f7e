"""The page of a submission: its jobs as they go, and what they measured."""

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.template.defaultfilters import pluralize

from benchmark.accounts.access import Actor
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import new_identifier
from benchmark.core.status import UNFINISHED, Status
from benchmark.exceptions import NotFound
from benchmark.jobs import listing, queue, reruns
from benchmark.models import Batch, Job, Submission
from benchmark.pages.base.actions import action, back
from benchmark.pages.base.links import submission_page
from benchmark.pages.frame import page
from benchmark.pages.jobs.summary import PAGE_ROWS, progress_path, standings
from benchmark.pages.results.batches import measured


@page
def show(request: HttpRequest) -> HttpResponse:
    identifier, status = (
        request.GET.get("user_identifier", ""),
        request.GET.get("status", "").upper(),
    )
    if not identifier:
        return HttpResponseRedirect("/benchmark/queue")
    if status and status not in Status.__members__:
        raise UserError(f'"{status:.80}" is not a state of a job. Use one of: {", ".join(Status)}.')
    submission = Submission.objects.filter(user_identifier=identifier).first()
    batches = Batch.objects.filter(user_identifier=identifier)
    own = submission.jobs.all() if submission else Job.objects.none()
    first = own.defer("plan", "outcome").order_by("pk").first() or batches.order_by("pk").first()
    if not first:
        raise NotFound(f'There is no submission "{identifier:.200}". `ailab jobs` lists them.')
    counted = dict(own.values_list("status").annotate(Count("pk")))
    # Said in the negative, or SQLite would look through all the lab's jobs in that state.
    listed = own.exclude(status__in=set(Status) - {status}) if status else own
    shown = Paginator(listed.defer("plan").order_by("pk"), PAGE_ROWS).get_page(
        request.GET.get("page")
    )
    unfinished = sum(counted.get(state, 0) for state in UNFINISHED)
    context = {
        "identifier": identifier,
        "submission": submission,
        "first": first,
        "counts": [(state, counted[state]) for state in Status if state in counted],
        "total": sum(counted.values()),
        "status": status,
        "unfinished": unfinished,
        "unsuccessful": sum(counted.values()) - unfinished - counted.get(Status.DONE, 0),
        "page": shown,
        "standings": standings(list(shown)),
        "measured": measured(batches.filter(Q(job=None) | Q(job__in=[job.pk for job in shown]))),
        "progress": progress_path(submission) if submission and unfinished else "",
        "new_identifier": new_identifier(),
    }
    return render(request, "jobs/submission.html", context)


@action
def cancel(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    count = queue.cancel(listing.find_submission(number).jobs.all(), actor)
    return back(
        request,
        f"Cancelled {count:,} job{pluralize(count)}."
        if count
        else "All its jobs had already ended.",
    )


@action
def run_again(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    chosen = listing.find_submission(number).jobs.all()
    if "unsuccessful" in request.POST:
        chosen = chosen.exclude(status__in=[*UNFINISHED, Status.DONE])
    identifier = request.POST.get("user_identifier") or new_identifier()
    reruns.run_again(chosen, actor.name, identifier)
    return HttpResponseRedirect(submission_page(identifier))
