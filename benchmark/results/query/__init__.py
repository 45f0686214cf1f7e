"""The one way out for results: filters, as the page and the API both take them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from django.db.models import QuerySet

from benchmark import models
from benchmark.core.results.facts import OperatorFacts
from benchmark.core.results.measurement import Subject
from benchmark.core.results.result import Result
from benchmark.core.results.statistics import STATISTICS
from benchmark.jobs import identifiers
from benchmark.results.query.columns import PARAMETER, find_column, is_column
from benchmark.results.query.form import Parameters, Query
from benchmark.results.query.labels import labels_of
from benchmark.results.query.ordering import first
from benchmark.results.query.values import check_text

_OF_SERIES = (*Subject.model_fields, "framework", "group", "device", "device_hash")
_OF_BATCH = (
    "user_identifier",
    "user",
    "commit",
    "branch",
    "time",
    "side",
    "conditions",
    "note",
    "hidden",
)
_PAGE_ROWS = 1000
_MOST_ROWS = 5000
# A page stops early rather than hold more samples than this.
_PAGE_SAMPLES = 2_000_000


@dataclass(frozen=True)
class Page:
    """`cursor` leads to the next page, if there is one."""

    results: list[Result]
    cursor: str | None


def read(parameters: Parameters, caller: str = "") -> Query:
    """A query string's query. A matrix parameter that some result has may go by its bare name.

    A submission goes by the name that it has to the user who is filtered by, or else to `caller`.
    """
    query = Query.parse(parameters, cache(_spelled_out))
    names = query.filters.get("user_identifier")
    if not names:
        return query
    user = query.only("user") or caller
    meant = tuple(identifiers.meant_by(user, name) for name in names)
    return replace(query, filters={**query.filters, "user_identifier": meant})


def _spelled_out(name: str) -> str:
    check_text("a column's name", name)
    if not is_column(name) and models.Series.objects.filter(params__has_key=name).exists():
        return PARAMETER + name
    # Failing here spares the search for each further name.
    return find_column(name).name


def page(parameters: Parameters, caller: str = "") -> Page:
    """Results with their samples. Unless told, they are of all scopes, the last measured first."""
    query = read(parameters, caller)
    size = min(query.limit or _PAGE_ROWS, _MOST_ROWS)
    # One more than fits shows whether there is another page.
    ids = first(query, size + 1)
    results = next(in_parts(ids[:size]), [])
    if results and len(results) < len(ids):
        return Page(results, cursor=str(results[-1].id))
    return Page(results, cursor=None)


def in_parts(ids: Sequence[int], with_values: bool = True) -> Iterator[list[Result]]:
    """These results in this order, as many at a time as fit in memory."""
    while ids:
        part = ids[:_MOST_ROWS]
        if with_values:
            part = _as_many_as_fit(part)
        loaded = load(models.Result.objects.filter(pk__in=part), with_values)
        by_id = {result.id: result for result in loaded}
        yield [by_id[pk] for pk in part if pk in by_id]
        ids = ids[len(part) :]


def _as_many_as_fit(ids: Sequence[int]) -> Sequence[int]:
    """The first of these results, up to the one with which their samples pass a page's worth."""
    sizes = dict(models.Result.objects.filter(pk__in=ids).values_list("id", "num_runs"))
    samples = 0
    for count, pk in enumerate(ids, start=1):
        samples += sizes.get(pk) or 0
        if samples > _PAGE_SAMPLES:
            return ids[:count]
    return ids


def load(rows: QuerySet[models.Result], with_values: bool = True) -> list[Result]:
    """Whole results, with their names, context, samples and facts."""
    found = list(rows)
    # For a foreign key, prefetch_related writes a chain of ORs, and SQLite refuses one of 1,000.
    series = models.Series.objects.in_bulk({row.series_id for row in found})
    batches = models.Batch.objects.in_bulk({row.batch_id for row in found})
    labels = labels_of(batches)
    samples = {}
    if with_values:
        samples = models.Samples.objects.in_bulk([row.pk for row in found])
    facts = models.OperatorFacts.objects.in_bulk(
        [row.pk for row in found if row.scope == "operator"]
    )
    results = []
    for row in found:
        # A job that is tried again removes its earlier batches, perhaps since their rows were read.
        batch = batches.get(row.batch_id)
        if batch:
            result = _result(
                row,
                series[row.series_id],
                batch,
                labels[batch.pk],
                samples.get(row.pk),
                facts.get(row.pk),
            )
            results.append(result)
    return results


def _result(
    row: models.Result,
    series: models.Series,
    batch: models.Batch,
    labels: dict[str, str],
    samples: models.Samples | None,
    facts: models.OperatorFacts | None,
) -> Result:
    fields = _fields(series, _OF_SERIES)
    fields |= _fields(batch, _OF_BATCH)
    fields |= _fields(row, (*STATISTICS, "id", "calls"))
    fields["labels"] = labels
    fields["job"] = batch.job_id
    fields["info_string"] = row.info_string or None
    if samples:
        fields |= _fields(samples, ("values", "launches"))
    if facts:
        fields["facts"] = OperatorFacts.model_validate_json(facts.content)
    return Result.model_validate(fields)


def _fields(row: object, names: Iterable[str]) -> dict[str, object]:
    return {name: getattr(row, name) for name in names}
