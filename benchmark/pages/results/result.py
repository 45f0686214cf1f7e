"""The page of one result, and that of the model's graph with the operators' times that were measured with it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from benchmark import models
from benchmark.core.errors import UserError
from benchmark.core.results.metrics import ask_for_direction, direction
from benchmark.core.results.result import Result
from benchmark.core.verdicts.comparison import OperatorFindings
from benchmark.exceptions import NotFound
from benchmark.graphs import Graph, Timing, draw, read_graph
from benchmark.graphs.graph import MAX_NODES
from benchmark.pages.frame import page
from benchmark.pages.results import sample_charts
from benchmark.pages.results.batches import batch_of, by_id, measured, operators_beside
from benchmark.pages.results.conditions import read_conditions
from benchmark.storage import StorageAway, files

_STATISTICS = ("p50", "mean", "trimmed_mean", "stdev", "MAD", "cv", "num_runs", "calls")
_PERCENTILES = ("p0", "p10", "p50", "p90", "p95", "p99", "p100")


@page
def show(request: HttpRequest, number: int) -> HttpResponse:
    result = _find(number, with_values=True)
    row = models.Result.objects.get(pk=number)
    (run,) = measured(models.Batch.objects.filter(pk=row.batch_id)).runs
    known = [name for name in _STATISTICS if getattr(result, name) is not None]
    several = result.num_runs != 1
    context = {
        "result": result,
        "series": row.series_id,
        "run": run,
        "others": [other for other in run.whole if other.id != number],
        "conditions": read_conditions(result),
        "statistics": known,
        "undirected": _undirected(result),
        "is_single": not several,
        "percentiles": _PERCENTILES
        if several and any(getattr(result, p) is not None for p in _PERCENTILES)
        else (),
        "figures": [sample_charts.in_order(result), sample_charts.histogram(result)]
        if several and result.values
        else [],
    }
    return render(request, "results/result.html", context)


def _undirected(result: Result) -> str:
    """What to do for a metric that raises no alerts for want of a direction."""
    if (
        result.scope != "net"
        or result.typical is None
        or direction(result.metric, result.unit, result.better)
    ):
        return ""
    return ask_for_direction(result.metric)


@page
def graph(request: HttpRequest, number: int) -> HttpResponse:
    result = _find(number)
    timings = [timing_of(operator) for operator in operators_beside(result)]
    start = result.type if result.scope == "operator" and "hottest" not in request.GET else ""
    return render(
        request, "results/graph.html", drawn(result, timings) | {"result": result, "start": start}
    )


def timing_of(operator: Result) -> Timing:
    assert operator.typical is not None
    return Timing(name=operator.type, op_type=operator.op_type, time=operator.typical)


def drawn(
    result: Result, timings: list[Timing], findings: OperatorFindings | None = None
) -> dict[str, object]:
    """The `drawing` of timings on the graph that a result ran, and the `trouble` with that graph, if any."""
    if len(timings) > MAX_NODES:
        return {
            "trouble": f"{len(timings):,} operators were timed, and a drawing holds {MAX_NODES:,} at most."
        }
    try:
        return {"drawing": draw(_graph(batch_of(result)), timings, findings)}
    except NotFound:
        trouble = "The lab no longer keeps this model's file."
    except (UserError, StorageAway) as error:
        trouble = str(error)
    return {"drawing": draw(None, timings, findings), "trouble": trouble}


def _graph(batch: models.Batch) -> Graph | None:
    if not batch.graph_id:
        return None
    with files.local_copy(batch.graph_id) as path:
        return read_graph(path, batch.graph_format)


def _find(number: int, with_values: bool = False) -> Result:
    if result := by_id([number], with_values).get(number):
        return result
    raise NotFound(
        f"There is no result {number}. A job that is tried again replaces the results of its first try."
    )
