"""The one way out for results: filters, as the page and the API both take them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from benchmark import models
from benchmark.core.results.measurement import Subject
from benchmark.core.results.result import Result
from benchmark.core.results.statistics import STATISTICS
from benchmark.results.query.columns import PARAMETER, is_column
from benchmark.results.query.form import OPTIONS, Parameters, Query
from benchmark.results.query.ordering import first
from benchmark.results.query.rules import check_size
from benchmark.results.query.values import check_text

_OF_SERIES = (*Subject.model_fields, "framework", "group", "device", "device_hash")
_OF_BATCH = ("user_identifier", "user", "commit", "branch", "time", "side", "conditions")
_PAGE_ROWS, _MOST_ROWS = 1000, 5000
# A page stops early rather than hold more samples than this.
_PAGE_SAMPLES = 2_000_000


@dataclass(frozen=True)
class Page:
    """`cursor` leads to the next page, if there is one."""

    results: list[Result]
    cursor: str | None


def read(parameters: Parameters) -> Query:
    """A query string's query, in which a matrix parameter that some result has may go by its bare name."""
    check_size(rules=len(parameters.keys() - OPTIONS))
    named: dict[str, list[str]] = {}
    for name, values in parameters.items():
        check_text("a column's name", name)
        is_bare = (
            not (name in OPTIONS or is_column(name))
            and models.Series.objects.filter(params__has_key=name).exists()
        )
        named.setdefault(PARAMETER + name if is_bare else name, []).extend(values)
    return Query.parse(named)


def page(parameters: Parameters) -> Page:
    """Results of all scopes unless told, with their samples, newest first unless sorted."""
    query = read(parameters)
    size = min(query.limit or _PAGE_ROWS, _MOST_ROWS)
    ids = [found.id for found in first(query, size + 1)]
    results = next(in_parts(ids[:size]), [])
    return Page(results, str(results[-1].id) if 0 < len(results) < len(ids) else None)


def in_parts(ids: Sequence[int], with_values: bool = True) -> Iterator[list[Result]]:
    """These results in this order, as many at a time as fit in memory."""
    while ids:
        sizes = dict(
            models.Result.objects.filter(pk__in=ids[:_MOST_ROWS]).values_list("id", "num_runs")
        )
        place: dict[int, int] = {}
        samples = 0
        for pk in ids[:_MOST_ROWS]:
            if with_values and samples > _PAGE_SAMPLES:
                break
            place[pk] = len(place)
            samples += sizes.get(pk) or 0
        yield sorted(
            load(models.Result.objects.filter(pk__in=place), with_values),
            key=lambda result: place[result.id or 0],
        )
        ids = ids[len(place) :]


def load(rows: QuerySet[models.Result], with_values: bool = True) -> list[Result]:
    """Whole results, with their names, context and samples."""
    found = list(rows)
    # Not prefetch_related: for a foreign key it writes a chain of ORs, and SQLite refuses one of 1,000.
    series = models.Series.objects.in_bulk({row.series_id for row in found})
    batches = models.Batch.objects.in_bulk({row.batch_id for row in found})
    samples = models.Samples.objects.in_bulk([row.pk for row in found]) if with_values else {}
    # A job that is tried again removes its earlier batches, perhaps since their rows were read.
    kept = [row for row in found if row.batch_id in batches]
    return [
        _result(row, series[row.series_id], batches[row.batch_id], samples.get(row.pk))
        for row in kept
    ]


def _result(
    row: models.Result, series: models.Series, batch: models.Batch, samples: models.Samples | None
) -> Result:
    return Result.model_validate(
        _fields(series, _OF_SERIES)
        | _fields(batch, _OF_BATCH)
        | _fields(row, (*STATISTICS, "id", "calls"))
        | {"job": batch.job_id, "info_string": row.info_string or None}
        | (_fields(samples, ("values", "launches")) if samples else {})
    )


def _fields(row: object, names: Iterable[str]) -> dict[str, object]:
    return {name: getattr(row, name) for name in names}
