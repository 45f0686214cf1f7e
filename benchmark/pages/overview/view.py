"""The overview page: reads the address, and puts the page's parts together."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from benchmark.pages.base.decorators import page
from benchmark.pages.base.paging import paginate
from benchmark.pages.overview.choices import Choices, make_menus
from benchmark.pages.overview.headlines import headline_results
from benchmark.pages.overview.lines import make_lines
from benchmark.pages.overview.rows import load_alerts, make_rows
from benchmark.pages.overview.scatter import make_scatter


@page
@require_safe
def show(request: HttpRequest) -> HttpResponse:
    choices = Choices.read(request.GET)
    alerts = load_alerts(choices.branch)
    rows = make_rows(headline_results(choices), alerts)
    shown = paginate(request, rows)

    listed_alerts: set[int] = set()
    broken_tests = set()
    branches = set()
    for row in rows:
        branches.add(row.latest.branch)
        listed_alerts.update(alert.id for alert in row.alerts)
        if row.breaks_budget:
            broken_tests.add(row.latest.work_key)
    context = {
        "choices": choices,
        "menus": make_menus(choices, branches),
        "page": shown,
        "lines": make_lines(list(shown), rows),
        "broken_count": len(broken_tests),
        "alert_count": len(listed_alerts),
        "other_alert_count": len(alerts) - len(listed_alerts),
        "scatter": make_scatter(rows, choices),
    }
    return render(request, "overview/overview.html", context)
