"""The page of a model's graph, with the operators' times that were measured with a result."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from benchmark import models
from benchmark.core.errors import UserError
from benchmark.core.results.result import Result
from benchmark.core.verdicts.comparison import OperatorFindings
from benchmark.exceptions import NotFound
from benchmark.graphs.drawing import draw
from benchmark.graphs.graph import MAX_NODES, Graph
from benchmark.graphs.readers import read_graph
from benchmark.graphs.timing import Timing
from benchmark.pages.base.decorators import page
from benchmark.pages.base.links import operators_url
from benchmark.pages.results.batches import batch_of, operators_beside
from benchmark.pages.results.operator_facts import in_words
from benchmark.pages.results.result import find_result
from benchmark.storage import StorageUnavailable, files


@page
def show(request: HttpRequest, number: int) -> HttpResponse:
    result = find_result(number)
    operators = operators_beside(result)
    context = graph_context(result, timings_of(operators))
    if operators:
        context["operators_url"] = operators_url(operators[0])
    if result.scope == "operator" and "hottest" not in request.GET:
        context["start"] = result.type
    return render(request, "results/graph.html", context)


def timings_beside(result: Result) -> list[Timing]:
    return timings_of(operators_beside(result))


def timings_of(operators: Sequence[Result]) -> list[Timing]:
    """`operators` are all of one test, in run order."""
    timings = []
    for words in in_words(operators):
        timing = Timing(
            name=words.result.type,
            op_type=words.result.op_type,
            time=words.figures.work.time,
            title=words.title if words.title != words.result.type else "",
            details=words.details,
            left_unit=words.left_unit,
        )
        timings.append(timing)
    return timings


def graph_context(
    result: Result, timings: list[Timing], findings: OperatorFindings | None = None
) -> dict[str, object]:
    """The `drawing` of timings on the graph that a result ran, and any `trouble` with it."""
    if len(timings) > MAX_NODES:
        trouble = (
            f"{len(timings):,} operators were timed, and a drawing holds {MAX_NODES:,} at most."
        )
        return {"result": result, "trouble": trouble}

    graph = None
    trouble = ""
    try:
        graph = _read_graph(batch_of(result))
    except NotFound:
        trouble = "The lab no longer keeps this model's file."
    except (UserError, StorageUnavailable) as error:
        trouble = str(error)
    return {"result": result, "drawing": draw(graph, timings, findings), "trouble": trouble}


def _read_graph(batch: models.Batch) -> Graph | None:
    if not batch.graph_id:
        return None
    with files.local_copy(batch.graph_id) as path:
        return read_graph(path, batch.graph_format)
