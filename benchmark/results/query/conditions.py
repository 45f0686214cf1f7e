"""Turns a query's filters into conditions on the tables of results, series and batches."""

import json
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import In

from benchmark import models
from benchmark.results.query.columns import Column, Table, find_column
from benchmark.results.query.form import Query
from benchmark.results.query.parameters import one_of, satisfies
from benchmark.results.query.rules import Group, Rule
from benchmark.results.query.values import Period, Quantity, read_value

PARENTS: dict[Table, type[models.Series | models.Batch]] = {
    "series": models.Series,
    "batch": models.Batch,
}

_LOOKUPS = {
    "less": "lt",
    "less_or_equal": "lte",
    "greater": "gt",
    "greater_or_equal": "gte",
    "equal": "exact",
}
_LOOKUPS |= {"begins_with": "istartswith", "contains": "icontains", "ends_with": "iendswith"}
_SEARCHED = (
    "net_name",
    "identifier",
    "type",
    "op_type",
    "metric",
    "device",
    "device_hash",
    "framework",
    "group",
)
_SHORT_COMMIT = re.compile("[0-9a-f]{6,39}")
_MOST_IN_A_CHAIN = 25


@dataclass(frozen=True)
class Condition:
    """Kept on the smallest table that can decide it."""

    table: Table
    q: Q

    def on_results(self) -> Q:
        if self.table == "result":
            return self.q
        # Adding 0 keeps the database from starting at this index: ordering.py says where to start.
        return Q(
            In(
                F(f"{self.table}_id") + 0,
                PARENTS[self.table].objects.filter(self.q).values("pk").query,
            )
        )


@dataclass(frozen=True)
class Selection:
    """The results of `scopes`, or of any if there are none, that meet every condition."""

    conditions: tuple[Condition, ...]
    scopes: tuple[str, ...]

    @classmethod
    def of(cls, query: Query) -> "Selection":
        scopes = query.filters.get("scope", ())
        return cls(tuple(_conditions(query)), () if {"all", ""} & set(scopes) else scopes)

    def narrowed(self, table: Table, q: Q) -> "Selection":
        return Selection((*self.conditions, Condition(table, q)), self.scopes)

    def on(self, table: Table) -> list[Q]:
        return [condition.q for condition in self.conditions if condition.table == table]

    def parents(self, table: Table) -> QuerySet[Any]:
        """The series or batches that pass the conditions on their own table."""
        rows = PARENTS[table].objects.filter(*self.on(table))
        return rows.filter(Q(scope__in=self.scopes)) if table == "series" and self.scopes else rows

    def results(self, through: Table = "result", scanning: bool = False) -> QuerySet[models.Result]:
        """The same results whichever way: reached through their series, their batches, or one by one."""
        rows = models.Result.objects.filter(*self.on("result"))
        rows = rows.filter(
            *(c.on_results() for c in self.conditions if c.table not in (through, "result"))
        )
        if through != "result":
            rows = rows.filter(**{f"{through}__in": self.parents(through)})
        if not self.scopes or through == "series":
            return rows
        # The cast hides the index on scope, which SQLite would otherwise prefer to any other way.
        scope = Cast("scope", TextField()) if through == "batch" or scanning else F("scope")
        return rows.filter(In(scope, self.scopes))

    def of_series(self, series: int) -> QuerySet[models.Result]:
        """The results of one series, which is known to pass the conditions on series."""
        joined = [_through("batch", q) for q in self.on("batch")]
        return models.Result.objects.filter(*self.on("result"), *joined, series=series)


def _through(table: Table, q: Q) -> Q:
    """A condition on a table as one on results, by a join."""
    children = [
        _through(table, c) if isinstance(c, Q) else (f"{table}__{c[0]}", c[1])  # type: ignore[index]
        for c in q.children
    ]
    return Q(*children, _connector=q.connector, _negated=q.negated)


def _conditions(query: Query) -> Iterator[Condition]:
    for name, values in query.filters.items():
        if name != "scope":
            yield _any_of(find_column(name), values)
    if query.where:
        yield from map(_compiled, query.where.rules if query.where.join == "and" else [query.where])
    for time, comparison in ((query.since, "greater_or_equal"), (query.until, "less_or_equal")):
        if time:
            yield _compiled(Rule("time", comparison, (time,)))
    yield from map(_search, query.q.split())


def _any_of(column: Column, values: tuple[str, ...]) -> Condition:
    if column.kind == "parameter":
        return _parameter(one_of(column.name, values))
    if column.kind in ("quantity", "number"):
        return _any_number(column, values)
    if column.kind in ("text", "integer") and column.name != "commit":
        return Condition(
            column.table,
            Q(**{f"{column.field}__in": [read_value(column, text) for text in values]}),
        )
    return _any_part([_compiled(Rule(column.name, "equal", (value,))) for value in values])


def _any_number(column: Column, values: tuple[str, ...]) -> Condition:
    by_unit: dict[str, list[object]] = {}
    for text in values:
        value = read_value(column, text)
        if isinstance(value, Quantity):
            by_unit.setdefault(value.unit, []).append(value.value)
        else:
            by_unit.setdefault("", []).append(value)
    parts = []
    for unit, numbers in by_unit.items():
        part = Condition(column.table, Q(**{f"{column.field}__in": numbers}))
        parts.append(_joined("and", [part, Condition("series", Q(unit=unit))]) if unit else part)
    return _any_part(parts)


def _any_part(parts: list[Condition]) -> Condition:
    if len(parts) > _MOST_IN_A_CHAIN:
        # SQLite limits how long a chain of ORs may be. A test that every row passes makes Django bracket each part.
        chains = (
            _joined("or", parts[at : at + _MOST_IN_A_CHAIN])
            for at in range(0, len(parts), _MOST_IN_A_CHAIN)
        )
        parts = [Condition(chain.table, chain.q & Q(pk__isnull=False)) for chain in chains]
    return _joined("or", parts)


def _joined(join: str, parts: list[Condition]) -> Condition:
    combine = operator.and_ if join == "and" else operator.or_
    if len({part.table for part in parts}) == 1:
        return Condition(parts[0].table, reduce(combine, (part.q for part in parts)))
    return Condition("result", reduce(combine, (part.on_results() for part in parts)))


def _compiled(rule: Rule | Group) -> Condition:
    if isinstance(rule, Group):
        return _joined(rule.join, [_compiled(part) for part in rule.rules])
    column = find_column(rule.column)
    if column.kind == "parameter":
        return _parameter(lambda params: satisfies(params, rule))
    values = [read_value(column, text) for text in rule.values]
    operators = (
        ("greater_or_equal", "less_or_equal") if rule.operator == "between" else (rule.operator,)
    )
    q = Q(
        *(
            _compared(column.field, _LOOKUPS[name], value)
            for name, value in zip(operators, values, strict=True)
        )
    )
    # 20 ms is neither more nor less than any number of bytes.
    units = [value.unit for value in values if isinstance(value, Quantity) and value.unit]
    own = Condition(column.table, ~q if rule.negated else q)
    return _joined(
        "and", [own, *(Condition("series", Q(unit=unit)) for unit in dict.fromkeys(units))]
    )


def _compared(field: str, lookup: str, value: object) -> Q:
    if isinstance(value, Period):
        if lookup == "exact":
            return Q(**{f"{field}__gte": value.start, f"{field}__lt": value.end})
        lookup, value = {"lte": ("lt", value.end), "gt": ("gte", value.end)}.get(
            lookup, (lookup, value.start)
        )
    elif isinstance(value, Quantity):
        value = value.value
    elif (field, lookup) == ("commit", "exact") and _SHORT_COMMIT.fullmatch(str(value)):
        # As in git, the start of a hash stands for it. Unlike LIKE, a range can use an index.
        return Q(commit__gte=value, commit__lt=f"{value}g")
    return Q(**{f"{field}__{lookup}": value})


def _parameter(fits: Callable[[Mapping[str, object]], bool]) -> Condition:
    """A lab has few sets of parameters, so they are judged here, where databases' ideas of JSON do not differ."""
    text = Cast("params", TextField())
    known = models.Series.objects.values_list(text, flat=True).distinct()
    fitting = [params for params in known if fits(json.loads(params))]
    return Condition("series", Q(In(text, fitting)))


def _search(word: str) -> Condition:
    """Any part of a name, or a whole identifier or user, or the start of a commit."""
    names = Condition(
        "series", Q(*((f"{field}__icontains", word) for field in _SEARCHED), _connector=Q.OR)
    )
    origin = Condition(
        "batch", Q(user_identifier=word) | Q(user=word) | _compared("commit", "exact", word)
    )
    found = [
        part for part in (names, origin) if PARENTS[part.table].objects.filter(part.q).exists()
    ]
    return _joined("or", found) if found else Condition("result", Q(pk__in=[]))
