"""The table of results: which columns it has, and what their cells say and lead to.

The columns themselves are declared in `benchmark.results.query.columns`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from benchmark import models
from benchmark.core.results import throughput
from benchmark.core.results.annotation import describe_labels
from benchmark.core.results.statistics import TYPICAL_STATISTICS, has_meaning
from benchmark.core.units import format_quantity, format_statistic
from benchmark.pages.base.links import cached_reverse, result_url, visualize_url
from benchmark.pages.base.wording import MEANINGS, shorten, shorten_hash
from benchmark.pages.visualize.defaults import with_defaults
from benchmark.results.query.columns import DERIVED, Column, find_column
from benchmark.results.query.export import batch_size_of, typical_of, value_of, with_parents
from benchmark.results.query.form import Query
from benchmark.results.query.parameters import as_text, describe
from benchmark.templatetags.quantities import moment

# A click on a cell of one of these narrows the table to the cell's value.
_FILTERING_COLUMNS = (
    "model",
    "identifier",
    "op_type",
    "device",
    "device_hash",
    "framework",
    "commit",
    "branch",
    "user",
)
_HASH_COLUMNS = ("commit", "model_hash")
# Other whole numbers name something.
_COUNTS = ("num_runs", "calls")
_EMPTY_VALUES: tuple[object, ...] = (None, "", {})
_LONGEST_TEXT = 48


@dataclass(frozen=True)
class Header:
    title: str
    meaning: str
    style: str
    # Sorts by this column. It is empty if the column cannot be sorted by.
    url: str
    # For `aria-sort`. It is empty unless the table is sorted by this column.
    order: str


@dataclass(frozen=True)
class Cell:
    text: str
    url: str = ""
    # On hover: the whole of a text that was cut, or where the link leads.
    title: str = ""
    style: str = ""


@dataclass(frozen=True)
class Table:
    columns: list[str]
    headers: list[Header]
    rows: list[list[Cell]]


def make_table(query: Query, ids: Sequence[int]) -> Table:
    by_id = with_parents(ids)
    results = [by_id[pk] for pk in ids if pk in by_id]
    names = list(query.columns) or _default_columns(query, results)
    columns = [find_column(name) for name in names]

    cells = _CellMaker(query)
    rows = []
    for result in results:
        rows.append([cells.make(result, column) for column in columns])
    return Table(names, [_header(query, column) for column in columns], rows)


def _default_columns(query: Query, results: Sequence[models.Result]) -> list[str]:
    """The columns that have something to say about these rows."""
    names = ["time", "model"]
    if any(result.series.identifier != result.series.net_name for result in results):
        names.append("identifier")
    names.append("params")
    if any(result.scope != "net" for result in results):
        names += ["type", "op_type"]
    names.append("device")
    if _has_several_of_a_kind(results):
        names.append("device_hash")
    if len({result.branch_key for result in results}) > 1:
        names.append("branch")
    names += ["side", "metric", "p50"]
    if any(result.p50 is None for result in results):
        names += ["trimmed_mean", "mean"]
    if any(batch_size_of(result) not in (None, 1) for result in results):
        names += DERIVED
    names += ["p10", "p90", "cv", "num_runs", "info_string"]
    if query.is_one_run:
        names.append("job")
    else:
        names += ["commit", "user", "user_identifier"]
    names += ["labels", "note"]

    names = [name for name in names if _has_values(find_column(name), results)]
    sorted_by = query.sort_column.name
    if sorted_by != "id" and sorted_by not in names:
        names.append(sorted_by)
    return names


def _has_several_of_a_kind(results: Sequence[models.Result]) -> bool:
    devices = {(result.series.device, result.series.device_hash) for result in results}
    return len(devices) > len({kind for kind, _ in devices})


def _has_values(column: Column, results: Sequence[models.Result]) -> bool:
    return any(value_of(result, column) not in _EMPTY_VALUES for result in results)


def _header(query: Query, column: Column) -> Header:
    shown = with_defaults(query)
    if shown.sort and shown.sort_column == column:
        order = "descending" if shown.descending else "ascending"
        click_descends = not shown.descending
    else:
        order = ""
        click_descends = column.is_number or column.kind == "time"

    url = ""
    if column.is_sortable:
        sort = f"-{column.name}" if click_descends else column.name
        url = visualize_url(query.but(sort=sort))
    style = _number_style(column) if column.is_number else ""
    return Header(column.title, MEANINGS.get(column.name, ""), style, url, order)


def _number_style(column: Column) -> str:
    if column.name == "p50":
        # The median stays in sight on a screen that is narrower than the table.
        return "number pinned"
    return "number"


class _CellMaker:
    def __init__(self, query: Query) -> None:
        self._query = query
        self._page_url = cached_reverse("visualize")
        # By column and value. Many rows share a value, and a query is slow to build.
        self._filter_urls: dict[tuple[str, str], str] = {}

    def make(self, result: models.Result, column: Column) -> Cell:
        value = value_of(result, column)
        if column.kind == "derived":
            return Cell(format_quantity(value, throughput.UNITS[column.name]), style="number")
        if column.kind in ("quantity", "number") or column.name in _COUNTS:
            return _statistic_cell(result, column, value)
        if value in _EMPTY_VALUES:
            return Cell("–", style="number muted" if column.kind == "integer" else "muted")
        if isinstance(value, datetime):
            return Cell(moment(value), result_url(result.pk), style="quiet")
        if column.kind == "integer":
            return Cell(str(value), self._url_of_number(column.name, value), style="number")
        if column.kind == "parameters":
            return self._text_cell(result, column.name, describe(value))
        if column.kind == "labels":
            return self._text_cell(result, column.name, describe_labels(value))
        return self._text_cell(result, column.name, as_text(value))

    def _url_of_number(self, name: str, number: int) -> str:
        if name == "job":
            return cached_reverse("job", number)
        if name == "id":
            return result_url(number)
        if name == "series":
            return f"{self._page_url}?series={number}"
        return ""

    def _text_cell(self, result: models.Result, name: str, value: str) -> Cell:
        text = shorten(value, _LONGEST_TEXT)
        if name in _HASH_COLUMNS:
            text = shorten_hash(value, _LONGEST_TEXT)
        title = value[:500] if text != value else ""
        if name == "metric":
            history_url = f"{self._page_url}?series={result.series_id}&chart=history"
            return Cell(text, history_url, "See its history", "quiet")
        if name == "user_identifier":
            return Cell(text, visualize_url(Query({name: (value,)})), title)
        if name in _FILTERING_COLUMNS:
            return Cell(text, self._filter_url(name, value), title, "quiet")
        return Cell(text, title=title)

    def _filter_url(self, name: str, value: str) -> str:
        if (name, value) not in self._filter_urls:
            self._filter_urls[name, value] = visualize_url(self._query.having(name, value))
        return self._filter_urls[name, value]


def _statistic_cell(result: models.Result, column: Column, value: float | None) -> Cell:
    if not has_meaning(column.name, result.num_runs):
        value = None
    text = format_statistic(column.name, value, result.series.unit, typical_of(result))
    url = ""
    if value is not None and column.name in TYPICAL_STATISTICS:
        url = result_url(result.pk)
    return Cell(text, url, style=_number_style(column))
