"""Results as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from benchmark.core.results.result import Result
from benchmark.core.results.statistics import STATISTICS

COLUMNS = (
    "time",
    "user_identifier",
    "job",
    "user",
    "commit",
    "branch",
    "device",
    "device_hash",
    "framework",
    "net_name",
    "identifier",
    "params",
    "side",
    "scope",
    "type",
    "op_type",
    "metric",
    "unit",
    *STATISTICS,
    "info_string",
    "labels",
    "note",
)


def csv_lines(results: Iterable[Result], columns: Sequence[str] = COLUMNS) -> Iterator[str]:
    yield _line(columns)
    for result in results:
        yield _line([getattr(result, name) for name in columns])


def _line(values: Sequence[object]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow([_cell(value) for value in values])
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False) if value else ""
    # A spreadsheet would run such text as a formula. Numbers, negative ones too, stay numbers.
    if isinstance(value, str) and _is_formula(value):
        return f"'{value}"
    return value


def unguarded(cell: str) -> str:
    """A cell's text as it was stored."""
    text = cell.removeprefix("'")
    return text if _is_formula(text) else cell


def _is_formula(text: str) -> bool:
    return text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
