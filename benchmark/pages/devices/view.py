"""The page of the rack: each device's state and health, and maintenance."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic import ValidationError

from benchmark.accounts.access import Actor
from benchmark.core.errors import UserError
from benchmark.core.protocol.client_messages import Maintenance
from benchmark.exceptions import Forbidden
from benchmark.jobs import fleet
from benchmark.models import Job
from benchmark.pages.base.actions import action, redirect_back
from benchmark.pages.base.decorators import page
from benchmark.pages.base.paging import paginate

_PAGE_DEVICES = 100


@page
def show(request: HttpRequest) -> HttpResponse:
    status = request.GET.get("status", "")
    statuses = fleet.search(fleet.listed(), request.GET.get("q", "").split())
    # The tabs count all that match the search, whichever state is chosen.
    counts = Counter(statuses.values())
    listed = [pk for pk in statuses if status in ("", statuses[pk])]

    shown = paginate(request, listed, _PAGE_DEVICES)
    devices = fleet.describe(fleet.listed().filter(pk__in=list(shown)))
    jobs = Job.objects.filter(pk__in=[device.job for device in devices if device.job])
    job_names: dict[int | None, str] = dict(jobs.values_list("pk", "name"))
    context = {
        "is_empty": not statuses and not fleet.listed().exists(),
        "total": counts.total(),
        "counts": sorted(counts.items()),
        "status": status,
        "page": shown,
        "rows": [(device, job_names.get(device.job)) for device in devices],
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
