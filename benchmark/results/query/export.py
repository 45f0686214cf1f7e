"""All of a query's results as a file, in stored units and in bounded memory."""

import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from types import SimpleNamespace
from typing import IO, Any

from benchmark import models
from benchmark.core.results import throughput
from benchmark.core.results.result import Result
from benchmark.core.results.spreadsheet import csv_lines
from benchmark.core.results.statistics import TYPICAL_STATISTICS
from benchmark.db import pool
from benchmark.results.query import in_parts
from benchmark.results.query.columns import PARAMETER, Column, find_column
from benchmark.results.query.form import Query
from benchmark.results.query.labels import labels_of
from benchmark.results.query.ordering import every

CSV = "text/csv; charset=utf-8"

_PART = 1000
_ID_BYTES = array("q").itemsize
_PIECE_LENGTH = 2**16


def as_csv(query: Query, most: int | None = None) -> Iterator[str]:
    parts = _list_ids(query, most)
    if query.columns:
        # A number without these two would mean nothing.
        names = list(dict.fromkeys([*query.columns, "metric", "unit"]))
        return _in_pieces(csv_lines(_chosen(parts, names), names))
    return _in_pieces(csv_lines(_whole(parts, with_values=False)))


def as_json(query: Query) -> Iterator[str]:
    results = _whole(_list_ids(query, None), with_values=True)
    return _in_pieces(_json_lines(results))


def _json_lines(results: Iterable[Result]) -> Iterator[str]:
    yield '{"results": ['
    separator = ""
    for result in results:
        yield separator + result.model_dump_json()
        separator = ",\n"
    yield "]}\n"


def with_parents(ids: Sequence[int]) -> dict[int, models.Result]:
    """Results with all that `value_of` reads, by their ids."""
    stored = models.Result.objects.select_related("series", "batch").defer("batch__conditions")
    results = stored.in_bulk(ids)
    labels = labels_of({result.batch_id for result in results.values()})
    for result in results.values():
        result.batch.labels = labels[result.batch_id]
    return results


def value_of(result: models.Result, column: Column) -> Any:
    if column.kind == "parameter":
        return result.series.params.get(column.name.removeprefix(PARAMETER))
    if column.kind == "label":
        return result.batch.labels.get(column.title)
    if column.kind == "derived":
        return throughput.derive(column.name, typical_of(result), batch_size_of(result))
    if column.name == "job":
        return result.batch.job_id
    if column.table == "result":
        return getattr(result, column.field)
    return getattr(getattr(result, column.table), column.field)


def typical_of(result: models.Result) -> float | None:
    """Its median, or the nearest thing to it that the tool gave."""
    for name in TYPICAL_STATISTICS:
        value: float | None = getattr(result, name)
        if value is not None:
            return value
    return None


def batch_size_of(result: models.Result) -> int | None:
    series = result.series
    if (series.scope, series.metric, series.unit) != throughput.OF_A_BATCH:
        return None
    return throughput.batch_size(series.params)


def _list_ids(query: Query, most: int | None) -> Iterator[list[int]]:
    """The ids of the query's results, a part at a time.

    All are listed at once, so that a query fails before its answer begins, and so that results
    which arrive later shift no row.
    """
    file = tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115
    ids = every(query, most)
    while part := array("q", islice(ids, _PART)):
        file.write(part.tobytes())
    file.seek(0)
    return _read_ids(file)


def _read_ids(file: IO[bytes]) -> Iterator[list[int]]:
    with file:
        while part := file.read(_PART * _ID_BYTES):
            yield array("q", part).tolist()


def _whole(parts: Iterable[list[int]], with_values: bool) -> Iterator[Result]:
    for part in parts:
        for results in in_parts(part, with_values):
            yield from results


def _chosen(parts: Iterable[list[int]], names: Sequence[str]) -> Iterator[Any]:
    """For each result, an object that has only the named columns."""
    columns = [find_column(name) for name in names]
    for part in parts:
        found = with_parents(part)
        for pk in part:
            if pk not in found:
                continue
            values = {column.name: value_of(found[pk], column) for column in columns}
            yield SimpleNamespace(**values)


def _in_pieces(lines: Iterable[str]) -> Iterator[str]:
    piece = ""
    for line in lines:
        piece += line
        if len(piece) >= _PIECE_LENGTH:
            # A slow reader must not keep one of the server's few connections.
            pool.release_connection()
            yield piece
            piece = ""
    pool.release_connection()
    yield piece
