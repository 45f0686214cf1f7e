"""The table of results: which columns it has, and what their cells say and lead to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from benchmark import models
from benchmark.core.results.statistics import STATISTICS, TYPICAL_STATISTICS
from benchmark.core.units import format_statistic
from benchmark.pages.base.glossary import MEANINGS
from benchmark.pages.base.links import PATH, address, result_page, shorten
from benchmark.pages.visualize.defaults import in_full, is_one_run
from benchmark.results.query.columns import Column, find_column
from benchmark.results.query.export import value_of
from benchmark.results.query.form import Query
from benchmark.results.query.parameters import as_text, describe
from benchmark.templatetags.quantities import moment

_FILTERING = (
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
_SPREAD = ("p10", "p90", "cv", "num_runs")


@dataclass(frozen=True)
class Header:
    title: str
    meaning: str
    style: str
    # Empty where it cannot be sorted by, and where it is not.
    url: str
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
    found = (
        models.Result.objects.select_related("series", "batch")
        .defer("batch__conditions")
        .in_bulk(ids)
    )
    results = [found[pk] for pk in ids if pk in found]
    columns = [find_column(name) for name in query.columns or _suitable(query, results)]
    links: dict[tuple[str, str], str] = {}
    rows = [[_cell(query, result, column, links) for column in columns] for result in results]
    return Table(
        [column.name for column in columns], [_header(query, column) for column in columns], rows
    )


def _suitable(query: Query, results: Sequence[models.Result]) -> list[str]:
    """The columns that have something to say about these rows."""
    names = ["time", "model"]
    if any(result.series.identifier != result.series.net_name for result in results):
        names.append("identifier")
    names += [
        "params",
        *(("type", "op_type") if any(result.scope != "net" for result in results) else ()),
    ]
    names += ["device", "side", "metric", "p50"]
    if any(result.p50 is None for result in results):
        names += ["trimmed_mean", "mean"]
    names += [*_SPREAD, "info_string"]
    names += ["job"] if is_one_run(query) else ["commit", "user", "user_identifier"]
    filled = [
        name
        for name in names
        if any(value_of(r, find_column(name)) not in (None, "", {}) for r in results)
    ]
    return list(
        dict.fromkeys(
            [*filled, query.sort_column.name] if query.sort not in ("", "id", "-id") else filled
        )
    )


def _header(query: Query, column: Column) -> Header:
    shown = in_full(query)
    is_number = column.kind in ("quantity", "number", "integer")
    is_sorted = bool(shown.sort) and shown.sort_column == column
    descending = not shown.descending if is_sorted else is_number or column.kind == "time"
    url = (
        "" if column.field == "params" else address(query.but(sort="-" * descending + column.name))
    )
    order = ("descending" if shown.descending else "ascending") if is_sorted else ""
    return Header(
        column.title, MEANINGS.get(column.name, ""), _number_style(column) * is_number, url, order
    )


def _number_style(column: Column) -> str:
    """The median stays in sight on a screen that is narrower than the table."""
    return "number pinned" if column.name == "p50" else "number"


def _cell(
    query: Query, result: models.Result, column: Column, links: dict[tuple[str, str], str]
) -> Cell:
    name, value = column.name, value_of(result, column)
    if name in (*STATISTICS, "calls"):
        typical = next(
            (v for one in TYPICAL_STATISTICS if (v := getattr(result, one)) is not None), None
        )
        text = format_statistic(name, value, result.series.unit, typical)
        leads = value is not None and name in TYPICAL_STATISTICS
        return Cell(text, result_page(result.pk) if leads else "", style=_number_style(column))
    if value in (None, "", {}):
        return Cell("–", style="number muted" if column.kind == "integer" else "muted")
    if isinstance(value, datetime):
        return Cell(moment(value), result_page(result.pk), style="quiet")
    if column.kind == "integer":
        pages = {"job": f"/benchmark/jobs/{value}", "id": result_page(result.pk)}
        return Cell(str(value), pages.get(name, f"{PATH}?series={value}"), style="number")
    whole = describe(value) if column.kind == "parameters" else as_text(value)
    text = (
        whole[:8] if name in ("commit", "model_hash") and len(whole) >= 32 else shorten(whole, 48)
    )
    title = whole[:500] if text != whole else ""
    if name == "metric":
        return Cell(
            text, f"{PATH}?series={result.series_id}&chart=history", "See its history", "quiet"
        )
    if name == "user_identifier":
        return Cell(text, address(Query({name: (whole,)})), title)
    if name not in _FILTERING:
        return Cell(text, title=title)
    if (name, whole) not in links:
        links[name, whole] = address(query.having(name, whole))
    return Cell(text, links[name, whole], title, "quiet")
