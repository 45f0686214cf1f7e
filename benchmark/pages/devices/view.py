"""The page of the rack: each device's state and health, and maintenance."""

from collections import Counter

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic import ValidationError

from benchmark.accounts.access import Actor
from benchmark.core.errors import UserError
from benchmark.core.protocol.client_messages import DeviceView, Maintenance
from benchmark.exceptions import Forbidden
from benchmark.jobs import fleet
from benchmark.models import Job
from benchmark.pages.base.actions import action, back
from benchmark.pages.frame import page

_PAGE_DEVICES = 100


@page
def show(request: HttpRequest) -> HttpResponse:
    words, status = request.GET.get("q", "").lower().split(), request.GET.get("status", "")
    known = fleet.describe(fleet.listed())
    found = [device for device in known if _matches(device, words)]
    listed = [device for device in found if status in ("", device.status)]
    shown = Paginator(listed, _PAGE_DEVICES).get_page(request.GET.get("page"))
    names = dict(
        Job.objects.filter(pk__in=[device.job for device in shown if device.job]).values_list(
            "pk", "name"
        )
    )
    context = {
        "is_empty": not known,
        "total": len(found),
        "counts": sorted(Counter(device.status for device in found).items()),
        "status": status,
        "page": shown,
        "rows": [(device, names.get(device.job or 0)) for device in shown],
    }
    return render(request, "devices/devices.html", context)


@action
def maintain(request: HttpRequest, actor: Actor) -> HttpResponse:
    if not actor.is_admin:
        raise Forbidden("Only an admin can take a device out of service, or put it back.")
    try:
        asked = Maintenance.model_validate(
            request.POST.dict() | {"reason": request.POST.get("reason", "").strip() or None}
        )
    except ValidationError:
        raise UserError(
            "Name the device, and give a reason of one line with at most 200 characters."
        ) from None
    fleet.maintain(asked, actor.name)
    return back(
        request, f"{asked.hash} {'takes no more jobs' if asked.on else 'is back in service'}."
    )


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
