"""Turns the query of one of FAI-PEP's Result URLs into the visualize page's own."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field, Json, ValidationError

from benchmark.core.errors import UserError, did_you_mean, explain
from benchmark.core.fields import Message
from benchmark.core.spec.node import as_text
from benchmark.results.query.columns import QUANTITIES
from benchmark.results.query.form import Query
from benchmark.results.query.rules import MOST_DEPTH, MOST_RULES, Group, Rule

# The translation may put a group around the whole filter, and one around a rule.
MOST_NESTING = MOST_DEPTH - 2

_OF_EACH_SIDE = (
    "commit",
    "commit_time",
    "mean",
    "stdev",
    "p0",
    "p10",
    "p50",
    "p90",
    "p95",
    "p99",
    "p100",
)
_SHARED = (
    *_OF_EACH_SIDE,
    "id",
    "time",
    "num_runs",
    "command",
    "framework",
    "group",
    "identifier",
    "info_string",
    "metric",
    "model",
    "net_name",
    "platform",
    "platform_hash",
    "type",
    "unit",
    "user",
    "user_identifier",
)
# In FAI-PEP a control is some more columns of its treatment's row. Here it is a row of its own.
_OF_CONTROL = {f"control_{name}": name for name in _OF_EACH_SIDE}
_DIFFERENCES = {f"diff_{name}": name for name in ("mean", "p0", "p10", "p50", "p90", "p100")}
_NOT_COLUMNS = ("backend", "values", "control_values")
_COLUMNS = {name: name for name in _SHARED} | _OF_CONTROL | _DIFFERENCES
_CHARTS = {"bar-graph": "bars", "line-graph": "history"}

_Value = str | int | float


class _Filter(Message):
    """A group if it has `rules`, else a rule."""

    condition: Literal["AND", "OR"] = "AND"
    rules: Annotated[list["_Filter"], Field(max_length=MOST_RULES)] | None = None
    valid: bool = False
    id: str = ""
    operator: str = ""
    value: _Value | list[_Value] = []


class _Choice(Message):
    name: str
    value: str


class _Link(Message):
    sort: str = ""
    selection_form: Json[list[_Choice]] | None = None
    filters: Json[_Filter] | None = None

    def chosen(self, name: str) -> list[str]:
        values = []
        for choice in self.selection_form or ():
            if choice.name == name and choice.value:
                values.append(choice.value)
        return values

    def last_chosen(self, name: str) -> str:
        values = self.chosen(name)
        return values[-1] if values else ""


def translate(parameters: Mapping[str, object]) -> str | None:
    """The query string of the same rows and chart, or None if the parameters are not FAI-PEP's."""
    if "selection_form" not in parameters and "filters" not in parameters:
        return None
    link = _read_link(parameters)

    filters = {"type": ("NET",)}
    where = None
    if link.filters and link.filters.valid:
        filters = {"scope": ("all",)}
        where = _group(link.filters, depth=1)

    chosen = link.chosen("columns") or ["p50", "type"]
    shown = [name for name in chosen if name not in _NOT_COLUMNS]
    columns = ["time"] + [_column(name) for name in shown]
    if _involves_control(shown, where):
        columns.append("side")
    else:
        where = _and(where, Rule("side", "equal", ("control",), negated=True))

    chart = _CHARTS.get(link.last_chosen("graph-type-dropdown"), "history")
    sort = _sort(link, chart)
    return Query(
        filters=filters,
        where=where,
        sort=sort,
        columns=tuple(columns),
        chart=chart,
        stat=_charted_statistic(chart, sort, columns),
    ).query_string()


def _read_link(parameters: Mapping[str, object]) -> _Link:
    given = {name: parameters[name] for name in _Link.model_fields if parameters.get(name)}
    try:
        return _Link.model_validate(given)
    except ValidationError as error:
        raise UserError(
            f"This Result URL is damaged, perhaps cut short: {explain(error, most=1)}"
        ) from None


def _involves_control(shown: list[str], where: Group | None) -> bool:
    if set(shown) - set(_SHARED):
        return True
    return where is not None and any(rule.column == "side" for rule in where.leaves())


def _sort(link: _Link, chart: str) -> str:
    sort = link.sort
    ranked_by = link.last_chosen("rank-column-dropdown")
    if not sort and ranked_by and chart == "bars":
        sort = f"-{ranked_by}"
    if not sort:
        return ""
    column = _comparable(sort.removeprefix("-"), "sort")
    if sort.startswith("-"):
        return f"-{column}"
    return column


def _charted_statistic(chart: str, sort: str, columns: list[str]) -> str:
    """Bars show the statistic that ranks them. Otherwise it is the first in the table."""
    if chart == "bars":
        columns = [sort.removeprefix("-"), *columns]
    for name in columns:
        if name in QUANTITIES:
            return name
    return ""


def _group(given: _Filter, depth: int) -> Group | None:
    if depth > MOST_NESTING:
        raise UserError(f"filters: groups may be nested {MOST_NESTING} deep. Simplify this filter.")
    rules: list[Rule | Group] = []
    for part in given.rules or ():
        if part.rules is None:
            rules.append(_rule(part))
            continue
        inner = _group(part, depth + 1)
        if inner:
            rules.append(inner)
    if not rules:
        return None
    return Group("and" if given.condition == "AND" else "or", tuple(rules))


def _rule(given: _Filter) -> Rule | Group:
    values = given.value if isinstance(given.value, list) else [given.value]
    rule = Rule(
        _comparable(given.id, "filters"),
        given.operator.removeprefix("not_"),
        tuple(str(as_text(value)) for value in values),
        negated=given.operator.startswith("not_"),
    )
    if given.id in _OF_CONTROL:
        return Group("and", (Rule("side", "equal", ("control",)), rule))
    return rule


def _and(where: Group | None, rule: Rule) -> Group:
    if where is None:
        return Group("and", (rule,))
    if where.join == "and":
        return Group("and", (*where.rules, rule))
    return Group("and", (where, rule))


def _comparable(name: str, parameter: str) -> str:
    if name in _DIFFERENCES:
        cure = "Use `ailab compare` on the two runs."
    elif name in _NOT_COLUMNS:
        cure = "A result's own page shows it."
    else:
        return _column(name)
    raise UserError(f'{parameter}: results cannot be filtered or sorted by "{name}" here. {cure}')


def _column(name: str) -> str:
    if name not in _COLUMNS:
        raise UserError(
            f'"{name:.80}" is not a column of a Result URL.{did_you_mean(name[:80], _COLUMNS)}'
        )
    return _COLUMNS[name]
