"""Chooses the figures that stand for each test: its rates, its latency, or a metric of its own."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from benchmark.core.results.measurement import NET
from benchmark.core.results.tokens import RATES
from benchmark.core.verdicts.subjects import INCIDENTAL
from benchmark.db.distinct import first_of_each
from benchmark.models import Result, Series
from benchmark.pages.overview.choices import Choices
from benchmark.pages.overview.latest import Latest, latest_results
from benchmark.results.query.history import TYPICAL

_USUAL = (*RATES, "latency")


def headline_results(choices: Choices) -> list[Latest]:
    tests = first_of_each("work_key", "net").filter(choices.on_series())
    works = set(tests.values_list("work_key", flat=True))
    if choices.metric:
        results = latest_results(works, [choices.metric], choices.branch)
    else:
        results = latest_results(works, _USUAL, choices.branch)
        if works - {result.work_key for result in results}:
            results += _of_other_tests(tests, choices.branch)

    by_work = defaultdict(list)
    for result in results:
        by_work[result.work_key].append(result)
    headlines: list[Latest] = []
    for of_one_test in by_work.values():
        headlines += _foremost(of_one_test)
    return headlines


def _foremost(results: Sequence[Latest]) -> Sequence[Latest]:
    """A language model's latency says less than its rates, and a part less than the whole."""
    rates = [result for result in results if result.metric in RATES]
    results = rates or results
    return [result for result in results if result.type == NET] or results


def _of_other_tests(tests: QuerySet[Series], branch: str) -> list[Latest]:
    """A test that has none of the usual metrics is shown by its first that is a number."""
    of_work = Series.objects.filter(scope="net", work_key=OuterRef("work_key"))
    tests = tests.exclude(Exists(of_work.filter(metric__in=_USUAL)))

    newest = Result.objects.filter(series=OuterRef("pk"), hidden=False).order_by("-time", "-id")
    last_value = Subquery(newest.values(value=TYPICAL)[:1])
    numeric = of_work.alias(last_value=last_value).filter(last_value__isnull=False)
    names = numeric.order_by("metric").values("metric")
    first = Coalesce(Subquery(names.exclude(metric__in=INCIDENTAL)[:1]), Subquery(names[:1]))
    chosen = dict(tests.values_list("work_key", first))

    metrics = set(chosen.values()) - {None}
    if not metrics:
        return []
    results = latest_results(chosen, metrics, branch)
    return [result for result in results if chosen[result.work_key] == result.metric]
