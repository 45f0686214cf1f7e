"""The page of one result: its statistics, its samples and its conditions."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from benchmark import models
from benchmark.core.results.metrics import ask_for_direction, direction
from benchmark.core.results.result import Result
from benchmark.core.results.statistics import has_meaning
from benchmark.exceptions import NotFound
from benchmark.pages.base.decorators import page
from benchmark.pages.results import sample_charts, timeline_chart
from benchmark.pages.results.batches import load_batches, results_by_id
from benchmark.pages.results.conditions import read_conditions
from benchmark.pages.results.operator_facts import OperatorWords

_STATISTICS = ("p50", "mean", "trimmed_mean", "stdev", "MAD", "cv", "num_runs", "calls")
_PERCENTILES = ("p0", "p10", "p50", "p90", "p95", "p99", "p100")


@page
def show(request: HttpRequest, number: int) -> HttpResponse:
    result = find_result(number, with_values=True)
    row = models.Result.objects.get(pk=number)
    (batch,) = load_batches(models.Batch.objects.filter(pk=row.batch_id)).listed
    is_single = result.num_runs == 1
    context = {
        "result": result,
        "series": row.series_id,
        "batch": batch,
        "others": [other for other in batch.whole_model if other.id != number],
        "conditions": read_conditions(result),
        "facts": OperatorWords(result).details,
        "statistics": _known(result, _STATISTICS),
        "direction_advice": _direction_advice(result),
        "is_single": is_single,
    }
    if not is_single and _known(result, _PERCENTILES):
        context["percentiles"] = _PERCENTILES
    if not is_single and result.values:
        context["figures"] = [sample_charts.in_order(result), sample_charts.histogram(result)]
    context |= _timeline(row.batch_id)
    return render(request, "results/result.html", context)


def find_result(number: int, with_values: bool = False) -> Result:
    result = results_by_id([number], with_values).get(number)
    if not result:
        raise NotFound(
            f"There is no result {number}. "
            "A job that is tried again replaces the results of its first try."
        )
    return result


def _timeline(batch: int) -> dict[str, object]:
    stored = models.Timeline.objects.filter(batch=batch).first()
    if not stored:
        return {}
    timeline = stored.unpack()
    # One bar alone is not worth loading Plotly for.
    if len(timeline.spans) < 2 and not timeline.curves:
        return {}
    return {
        "timeline": timeline,
        "timeline_figure": timeline_chart.whole_launch(timeline),
        "operators_figure": timeline_chart.profiled_run(timeline),
    }


def _known(result: Result, statistics: tuple[str, ...]) -> list[str]:
    stored = [name for name in statistics if getattr(result, name) is not None]
    return [name for name in stored if has_meaning(name, result.num_runs)]


def _direction_advice(result: Result) -> str:
    """What to do for a metric that raises no alerts for want of a direction."""
    if result.scope != "net" or result.typical is None:
        return ""
    if direction(result.metric, result.unit, result.better):
        return ""
    return ask_for_direction(result.metric)
