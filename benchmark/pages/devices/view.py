"""The page of the rack: each device's state and health, and maintenance."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic import ValidationError

from benchmark.accounts.access import Actor
from benchmark.core.errors import UserError
from benchmark.core.protocol.client_messages import DeviceView, Maintenance
from benchmark.exceptions import Forbidden
from benchmark.jobs import fleet
from benchmark.models import Job
from benchmark.pages.base.actions import action, redirect_back
from benchmark.pages.base.decorators import page
from benchmark.pages.base.paging import paginate

_PAGE_DEVICES = 100


@page
def show(request: HttpRequest) -> HttpResponse:
    words = request.GET.get("q", "").lower().split()
    status = request.GET.get("status", "")
    devices = fleet.describe(fleet.listed())
    # The tabs count all that match the search, whichever state is chosen.
    counts: Counter[str] = Counter()
    listed = []
    for device in devices:
        if not _matches(device, words):
            continue
        counts[device.status] += 1
        if status in ("", device.status):
            listed.append(device)

    shown = paginate(request, listed, _PAGE_DEVICES)
    jobs = Job.objects.filter(pk__in=[device.job for device in shown if device.job])
    job_names = dict(jobs.values_list("pk", "name"))
    context = {
        "is_empty": not devices,
        "total": counts.total(),
        "counts": sorted(counts.items()),
        "status": status,
        "page": shown,
        "rows": [(device, job_names.get(device.job)) for device in shown],
    }
    return render(request, "devices/devices.html", context)


@action("devices")
def maintain(request: HttpRequest, actor: Actor) -> HttpResponse:
    if not actor.is_admin:
        raise Forbidden("Only an admin can take a device out of service, or put it back.")
    reason = request.POST.get("reason", "").strip() or None
    try:
        asked = Maintenance.model_validate(request.POST.dict() | {"reason": reason})
    except ValidationError:
        raise UserError(
            "Name the device, and give a reason of one line with at most 200 characters."
        ) from None
    fleet.maintain(asked, actor.name)
    if asked.on:
        return redirect_back(request, f"{asked.hash} takes no more jobs.")
    return redirect_back(request, f"{asked.hash} is back in service.")


def _matches(device: DeviceView, words: list[str]) -> bool:
    facts = device.facts
    names = [
        device.kind,
        device.hash,
        device.platform,
        device.queue,
        device.agent,
        facts.model,
        facts.soc,
        *facts.tags,
    ]
    text = " ".join(names).lower()
    return all(word in text for word in words)
