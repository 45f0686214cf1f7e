"""The page of alerts, on which they are acknowledged."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from benchmark.accounts.access import Actor
from benchmark.history import alerts
from benchmark.pages.base.actions import action, redirect_back
from benchmark.pages.base.decorators import page
from benchmark.pages.base.paging import paginate

# A word for each kind or cause, and what it means.
_LABELS = {
    "failing": ("failing", "A watched benchmark has begun to fail or time out."),
    "silent": ("silent", "A watched benchmark has stopped reporting."),
    "confirming": ("confirming", "The builds on either side of the change are being compared."),
    "code": (
        "the build changed",
        "A fresh comparison of the builds on either side found the change again.",
    ),
    "device": (
        "the device changed",
        "The two builds are alike, and the old one no longer matches its own past.",
    ),
    "unconfirmed": (
        "unconfirmed",
        "The history suggests a change, but no comparison has confirmed it.",
    ),
    "dismissed": ("dismissed", "A fresh comparison of the builds on either side found no change."),
}


@page
def show(request: HttpRequest) -> HttpResponse:
    shows_all = request.GET.get("show") == "all"
    listed = alerts.shown() if shows_all else alerts.open_alerts()
    listed = listed.order_by("-pk")
    shown = paginate(request, listed.values_list("pk", flat=True))
    rows = []
    for alert in alerts.describe(listed.filter(pk__in=list(shown))):
        word, meaning = _LABELS.get(alert.cause or alert.kind, (alert.kind, ""))
        rows.append((alert, word, meaning))
    context = {
        "shows_all": shows_all,
        "open_count": alerts.open_alerts().count(),
        "page": shown,
        "rows": rows,
    }
    return render(request, "alerts/alerts.html", context)


@action("alerts")
def acknowledge(request: HttpRequest, actor: Actor, number: int) -> HttpResponse:
    alerts.acknowledge(number, actor)
    return redirect_back(request, f"Alert {number} is acknowledged.")
