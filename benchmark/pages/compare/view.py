"""The comparison page: verdicts with their intervals, the launches behind them, and the graph coloured by change."""

from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic import ValidationError

from benchmark import models
from benchmark.core.errors import UserError, explain
from benchmark.core.verdicts import wording
from benchmark.core.verdicts.comparison import Comparison, gravest
from benchmark.core.verdicts.stored import used_launches
from benchmark.exceptions import NotFound
from benchmark.pages.compare import loading
from benchmark.pages.compare.loading import Asked, Sides
from benchmark.pages.compare.operators import changes_between
from benchmark.pages.frame import page
from benchmark.pages.jobs.summary import PAGE_ROWS, standings
from benchmark.pages.results import sample_charts
from benchmark.pages.results.conditions import read_conditions
from benchmark.pages.results.result import drawn

# How many of the newest batches are looked through for what is recent, so that the archive's size does not matter.
_RECENT_BATCHES = 20_000
_RECENT_JOBS = 30
_NEWEST = f"Each side holds its device's newest result of each thing, up to the latest {loading.MOST_RESULTS:,} things."


@page
def show(request: HttpRequest) -> HttpResponse:
    try:
        asked = _asked(request)
        if asked.job is None and asked.names < 2:
            return render(
                request,
                "compare/comparisons.html",
                _choices() | _recent() | {"is_partial": asked.names},
            )
        found = _sides(asked)
    except NotFound:
        raise
    except UserError as error:
        return render(
            request,
            "compare/comparisons.html",
            _choices() | _recent() | {"problem": error},
            status=400,
        )
    primaries = list(enumerate((one for one in found.comparisons if one.primary), start=1))
    row, chosen = _chosen(found, asked)
    control, treatment = found.behind(chosen)
    before, after = (
        [pair.control for pair in chosen.samples],
        [pair.treatment for pair in chosen.samples],
    )
    if not chosen.interleaved:
        before, after = used_launches(control), used_launches(treatment)
    ends = {"Control": control[-1:], "Treatment": treatment[-1:]}
    context = {
        "sides": found,
        "address": urlencode(
            {
                name: text
                for name, text in request.GET.items()
                if text and name not in ("row", "page")
            }
        ),
        "row": row,
        "chosen": chosen,
        "page": Paginator(primaries, PAGE_ROWS).get_page(
            request.GET.get("page", (row - 1) // PAGE_ROWS + 1)
        ),
        "others": [
            one for one in found.comparisons if not one.primary and one.key.test == chosen.key.test
        ][:PAGE_ROWS],
        "remarks": wording.remarks(chosen)
        + ([] if found.job or asked.control or asked.treatment else [_NEWEST]),
        "launches": sample_charts.launches(chosen, before, after) if before[1:] else None,
        "changes": changes_between(chosen, control, treatment),
        "ends": [
            (name, result, read_conditions(result))
            for name, last in ends.items()
            for result in last
        ],
    }
    return render(request, "compare/comparison.html", context | ({} if found.job else _choices()))


@page
def graph(request: HttpRequest) -> HttpResponse:
    asked = _asked(request)
    found = _sides(asked)
    _, chosen = _chosen(found, asked)
    control, treatment = found.behind(chosen)
    if not treatment:
        raise NotFound("The results behind this verdict are no longer stored.")
    changes = changes_between(chosen, control, treatment)
    context = {"result": treatment[-1], "comparison": chosen, "changes": changes}
    return render(
        request,
        "results/graph.html",
        context | drawn(treatment[-1], changes.timings, chosen.operators),
    )


def _asked(request: HttpRequest) -> Asked:
    try:
        return Asked.model_validate(
            {name: text.strip() for name, text in request.GET.dict().items() if text.strip()}
        )
    except ValidationError as error:
        raise UserError(explain(error)) from None


def _sides(asked: Asked) -> Sides:
    return loading.of_stored(asked) if asked.job is None else loading.of_job(asked.job)


def _chosen(found: Sides, asked: Asked) -> tuple[int, Comparison]:
    """The verdict that was asked for, else the gravest, and its number."""
    primaries = [one for one in found.comparisons if one.primary]
    if asked.row and asked.row > len(primaries):
        raise NotFound(f"This comparison has no row {asked.row}: its last is {len(primaries)}.")
    row = asked.row or primaries.index(gravest(primaries) or primaries[0]) + 1
    return row, primaries[row - 1]


def _recent() -> dict[str, object]:
    newest = models.Batch.objects.aggregate(last=Max("pk"))["last"] or 0
    sided = models.Batch.objects.filter(pk__gt=newest - _RECENT_BATCHES, side="treatment").order_by(
        "-pk"
    )
    ids = [job for job in dict.fromkeys(sided.values_list("job", flat=True)) if job][:_RECENT_JOBS]
    found = (
        models.Job.objects.filter(pk__in=ids)
        .defer("plan")
        .select_related("submission")
        .order_by("-pk")
    )
    return {"standings": standings(list(found))}


def _choices() -> dict[str, object]:
    """What the form offers. Any other submission, kind or hash can be typed."""
    newest = models.Batch.objects.order_by("-pk").values_list("user_identifier", "user")[:2000]
    series = (
        models.Series.objects.filter(scope="net")
        .order_by("-pk")
        .values_list("device", flat=True)[:5000]
    )
    kinds = {*series, *models.Device.objects.values_list("kind", flat=True).distinct()} - {""}
    return {"submissions": list(dict(newest).items())[:PAGE_ROWS], "kinds": sorted(kinds)[:500]}
