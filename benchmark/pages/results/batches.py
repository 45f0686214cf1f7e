"""What batches measured: their whole-model numbers, their operators and their conditions."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, OuterRef, QuerySet

from benchmark import models
from benchmark.core.results.measurement import Scope
from benchmark.core.results.result import Result
from benchmark.core.verdicts.subjects import usual_primaries
from benchmark.pages.base.links import cached_reverse
from benchmark.pages.results.conditions import Conditions, read_conditions
from benchmark.results import query

MOST_BATCHES = 50
MOST_ROWS = 100
_MOST_HEADLINES = 6


@dataclass(frozen=True)
class BatchResults:
    stored: models.Batch
    # The result that stands for the batch: its latency, if it has one.
    lead: Result
    whole_model: list[Result]
    has_operators: bool

    @cached_property
    def conditions(self) -> Conditions:
        return read_conditions(self.lead)

    @property
    def rows(self) -> list[Result]:
        return self.whole_model or [self.lead]

    @property
    def has_graph(self) -> bool:
        return self.has_operators or self.stored.graph_id is not None

    @property
    def graph_url(self) -> str:
        url = cached_reverse("result-graph", self.lead.id)
        if self.whole_model:
            return url
        # The lead is then only the first operator, on which the graph should not open.
        return f"{url}?hottest"

    @property
    def headlines(self) -> list[Result]:
        numbers = []
        for result in self.whole_model:
            if result.key.test != self.lead.key.test:
                # Where one program reported several benchmarks, none speaks for the rest.
                return []
            if result.typical is not None:
                numbers.append(result)
        return numbers[:_MOST_HEADLINES]


@dataclass(frozen=True)
class BatchList:
    listed: list[BatchResults]
    # Whether MOST_BATCHES or MOST_ROWS left some out.
    is_cut: bool

    @property
    def only(self) -> BatchResults | None:
        return self.listed[0] if len(self.listed) == 1 else None

    @property
    def shown_in_full(self) -> list[BatchResults]:
        """A single test, or its two sides. With more, each result's own page has the rest."""
        if self.is_cut or len(self.listed) > 2:
            return []
        return self.listed


def load_batches(batches: QuerySet[models.Batch]) -> BatchList:
    operators = in_scope(models.Result.objects.filter(batch=OuterRef("pk")), "operator")
    annotated = batches.annotate(has_operators=Exists(operators)).order_by("pk")
    # Asking for one more than is shown tells whether any is left out.
    found = list(annotated[: MOST_BATCHES + 1])
    shown = found[:MOST_BATCHES]
    results = models.Result.objects.filter(batch__in=[batch.pk for batch in shown])
    whole_model = in_scope(results, "net").order_by("batch", "pk")
    batch_ids = dict(whole_model.values_list("pk", "batch")[: MOST_ROWS + 1])
    cut_batch = None
    if len(batch_ids) > MOST_ROWS:
        _, cut_batch = batch_ids.popitem()

    loaded = results_by_id(list(batch_ids))
    by_batch = defaultdict(list)
    for result_id, batch_id in batch_ids.items():
        by_batch[batch_id].append(loaded[result_id])

    listed: list[BatchResults] = []
    for batch in shown:
        # A part of a batch is shown only if there would be nothing else.
        if listed and cut_batch is not None and batch.pk >= cut_batch:
            break
        lead = _lead(batch, by_batch[batch.pk])
        if lead:
            in_order = _by_test(by_batch[batch.pk], lead)
            listed.append(BatchResults(batch, lead, in_order, batch.has_operators))
    return BatchList(listed, is_cut=len(found) > MOST_BATCHES or cut_batch is not None)


def _lead(batch: models.Batch, whole_model: list[Result]) -> Result | None:
    candidates = usual_primaries(whole_model) or whole_model
    if not candidates:
        # A profile that was imported by itself has operators alone.
        candidates = query.load(batch.results.order_by("pk")[:1], with_values=False)
    return next(iter(candidates), None)


def _by_test(results: list[Result], lead: Result) -> list[Result]:
    """Each test's results together, with the lead's test and the lead's metric first."""
    tests = list(dict.fromkeys(result.key.test for result in [lead, *results]))

    def order(result: Result) -> tuple[int, bool]:
        return tests.index(result.key.test), result.key.quantity != lead.key.quantity

    return sorted(results, key=order)


def in_scope(rows: QuerySet[models.Result], scope: Scope) -> QuerySet[models.Result]:
    """Said in the negative, or SQLite would walk the scope's index through the whole archive."""
    return rows.exclude(scope__in={"net", "operator", "op_type"} - {scope})


def results_by_id(ids: Collection[int], with_values: bool = False) -> dict[int | None, Result]:
    results = query.load(models.Result.objects.filter(pk__in=ids), with_values)
    return {result.id: result for result in results}


def batch_of(result: Result) -> models.Batch:
    return models.Batch.objects.get(results=result.id)


def operators_beside(result: Result, with_values: bool = False) -> list[Result]:
    """The times of the operators that were measured with a result, in run order."""
    rows = in_scope(batch_of(result).results.all(), "operator").order_by("pk")
    by_test = defaultdict(list)
    for operator in query.load(rows, with_values):
        if _is_time(operator):
            by_test[operator.key.test].append(operator)
    # One program's output may hold several benchmarks.
    if len(by_test) == 1:
        (operators,) = by_test.values()
    else:
        operators = by_test[result.key.test]

    # It may also hold several times for each operator.
    by_metric: dict[str, list[Result]] = {}
    for operator in operators:
        by_metric.setdefault(operator.metric, []).append(operator)
    for metric in (result.metric, "latency", *by_metric):
        if metric in by_metric:
            return by_metric[metric]
    return []


def _is_time(result: Result) -> bool:
    return result.unit == "us" and result.typical is not None and result.typical >= 0
