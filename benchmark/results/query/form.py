"""A question about results, and the short query string that stands for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import urlencode

from benchmark.core.errors import UserError, did_you_mean
from benchmark.results.query.columns import COLUMNS, QUANTITIES, Column, find_column
from benchmark.results.query.rules import Group, Rule, check_size
from benchmark.results.query.values import check_text, read_value
from benchmark.results.query.where import parse_where

Parameters = Mapping[str, Sequence[str]]

SCOPES = ("net", "operator", "op_type", "all")
CHARTS = ("bars", "history", "samples", "heatmap", "none")
# The parameters that are not columns.
OPTIONS = (
    "q",
    "where",
    "since",
    "until",
    "sort",
    "columns",
    "chart",
    "stat",
    "x",
    "limit",
    "cursor",
)
MOST_VALUES = 500
MOST_WORDS = 10


@dataclass(frozen=True)
class Query:
    """Raises UserError unless all of it makes sense. Aliases become the columns' own names."""

    # A result must have one of the values of each of these columns.
    filters: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    q: str = ""
    where: Group | None = None
    since: str = ""
    until: str = ""
    # A column, after "-" for descending. Default: newest first.
    sort: str = ""
    columns: tuple[str, ...] = ()
    chart: str = ""
    # The statistic that is charted, and the column along the chart's foot.
    stat: str = ""
    x: str = ""
    limit: int | None = None
    # The id of the last result of the page before.
    cursor: int | None = None

    def __post_init__(self) -> None:
        sort = self.sort and "-" * self.descending + _single(self.sort.removeprefix("-")).name
        named = {"filters": _checked(self.filters), "sort": sort}
        named["columns"] = tuple(dict.fromkeys(find_column(name).name for name in self.columns))
        named["x"] = self.x and find_column(self.x).name
        for name, value in named.items():
            object.__setattr__(self, name, value)
        check_text("q", self.q)
        if len(self.q.split()) > MOST_WORDS or len(self.columns) > 2 * len(COLUMNS):
            raise UserError(
                f"A search may have {MOST_WORDS} words, and a table {2 * len(COLUMNS)} columns."
            )
        for time in filter(None, (self.since, self.until)):
            read_value(COLUMNS["time"], time)
        _check_choice("chart", self.chart, CHARTS)
        _check_choice("stat", self.stat, QUANTITIES)

    @classmethod
    def parse(cls, parameters: Parameters) -> Self:
        last = {name: parameters[name][-1].strip() for name in OPTIONS if parameters.get(name)}
        options: dict[str, Any] = {name: text for name, text in last.items() if text}
        for name in options.keys() & {"limit", "cursor"}:
            if not (last[name].isdecimal() and len(last[name]) <= 18 and int(last[name])):
                raise UserError(f'{name} must be a whole number above 0, not "{last[name]:.80}".')
            options[name] = int(last[name])
        if written := [text for text in parameters.get("where", ()) if text.strip()]:
            groups = tuple(map(parse_where, written))
            options["where"] = groups[0] if len(groups) == 1 else Group("and", groups)
        options["columns"] = tuple(
            ",".join(parameters.get("columns", ())).replace(",", " ").split()
        )
        filters = {
            name: tuple(values) for name, values in parameters.items() if name not in OPTIONS
        }
        _check_count(filters)
        return cls(filters, **options)

    @property
    def descending(self) -> bool:
        return not self.sort or self.sort.startswith("-")

    @property
    def sort_column(self) -> Column:
        return find_column(self.sort.removeprefix("-") or "id")

    def only(self, name: str) -> str | None:
        """The one value to which a filter or a rule holds a column, if any does."""
        rules = (
            self.where.rules
            if self.where and (self.where.join == "and" or len(self.where.rules) == 1)
            else ()
        )
        for rule in rules:
            if isinstance(rule, Rule) and (rule.column, rule.operator, rule.negated) == (
                name,
                "equal",
                False,
            ):
                return rule.values[0]
        values = self.filters.get(name, ())
        return values[0] if len(values) == 1 else None

    def pairs(self) -> list[tuple[str, str]]:
        options = {name: getattr(self, name) for name in OPTIONS} | {
            "columns": ",".join(self.columns)
        }
        filters = [(name, value) for name, values in self.filters.items() for value in values]
        return filters + [(name, str(value)) for name, value in options.items() if value]

    def query_string(self) -> str:
        return urlencode(self.pairs(), safe=",:/()@")

    def but(self, **changes: Any) -> Self:
        """The first page of a query that differs so."""
        return replace(self, cursor=None, **changes)

    def having(self, name: str, *values: str) -> Self:
        return self.but(filters={**self.filters, name: values})

    def without(self, name: str) -> Self:
        """Less one filter: a column's, or q, where, since or until."""
        if name in OPTIONS:
            return self.but(**{name: None if name == "where" else ""})
        return self.but(
            filters={other: values for other, values in self.filters.items() if other != name}
        )


def _check_count(filters: Mapping[str, tuple[str, ...]]) -> None:
    """Only what was asked for counts. Pages and commands add a scope, and a page's links add more."""
    asked = [values for name, values in filters.items() if name != "scope"]
    check_size(rules=len(asked))
    if sum(map(len, asked)) > MOST_VALUES:
        raise UserError(f"Filters may list {MOST_VALUES} values in all. Ask for fewer at a time.")


def _checked(filters: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    checked: dict[str, tuple[str, ...]] = {}
    for name, values in filters.items():
        column = find_column(name)
        for value in values:
            read_value(column, value)
            if column.name == "scope":
                _check_choice("scope", value, SCOPES)
        if values:
            checked[column.name] = tuple(dict.fromkeys((*checked.get(column.name, ()), *values)))
    return checked


def _single(name: str) -> Column:
    column = find_column(name)
    if column.field == "params":
        raise UserError(
            "Results cannot be sorted by matrix parameters. Filter by one, or see them in the heat map."
        )
    return column


def _check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value and value not in choices:
        hint = did_you_mean(value[:50], choices) or f" Use one of: {', '.join(choices)}."
        raise UserError(f'"{value:.80}" is not a {name}.{hint}')
