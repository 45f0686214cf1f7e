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
    *(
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
    ),
    *("net_name", "platform", "platform_hash", "type", "unit", "user", "user_identifier"),
)
# There a control is some more columns of its treatment's row. Here it is a row of its own.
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
        return [
            choice.value
            for choice in self.selection_form or ()
            if choice.name == name and choice.value
        ]


def translate(parameters: Mapping[str, object]) -> str | None:
    """The query string that shows the same rows and chart, or None if these parameters are not FAI-PEP's."""
    if "selection_form" not in parameters and "filters" not in parameters:
        return None
    try:
        link = _Link.model_validate(
            {name: parameters[name] for name in _Link.model_fields if parameters.get(name)}
        )
    except ValidationError as error:
        raise UserError(
            f"This Result URL is damaged, perhaps cut short: {explain(error, most=1)}"
        ) from None

    shown = [name for name in link.chosen("columns") or ["p50", "type"] if name not in _NOT_COLUMNS]
    where = _group(link.filters, depth=1) if link.filters and link.filters.valid else None
    columns = ["time", *map(_column, shown)]
    if set(shown) - set(_SHARED) or (
        where and any(rule.column == "side" for rule in where.leaves())
    ):
        columns.append("side")
    else:
        where = _and(where, Rule("side", "equal", ("control",), negated=True))

    chart = _CHARTS.get("".join(link.chosen("graph-type-dropdown")[-1:]), "history")
    ranked = [f"-{name}" for name in link.chosen("rank-column-dropdown") if chart == "bars"]
    sort = link.sort or "".join(ranked[-1:])
    sorted_by = sort and _comparable(sort.removeprefix("-"), "sort")
    charted = [sorted_by] * (chart == "bars") + columns
    return Query(
        filters={"scope": ("all",)} if link.filters and link.filters.valid else {"type": ("NET",)},
        where=where,
        sort="-" * sort.startswith("-") + sorted_by,
        columns=tuple(columns),
        chart=chart,
        stat=next((name for name in charted if name in QUANTITIES), ""),
    ).query_string()


def _group(given: _Filter, depth: int) -> Group | None:
    if depth > MOST_NESTING:
        raise UserError(f"filters: groups may be nested {MOST_NESTING} deep. Simplify this filter.")
    parts = [
        _rule(part) if part.rules is None else _group(part, depth + 1) for part in given.rules or ()
    ]
    rules = tuple(filter(None, parts))
    return Group("and" if given.condition == "AND" else "or", rules) if rules else None


def _rule(given: _Filter) -> Rule | Group:
    values = given.value if isinstance(given.value, list) else [given.value]
    rule = Rule(
        _comparable(given.id, "filters"),
        given.operator.removeprefix("not_"),
        tuple(str(as_text(value)) for value in values),
        negated=given.operator.startswith("not_"),
    )
    return (
        Group("and", (Rule("side", "equal", ("control",)), rule))
        if given.id in _OF_CONTROL
        else rule
    )


def _and(where: Group | None, rule: Rule) -> Group:
    rules = () if where is None else where.rules if where.join == "and" else (where,)
    return Group("and", (*rules, rule))


def _comparable(name: str, parameter: str) -> str:
    if name in _DIFFERENCES or name in _NOT_COLUMNS:
        cure = (
            "Use `ailab compare` on the two runs."
            if name in _DIFFERENCES
            else "A result's own page shows it."
        )
        raise UserError(
            f'{parameter}: results cannot be filtered or sorted by "{name}" here. {cure}'
        )
    return _column(name)


def _column(name: str) -> str:
    if name not in _COLUMNS:
        raise UserError(
            f'"{name:.80}" is not a column of a Result URL.{did_you_mean(name[:80], _COLUMNS)}'
        )
    return _COLUMNS[name]
