"""All of a query's results as a file, in stored units, and in memory that does not grow with
their number.
"""

import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from types import SimpleNamespace
from typing import IO, Any

from benchmark import models
from benchmark.core.results.spreadsheet import csv_lines
from benchmark.db import connections
from benchmark.results.query import in_parts
from benchmark.results.query.columns import PARAMETER, Column, find_column
from benchmark.results.query.form import Query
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
    lines = (",\n" * bool(place) + result.model_dump_json() for place, result in enumerate(results))
    return _in_pieces(chain(['{"results": ['], lines, ["]}\n"]))


def value_of(result: models.Result, column: Column) -> Any:
    row = result if column.table == "result" else getattr(result, column.table)
    if column.kind == "parameter":
        return result.series.params.get(column.name.removeprefix(PARAMETER))
    return getattr(row, "job_id" if column.name == "job" else column.field)


def _list_ids(query: Query, most: int | None) -> Iterator[list[int]]:
    """Lists them at once, so that a query fails before its answer begins, and later results
    shift no row.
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


def _whole(parts: Iterable[list[int]], with_values: bool) -> Iterator[Any]:
    for part in parts:
        yield from chain.from_iterable(in_parts(part, with_values))


def _chosen(parts: Iterable[list[int]], names: Sequence[str]) -> Iterator[Any]:
    columns = [find_column(name) for name in names]
    for part in parts:
        found = models.Result.objects.select_related("series", "batch").in_bulk(part)
        for pk in filter(found.__contains__, part):
            yield SimpleNamespace(
                **{column.name: value_of(found[pk], column) for column in columns}
            )


def _in_pieces(lines: Iterable[str]) -> Iterator[str]:
    piece = ""
    for line in lines:
        piece += line
        if len(piece) >= _PIECE_LENGTH:
            # A slow reader must not keep one of the server's few connections.
            connections.release()
            yield piece
            piece = ""
    connections.release()
    yield piece
