"""The page itself."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import parse_qs

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from benchmark.core.errors import UserError
from benchmark.faipep.result_urls import translate
from benchmark.pages.base.links import PATH, Link, address
from benchmark.pages.frame import page
from benchmark.pages.visualize.charts.section import Charts, make_charts, reach
from benchmark.pages.visualize.defaults import MOST_ROWS, ROWS, in_full, is_one_run, scope_of
from benchmark.pages.visualize.filter_bar import make_controls
from benchmark.pages.visualize.no_results import explain_emptiness
from benchmark.pages.visualize.progress import progress_of
from benchmark.pages.visualize.table import make_table
from benchmark.results.query import read
from benchmark.results.query.columns import COLUMNS, QUANTITIES, find_column
from benchmark.results.query.conditions import Selection
from benchmark.results.query.form import Parameters, Query
from benchmark.results.query.ordering import first

_TEMPLATE = "visualize/visualize.html"
# Django refuses a longer one.
_LONGEST_REDIRECT = 2**14
_CHARTS = {
    "bars": "Ranking",
    "history": "History",
    "samples": "Samples",
    "heatmap": "Heat map",
    "none": "No chart",
}


@page
@require_safe
def visualize(request: HttpRequest) -> HttpResponse:
    translated = translate(request.GET)
    given = dict(request.GET.lists()) if translated is None else parse_qs(translated)
    parameters = {
        name: kept
        for name, values in given.items()
        if (kept := [value for value in values if value])
    }
    try:
        query = read(parameters)
    except UserError as error:
        return _refusal(request, parameters, error)
    # A form sends its empty fields too, and each column apart.
    is_untidy = parameters != given or len(parameters.get("columns", ())) > 1
    if is_untidy and len(address(query)) <= _LONGEST_REDIRECT:
        return redirect(address(query))
    context = {
        "query": query,
        "where": query.where or "",
        "controls": make_controls(query),
        "progress": progress_of(query),
        "run": query.only("user_identifier"),
    }
    return render(request, _TEMPLATE, context | _answer(query))


def _refusal(request: HttpRequest, parameters: Parameters, error: UserError) -> HttpResponse:
    """The message under the filters, which keep all that can be kept, and the rules as they were typed."""
    sound: dict[str, Sequence[str]] = {}
    for name, values in list(parameters.items())[:20]:
        try:
            read(sound | {name: values})
        except UserError:
            continue
        sound[name] = values
    query = read(sound)
    context = {
        "query": query,
        "where": " and ".join(parameters.get("where", ())),
        "controls": make_controls(query),
    }
    return render(
        request, _TEMPLATE, context | {"problem": str(error), "sound": address(query)}, status=400
    )


def _answer(query: Query) -> dict[str, object]:
    asked, size = in_full(query), min(query.limit or ROWS, MOST_ROWS)
    selection = Selection.of(asked)
    newest = first(asked.but(sort=""), max(reach(query), size + 1), selection)
    found = first(asked, size + 1, selection) if newest and (asked.sort or asked.cursor) else newest
    if not found:
        return {"emptiness": explain_emptiness(query)}
    table = make_table(query, [row.id for row in found[:size]])
    charts = make_charts(query, newest[: reach(query)])
    offered = dict.fromkeys([*table.columns, *COLUMNS])
    return {
        "table": table,
        "charts": charts,
        **_switches(query, charts),
        "total": len(newest) if len(newest) < max(reach(query), size + 1) else None,
        "next": address(replace(query, cursor=found[size - 1].id)) if len(found) > size else "",
        "start": address(query.but()) if query.cursor else "",
        "downloads": [
            Link(form.upper(), address(query.but(), f"{PATH}.{form}")) for form in ("csv", "json")
        ],
        "column_choices": [(find_column(name), name in table.columns) for name in offered],
        "beside_columns": [pair for pair in query.pairs() if pair[0] != "columns"],
        "usual_columns": address(replace(query, columns=())),
    }


def _switches(query: Query, charts: Charts) -> dict[str, list[Link]]:
    """The links that change the chart, and leave the table on its page."""
    has_overview = is_one_run(query) and scope_of(query) == "net"
    kinds = [
        Link(
            text,
            address(replace(query, chart=kind if kind != "bars" or has_overview else "", x="")),
            kind == charts.kind,
        )
        for kind, text in (({"": "Overview"} if has_overview else {}) | _CHARTS).items()
    ]
    statistics = [
        Link(
            COLUMNS[name].title,
            address(replace(query, stat=name * (name != "p50"))),
            name == (query.stat or "p50"),
        )
        for name in QUANTITIES
        if charts.kind not in ("samples", "none")
    ]
    axes = [
        Link(
            find_column(name).title,
            address(replace(query, x=name if place else "")),
            name == charts.x,
        )
        for place, name in enumerate(charts.axes)
    ]
    return {"kinds": kinds, "statistics": statistics, "axes": axes if len(axes) > 1 else []}
