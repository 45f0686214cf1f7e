"""The visualize page: reads the address, finds the results, and puts the page's parts together."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import parse_qs

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from benchmark.core.errors import UserError
from benchmark.faipep.result_urls import translate
from benchmark.pages.base.decorators import page
from benchmark.pages.base.links import Link, visualize_url, with_query
from benchmark.pages.visualize.charts.section import make_charts
from benchmark.pages.visualize.charts.tabs import axis_tabs, kind_tabs, statistic_links
from benchmark.pages.visualize.defaults import MOST_ROWS, ROWS, with_defaults
from benchmark.pages.visualize.filter_bar import make_filter_bar
from benchmark.pages.visualize.no_results import explain_no_results
from benchmark.pages.visualize.progress import progress_of
from benchmark.pages.visualize.table import Table, make_table
from benchmark.results.query import read
from benchmark.results.query.columns import COLUMNS, find_column
from benchmark.results.query.form import Parameters, Query
from benchmark.results.query.ordering import first
from benchmark.results.query.selection import Selection

_TEMPLATE = "visualize/visualize.html"
# Django refuses a longer one.
_LONGEST_REDIRECT = 2**14
_MOST_PARAMETERS_TRIED = 20
# The table says how many results there are in all, up to these.
_MOST_COUNTED = 300
_MOST_COUNTED_OF_A_RUN = 20_000


@page
@require_safe
def visualize(request: HttpRequest) -> HttpResponse:
    given = _given_parameters(request)
    parameters = _without_empty_values(given)
    try:
        query = read(parameters)
    except UserError as error:
        return _refusal(request, parameters, error)

    # A form sends its empty fields too, and each column apart.
    is_untidy = parameters != given or len(parameters.get("columns", ())) > 1
    if is_untidy and len(visualize_url(query)) <= _LONGEST_REDIRECT:
        return HttpResponseRedirect(visualize_url(query))

    context = {
        "query": query,
        "where": query.where or "",
        "filter_bar": make_filter_bar(query),
        "progress": progress_of(query),
        "run": query.only("user_identifier"),
    }
    return render(request, _TEMPLATE, context | _results(query))


def _given_parameters(request: HttpRequest) -> Parameters:
    """Those of the address, in the page's own terms if it is one of FAI-PEP's Result URLs."""
    translated = translate(request.GET)
    if translated is None:
        return dict(request.GET.lists())
    return parse_qs(translated)


def _without_empty_values(parameters: Parameters) -> Parameters:
    filled = {}
    for name, values in parameters.items():
        if any(values):
            filled[name] = [value for value in values if value]
    return filled


def _refusal(request: HttpRequest, parameters: Parameters, error: UserError) -> HttpResponse:
    """The message under the filters, which keep all that is valid, and the rules as typed."""
    valid: dict[str, Sequence[str]] = {}
    for name, values in list(parameters.items())[:_MOST_PARAMETERS_TRIED]:
        try:
            read(valid | {name: values})
        except UserError:
            continue
        valid[name] = values
    query = read(valid)
    context = {
        "query": query,
        "where": " and ".join(parameters.get("where", ())),
        "filter_bar": make_filter_bar(query),
        "problem": str(error),
        "valid_url": visualize_url(query),
    }
    return render(request, _TEMPLATE, context, status=400)


def _results(query: Query) -> dict[str, object]:
    """The context of the table and the charts."""
    asked = with_defaults(query)
    selection = Selection.of(asked)
    page_size = min(query.limit or ROWS, MOST_ROWS)
    counted = _MOST_COUNTED_OF_A_RUN if query.is_one_run else _MOST_COUNTED
    # One result more than a page holds tells whether there is a next page.
    most_read = max(counted, page_size + 1)
    newest = first(asked.but(sort=""), most_read, selection)
    listed = newest
    if newest and (asked.sort or asked.cursor):
        listed = first(asked, page_size + 1, selection)
    if not listed:
        return {"no_results": explain_no_results(query)}

    is_all = len(newest) < most_read
    table = make_table(query, listed[:page_size])
    # The charts are of all that match, whatever the table's order and page.
    charts = make_charts(query, selection, newest if is_all else None)
    context = {
        "table": table,
        "charts": charts,
        "kinds": kind_tabs(query, charts),
        "statistics": statistic_links(query, charts),
        "axes": axis_tabs(query, charts),
        "downloads": _downloads(query),
        **_column_menu(query, table),
    }
    if is_all:
        context["total"] = len(newest)
    if len(listed) > page_size:
        context["next_url"] = visualize_url(replace(query, cursor=listed[page_size - 1]))
    if query.cursor:
        context["first_url"] = visualize_url(query.but())
    return context


def _downloads(query: Query) -> list[Link]:
    links = []
    for extension in ("csv", "json"):
        path = reverse("visualize-download", args=[extension])
        links.append(Link(extension.upper(), with_query(path, query.but())))
    return links


def _column_menu(query: Query, table: Table) -> dict[str, object]:
    """The columns that are shown come first, in their order."""
    offered = dict.fromkeys([*table.columns, *COLUMNS])
    return {
        "column_choices": [(find_column(name), name in table.columns) for name in offered],
        "beside_columns": [(name, value) for name, value in query.pairs() if name != "columns"],
        "usual_columns": visualize_url(replace(query, columns=())),
    }
