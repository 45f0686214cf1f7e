"""The page on which a run is labelled, hidden or deleted, and its three forms."""

from collections.abc import Mapping

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from pydantic import ValidationError

from benchmark.accounts.access import Actor
from benchmark.core.errors import UserError, explain
from benchmark.core.protocol.run_messages import Relabelling, RunName
from benchmark.core.results.annotation import read_labels
from benchmark.curation import deleting, hiding, labelling, runs
from benchmark.pages.base.actions import action, redirect_back, signed_in
from benchmark.pages.base.decorators import page
from benchmark.pages.base.links import submission_url


@page
def show(request: HttpRequest) -> HttpResponse:
    if not request.GET:
        return redirect("queue")
    return _render(request, runs.find(_name(request.GET.dict())))


@action("queue")
def label(request: HttpRequest, actor: Actor) -> HttpResponse:
    run = _posted_run(request, actor)
    try:
        asked = _edits(run, request.POST.get("labels", ""), request.POST.get("note", ""))
        labelling.relabel(run, actor, asked.labels, asked.note)
    except UserError as error:
        return _render(request, run, problem=str(error))
    return redirect_back(request, "The labels and the note are saved.")


@action("queue")
def hide(request: HttpRequest, actor: Actor) -> HttpResponse:
    run = _posted_run(request, actor)
    hidden = "unhide" not in request.POST
    hiding.set_hidden(run, actor, hidden)
    state = "hidden from" if hidden else "back in"
    return redirect_back(request, f"{run.title} is {state} the charts and the alerts.")


@action("queue")
def delete(request: HttpRequest, actor: Actor) -> HttpResponse:
    run = _posted_run(request, actor)
    # The box carries the words beside it, so nothing goes that the page did not list.
    if request.POST.get("confirm") != str(run.contents()):
        raise UserError("Nothing was deleted. Check what would go, and tick the box beside it.")
    contents = deleting.delete(run, actor)
    messages.success(request, f"{run.title} is deleted: {contents}.")
    return redirect("queue")


def _render(request: HttpRequest, run: runs.Run, problem: str = "") -> HttpResponse:
    """With a problem, the form keeps what was typed."""
    actor = signed_in(request)
    own_part = run.part_of(actor) if actor else None
    view = runs.describe(own_part or run)
    lines = "\n".join(f"{key}={value}" for key, value in sorted(view.labels.items()))
    name = {"job": run.job} if run.job else {"user_identifier": run.identifier}
    context = {
        "run": view,
        "name": name,
        "here": reverse("run", query=name),
        "run_url": reverse("job", args=[run.job]) if run.job else submission_url(run.identifier),
        "may_change": own_part is not None,
        "has_visible_part": (own_part or run).has_part(hidden=False),
        "labels": request.POST.get("labels", lines),
        "note": request.POST.get("note", view.note),
        "problem": problem,
    }
    return render(request, "runs/run.html", context, status=400 if problem else 200)


def _name(fields: Mapping[str, object]) -> RunName:
    try:
        return RunName.model_validate(fields)
    except ValidationError as error:
        raise UserError(explain(error)) from None


def _posted_run(request: HttpRequest, actor: Actor) -> runs.Run:
    return runs.find(_name(request.POST.dict())).changed_by(actor)


def _edits(run: runs.Run, typed_labels: str, typed_note: str) -> Relabelling:
    """Only what differs from the form as it was shown, since the run's parts may have their own."""
    shown = run.annotation()
    labels = read_labels(line for line in typed_labels.splitlines() if line.strip())
    changes = {}
    for key in shown.labels | labels:
        if labels.get(key) != shown.labels.get(key):
            changes[key] = labels.get(key)
    note = typed_note.replace("\r\n", "\n").strip()
    try:
        return Relabelling(
            user_identifier=run.identifier,
            labels=changes,
            note=None if note == shown.note else note,
        )
    except ValidationError as error:
        raise UserError(explain(error)) from None
