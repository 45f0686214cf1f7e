"""The page of a submission: its jobs as they go, and what they measured."""

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from benchmark.accounts.access import Actor
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import new_identifier
from benchmark.core.status import UNFINISHED, Status
from benchmark.curation import runs
from benchmark.curation.absences import missing_submission
from benchmark.jobs import queue, reruns
from benchmark.models import Job
from benchmark.pages.base.actions import action, redirect_back
from benchmark.pages.base.decorators import page
from benchmark.pages.base.links import submission_url
from benchmark.pages.base.paging import paginate
from benchmark.pages.jobs.finding import find_submission
from benchmark.pages.jobs.summary import progress_url, summarize
from benchmark.pages.results.batches import load_batches


@page
def show(request: HttpRequest) -> HttpResponse:
    identifier = request.GET.get("user_identifier", "")
    if not identifier:
        return redirect("queue")
    status = _asked_status(request)

    run = runs.of_submission(identifier)
    jobs = run.jobs
    batches = run.batches
    first = jobs.defer("plan", "outcome").order_by("pk").first() or batches.order_by("pk").first()
    if not first:
        raise missing_submission(identifier)
    # Imported results have no job.
    submission = first.submission if isinstance(first, Job) else None

    counts = dict(jobs.values_list("status").annotate(Count("pk")))
    total = sum(counts.values())
    unfinished = sum(counts.get(state, 0) for state in UNFINISHED)
    if status:
        # Said in the negative, or SQLite would look through all the lab's jobs in that state.
        jobs = jobs.exclude(status__in=set(Status) - {status})
    shown = paginate(request, jobs.defer("plan").order_by("pk"))
    shown_ids = [job.pk for job in shown]
    context = {
        "identifier": identifier,
        "submission": submission,
        "first": first,
        "annotation": run.annotation(),
        "is_hidden": run.has_part(hidden=True),
        "counts": [(state, counts[state]) for state in Status if state in counts],
        "total": total,
        "status": status,
        "unfinished": unfinished,
        "unsuccessful": total - unfinished - counts.get(Status.DONE, 0),
        "page": shown,
        "summaries": summarize(list(shown)),
        "batches": load_batches(batches.filter(Q(job=None) | Q(job__in=shown_ids))),
        "new_identifier": new_identifier(),
    }
    if submission and unfinished:
        context["progress"] = progress_url(submission)
    return render(request, "jobs/submission.html", context)


@action("queue")
def cancel(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    count = queue.cancel(find_submission(number).jobs.all(), actor)
    if not count:
        return redirect_back(request, "All its jobs had already ended.")
    return redirect_back(request, f"Cancelled {count:,} job{pluralize(count)}.")


@action("queue")
def run_again(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    original = find_submission(number)
    jobs = original.jobs.all()
    if "unsuccessful" in request.POST:
        jobs = jobs.exclude(status__in=[*UNFINISHED, Status.DONE])
    # The form brings its identifier, so that a double click runs the jobs once.
    identifier = request.POST.get("user_identifier") or new_identifier()
    count = len(reruns.run_again(jobs, actor.name, identifier))
    queued = f"{count:,} job{pluralize(count)} of submission {original.user_identifier}"
    messages.success(request, f"Queued {queued} again, as this new submission.")
    return HttpResponseRedirect(submission_url(identifier))


def _asked_status(request: HttpRequest) -> str:
    status = request.GET.get("status", "").upper()
    if status and status not in Status.__members__:
        raise UserError(f'"{status:.80}" is not a state of a job. Use one of: {", ".join(Status)}.')
    return status
