"""A question about results, and the short query string that stands for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import urlencode

from benchmark.core.errors import UserError, did_you_mean
from benchmark.results.query.columns import CHARTED, COLUMNS, Column, find_column
from benchmark.results.query.rules import Group, Rule, check_size
from benchmark.results.query.values import check_text, read_value
from benchmark.results.query.where import parse_where

Parameters = Mapping[str, Sequence[str]]

SCOPES = ("net", "operator", "op_type", "all")
CHARTS = ("bars", "history", "samples", "heatmap", "none")
HIDDEN = ("include", "only")
# The parameters that are not columns.
OPTIONS = (
    "q",
    "where",
    "since",
    "until",
    "hidden",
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
    # One of HIDDEN. By default, hidden runs are left out.
    hidden: str = ""
    # A column, after "-" for descending. Default: the last measured first.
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
        sort = _checked_sort(self.sort)
        filters = _checked(self.filters)
        columns = tuple(dict.fromkeys(find_column(name).name for name in self.columns))
        # The class is frozen, so the names are set as dataclasses themselves set them.
        object.__setattr__(self, "sort", sort)
        object.__setattr__(self, "filters", filters)
        object.__setattr__(self, "columns", columns)
        if self.x:
            object.__setattr__(self, "x", find_column(self.x).name)

        check_text("q", self.q)
        if len(self.q.split()) > MOST_WORDS or len(self.columns) > 2 * len(COLUMNS):
            raise UserError(
                f"A search may have {MOST_WORDS} words, and a table {2 * len(COLUMNS)} columns."
            )
        for time in (self.since, self.until):
            if time:
                read_value(COLUMNS["time"], time)
        _check_choice("choice of hidden runs", self.hidden, HIDDEN)
        _check_choice("chart", self.chart, CHARTS)
        _check_choice("stat", self.stat, CHARTED)

    @classmethod
    def parse(cls, parameters: Parameters, spell_out: Callable[[str], str] = str) -> Self:
        """`spell_out` gives the column that a short name stands for."""
        check_size(rules=len(parameters.keys() - OPTIONS - {"scope"}))
        options: dict[str, Any] = {}
        filters: dict[str, tuple[str, ...]] = {}
        for name, values in parameters.items():
            if name not in OPTIONS:
                column = spell_out(name)
                filters[column] = (*filters.get(column, ()), *values)
            elif values and values[-1].strip():
                options[name] = values[-1].strip()
        for name in ("limit", "cursor"):
            if name in options:
                options[name] = _positive_number(name, options[name])
        if "x" in options:
            options["x"] = spell_out(options["x"])
        if "sort" in options:
            name = options["sort"].removeprefix("-")
            options["sort"] = options["sort"].removesuffix(name) + spell_out(name)
        # These two may be given several times, and all of them count.
        options["where"] = _all_of(parameters.get("where", ()), spell_out)
        columns = " ".join(parameters.get("columns", ())).replace(",", " ").split()
        options["columns"] = tuple(spell_out(name) for name in columns)
        _check_count(filters)
        return cls(filters, **options)

    @property
    def descending(self) -> bool:
        return not self.sort or self.sort.startswith("-")

    @property
    def sort_column(self) -> Column:
        return find_column(self.sort.removeprefix("-") or "time")

    @property
    def is_one_run(self) -> bool:
        return self.only("user_identifier") is not None or self.only("job") is not None

    def only(self, name: str) -> str | None:
        """The one value to which a filter or a rule holds a column, if any does."""
        for rule in self._binding_rules():
            if rule.column == name and rule.operator == "equal" and not rule.negated:
                return rule.values[0]
        values = self.filters.get(name, ())
        if len(values) == 1:
            return values[0]
        return None

    def _binding_rules(self) -> list[Rule]:
        """The rules at the top of `where` that every result must pass."""
        if not self.where:
            return []
        if self.where.join == "or" and len(self.where.rules) > 1:
            return []
        return [rule for rule in self.where.rules if isinstance(rule, Rule)]

    def pairs(self) -> list[tuple[str, str]]:
        pairs = []
        for name, values in self.filters.items():
            for value in values:
                pairs.append((name, value))
        for name in OPTIONS:
            option = getattr(self, name)
            if name == "columns":
                option = ",".join(option)
            if option:
                pairs.append((name, str(option)))
        return pairs

    def query_string(self) -> str:
        return urlencode(self.pairs(), safe=",:/()@")

    def but(self, **changes: Any) -> Self:
        """The first page of a query that differs so."""
        return replace(self, cursor=None, **changes)

    def having(self, name: str, *values: str) -> Self:
        return self.but(filters={**self.filters, name: values})

    def without(self, name: str) -> Self:
        """Less one filter: a column's, or q, where, since or until."""
        if name == "where":
            return self.but(where=None)
        if name in OPTIONS:
            return self.but(**{name: ""})
        filters = dict(self.filters)
        filters.pop(name, None)
        return self.but(filters=filters)


def _positive_number(name: str, text: str) -> int:
    # Eighteen digits always fit a database's integer.
    if not text.isdecimal() or len(text) > 18 or int(text) == 0:
        raise UserError(f'{name} must be a whole number above 0, not "{text:.80}".')
    return int(text)


def _all_of(texts: Sequence[str], spell_out: Callable[[str], str]) -> Group | None:
    groups = tuple(parse_where(text, spell_out) for text in texts if text.strip())
    if not groups:
        return None
    if len(groups) == 1:
        return groups[0]
    return Group("and", groups)


def _check_count(filters: Mapping[str, tuple[str, ...]]) -> None:
    """Only what was asked for counts. Pages and commands add a scope, and links add more."""
    asked = [values for name, values in filters.items() if name != "scope"]
    if sum(len(values) for values in asked) > MOST_VALUES:
        raise UserError(f"Filters may list {MOST_VALUES} values in all. Ask for fewer at a time.")


def _checked(filters: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """The filters under their columns' own names, with each value once."""
    checked: dict[str, tuple[str, ...]] = {}
    for name, values in filters.items():
        column = find_column(name)
        for value in values:
            read_value(column, value)
            if column.name == "scope":
                _check_choice("scope", value, SCOPES)
        if values:
            under_alias = checked.get(column.name, ())
            checked[column.name] = tuple(dict.fromkeys([*under_alias, *values]))
    return checked


def _checked_sort(sort: str) -> str:
    if not sort:
        return ""
    column = find_column(sort.removeprefix("-"))
    if column.field == "params":
        raise UserError(
            "Results cannot be sorted by matrix parameters. "
            "Filter by one, or see them in the heat map."
        )
    if not column.is_sortable:
        raise UserError("Results cannot be sorted by labels. Filter by one.")
    if sort.startswith("-"):
        return f"-{column.name}"
    return column.name


def _check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value and value not in choices:
        hint = did_you_mean(value[:50], choices) or f" Use one of: {', '.join(choices)}."
        raise UserError(f'"{value:.80}" is not a {name}.{hint}')
