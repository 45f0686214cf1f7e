"""The comparison page, with verdicts and the launches behind them, and its model graph."""

from urllib.parse import urlencode

from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from benchmark import models
from benchmark.core.errors import UserError
from benchmark.core.verdicts import wording
from benchmark.core.verdicts.comparison import Comparison, severity_rank
from benchmark.core.verdicts.stored import Judged
from benchmark.exceptions import NotFound
from benchmark.pages.base.decorators import page
from benchmark.pages.base.paging import PAGE_ROWS, paginate
from benchmark.pages.compare.form import CompareForm, form_choices, read_form
from benchmark.pages.compare.launch_chart import launch_chart
from benchmark.pages.compare.loading import MOST_RESULTS, Verdicts, load_verdicts
from benchmark.pages.compare.operators import operator_changes
from benchmark.pages.jobs.summary import JobSummary, summarize
from benchmark.pages.results.conditions import read_conditions
from benchmark.pages.results.graph import graph_context

# Recent comparisons are looked for in this many batches, so the archive's size does not matter.
_RECENT_BATCHES = 20_000
_RECENT_JOBS = 30
_NEWEST_RESULTS_REMARK = (
    "Each side holds its device's newest result of each thing, "
    f"up to the latest {MOST_RESULTS:,} things."
)


@page
def show(request: HttpRequest) -> HttpResponse:
    try:
        form = read_form(request)
        if form.job is None and form.name_count < 2:
            return _index(request, {"is_partial": form.name_count == 1})
        verdicts = load_verdicts(form)
    except NotFound:
        raise
    except UserError as error:
        return _index(request, {"problem": error}, status=400)
    return _detail(request, form, verdicts)


@page
def graph(request: HttpRequest) -> HttpResponse:
    form = read_form(request)
    verdicts = load_verdicts(form)
    judged = verdicts.with_results(_chosen_row(form, verdicts))
    if not judged.treatment:
        raise NotFound("The results behind this verdict are no longer stored.")
    changes = operator_changes(judged)
    context = graph_context(judged.treatment[-1], changes.timings, judged.comparison.operators)
    context |= {"comparison": judged.comparison, "changes": changes}
    return render(request, "results/graph.html", context)


def _index(request: HttpRequest, notices: dict[str, object], status: int = 200) -> HttpResponse:
    """The form and the recent comparisons, for an address that names nothing to compare."""
    context = {**notices, **form_choices(), "summaries": _recent_jobs()}
    return render(request, "compare/comparisons.html", context, status=status)


def _detail(request: HttpRequest, form: CompareForm, verdicts: Verdicts) -> HttpResponse:
    row = _chosen_row(form, verdicts)
    judged = verdicts.with_results(row)
    chosen = judged.comparison
    numbered = []
    for number, primary in enumerate(verdicts.primaries, start=1):
        numbered.append((number, primary.comparison))
    remarks = wording.remarks(chosen)
    if not (verdicts.job or form.control or form.treatment):
        remarks = [*remarks, _NEWEST_RESULTS_REMARK]

    context = {
        "verdicts": verdicts,
        "query_string": _query_string_without_row(request),
        "row": row,
        "chosen": chosen,
        "page": paginate(request, numbered, default_page=(row - 1) // PAGE_ROWS + 1),
        "others": _other_metrics(chosen, verdicts),
        "remarks": remarks,
        "launches": launch_chart(chosen, judged.control, judged.treatment),
        "changes": operator_changes(judged),
        "sides": _sides(judged),
    }
    if not verdicts.job:
        context |= form_choices()
    return render(request, "compare/comparison.html", context)


def _chosen_row(form: CompareForm, verdicts: Verdicts) -> int:
    """The number of the verdict that was asked for, or else of the most severe."""
    count = len(verdicts.primaries)
    if form.row is None:
        ranks = [severity_rank(judged.comparison) for judged in verdicts.primaries]
        return ranks.index(min(ranks)) + 1
    if form.row > count:
        raise NotFound(f"This comparison has no row {form.row}: its last is {count}.")
    return form.row


def _query_string_without_row(request: HttpRequest) -> str:
    kept = {}
    for name, text in request.GET.items():
        if text and name not in ("row", "page"):
            kept[name] = text
    return urlencode(kept)


def _other_metrics(chosen: Comparison, verdicts: Verdicts) -> list[Comparison]:
    test = chosen.key.test
    others = []
    for judged in verdicts.others:
        if judged.comparison.key.test == test:
            others.append(judged.comparison)
    return others[:PAGE_ROWS]


def _sides(judged: Judged) -> list[dict[str, object]]:
    """The newest result of each side, with its conditions."""
    sides: list[dict[str, object]] = []
    for name, results in (("Control", judged.control), ("Treatment", judged.treatment)):
        if results:
            newest = results[-1]
            sides.append({"name": name, "result": newest, "conditions": read_conditions(newest)})
    return sides


def _recent_jobs() -> list[JobSummary]:
    newest = models.Batch.objects.aggregate(last=Max("pk"))["last"] or 0
    batches = models.Batch.objects.filter(
        pk__gt=newest - _RECENT_BATCHES, side="treatment", hidden=False
    )
    newest_first = dict.fromkeys(batches.order_by("-pk").values_list("job", flat=True))
    # An imported comparison has no job.
    job_ids = [job_id for job_id in newest_first if job_id]
    jobs = models.Job.objects.filter(pk__in=job_ids[:_RECENT_JOBS])
    return summarize(list(jobs.defer("plan").select_related("submission").order_by("-pk")))
