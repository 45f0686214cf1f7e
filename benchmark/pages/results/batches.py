"""What batches measured: their whole-model numbers, their operators, and the conditions of it all."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet

from benchmark import models
from benchmark.core.results.measurement import Scope
from benchmark.core.results.result import Result
from benchmark.core.verdicts.subjects import usual_primaries
from benchmark.pages.results.conditions import Conditions, read_conditions
from benchmark.results import query

MOST_BATCHES = 50
MOST_ROWS = 100
_HEADLINES = 6


@dataclass(frozen=True)
class Run:
    """One batch. `lead` is the result that stands for it: its latency, if it has one."""

    batch: models.Batch
    lead: Result
    whole: list[Result]
    has_graph: bool

    @property
    def conditions(self) -> Conditions:
        return read_conditions(self.lead)

    @property
    def rows(self) -> list[Result]:
        return self.whole or [self.lead]

    @property
    def graph_path(self) -> str:
        return f"/benchmark/results/{self.lead.id}/graph" + "?hottest" * (not self.whole)

    @property
    def headlines(self) -> list[Result]:
        own = [result for result in self.whole if result.key.test == self.lead.key.test]
        # Where one program reported several benchmarks, none of them speaks for the rest.
        return (
            [result for result in own if result.typical is not None][:_HEADLINES]
            if own == self.whole
            else []
        )


@dataclass(frozen=True)
class Measured:
    runs: list[Run]
    # Whether the limits above left some out.
    is_cut: bool

    @property
    def only(self) -> Run | None:
        return self.runs[0] if len(self.runs) == 1 else None

    @property
    def shown_in_full(self) -> list[Run]:
        """A single test, or the two sides of one. With more, each result's own page has the rest."""
        return self.runs if len(self.runs) <= 2 and not self.is_cut else []


def in_scope(rows: QuerySet[models.Result], scope: Scope) -> QuerySet[models.Result]:
    """Said in the negative, or SQLite would walk the scope's index through the whole archive."""
    return rows.exclude(scope__in={"net", "operator", "op_type"} - {scope})


def measured(batches: QuerySet[models.Batch]) -> Measured:
    has_operators = Exists(in_scope(models.Result.objects.filter(batch=OuterRef("pk")), "operator"))
    found = list(batches.annotate(has_operators=has_operators).order_by("pk")[: MOST_BATCHES + 1])
    rows = models.Result.objects.filter(batch__in=[batch.pk for batch in found[:MOST_BATCHES]])
    whole = list(
        in_scope(rows, "net").order_by("batch", "pk").values_list("pk", "batch")[: MOST_ROWS + 1]
    )
    is_cut = len(found) > MOST_BATCHES or len(whole) > MOST_ROWS
    loaded = by_id([pk for pk, _ in whole[:MOST_ROWS]])
    runs: list[Run] = []
    for batch in found[:MOST_BATCHES]:
        if len(whole) > MOST_ROWS and batch.pk >= whole[-1][1] and runs:
            break
        own = [loaded[pk] for pk, of in whole[:MOST_ROWS] if of == batch.pk]
        # A profile that was imported by itself has operators alone.
        lead = next(
            iter(
                usual_primaries(own) or own or query.load(batch.results.order_by("pk")[:1], False)
            ),
            None,
        )
        if lead:
            runs.append(
                Run(
                    batch,
                    lead,
                    _by_test(own, lead),
                    batch.has_operators or batch.graph_id is not None,
                )
            )
    return Measured(runs, is_cut)


def _by_test(results: list[Result], lead: Result) -> list[Result]:
    """Each test's results together, with the lead's metric first."""
    tests = list(dict.fromkeys(result.key.test for result in [lead, *results]))
    return sorted(
        results,
        key=lambda result: (tests.index(result.key.test), result.key.quantity != lead.key.quantity),
    )


def by_id(ids: Collection[int], with_values: bool = False) -> dict[int | None, Result]:
    return {
        result.id: result
        for result in query.load(models.Result.objects.filter(pk__in=ids), with_values)
    }


def batch_of(result: Result) -> models.Batch:
    return models.Batch.objects.get(results=result.id)


def operators_beside(result: Result, with_values: bool = False) -> list[Result]:
    """The times of the operators that were measured with a result, in run order."""
    rows = in_scope(batch_of(result).results.all(), "operator").order_by("pk")
    timed = [one for one in query.load(rows, with_values) if _is_time(one)]
    # One program's output may hold several benchmarks, and several times for each operator.
    if len({one.key.test for one in timed}) > 1:
        timed = [one for one in timed if one.key.test == result.key.test]
    metrics = [one.metric for one in timed]
    metric = next(
        (name for name in (result.metric, "latency", *metrics[:1]) if name in metrics), None
    )
    return [one for one in timed if one.metric == metric]


def _is_time(result: Result) -> bool:
    return result.unit == "us" and result.typical is not None and result.typical >= 0
