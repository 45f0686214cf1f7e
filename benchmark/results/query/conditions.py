"""Turns a query's filters into conditions on the tables of results, series and batches."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce

from django.db.models import F, Q
from django.db.models.lookups import In

from benchmark import models
from benchmark.core.results.keys import branch_key
from benchmark.results.query.columns import Column, Table, find_column
from benchmark.results.query.devices import kinds_named
from benchmark.results.query.form import Query
from benchmark.results.query.labels import has_label, mentioning
from benchmark.results.query.parameters import distinct_params, has_params, one_of, satisfies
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
    "begins_with": "istartswith",
    "contains": "icontains",
    "ends_with": "iendswith",
}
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
        parents = PARENTS[self.table].objects.filter(self.q).values("pk")
        # Adding 0 keeps the database from starting at this index: ordering.py says where to start.
        return Q(In(F(f"{self.table}_id") + 0, parents.query))


def conditions_of(query: Query) -> Iterator[Condition]:
    for name, values in query.filters.items():
        if name != "scope":
            yield _any_of(find_column(name), values)
    if query.where and query.where.join == "and":
        # Kept apart, each rule stays on its own table.
        for rule in query.where.rules:
            yield _compiled(rule)
    elif query.where:
        yield _compiled(query.where)
    if query.since:
        yield _compiled(Rule("time", "greater_or_equal", (query.since,)))
    if query.until:
        yield _compiled(Rule("time", "less_or_equal", (query.until,)))
    if query.hidden == "only":
        yield Condition("batch", Q(hidden=True))
    for word in query.q.split():
        yield _search(word)


def _any_of(column: Column, values: tuple[str, ...]) -> Condition:
    if column.kind == "parameter":
        return _parameter(one_of(column.name, values))
    if column.kind == "label":
        return Condition("batch", has_label(key=column.title, value__in=values))
    if column.kind in ("quantity", "number"):
        return _any_number(column, values)
    if column.name == "device":
        return Condition("series", Q(device__in=kinds_named(values)))
    if column.name == "branch":
        return Condition("batch", Q(branch_key__in=[branch_key(name) for name in values]))
    # A commit may be abbreviated, so it takes a rule.
    if column.kind in ("text", "integer") and column.name != "commit":
        return _among(column, [read_value(column, text) for text in values])
    return _any_part([_compiled(Rule(column.name, "equal", (value,))) for value in values])


def _among(column: Column, values: list[object]) -> Condition:
    return Condition(column.table, Q(**{f"{column.field}__in": values}))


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
        part = _among(column, numbers)
        if unit:
            part = _joined("and", [part, Condition("series", Q(unit=unit))])
        parts.append(part)
    return _any_part(parts)


def _any_part(parts: list[Condition]) -> Condition:
    if len(parts) <= _MOST_IN_A_CHAIN:
        return _joined("or", parts)
    # SQLite limits how long a chain of ORs may be, so the chain is cut into bracketed ones.
    chains = []
    for start in range(0, len(parts), _MOST_IN_A_CHAIN):
        chain = _joined("or", parts[start : start + _MOST_IN_A_CHAIN])
        # A test that every row passes keeps Django from dropping the brackets.
        chains.append(Condition(chain.table, chain.q & Q(pk__isnull=False)))
    return _joined("or", chains)


def _joined(join: str, parts: list[Condition]) -> Condition:
    combine = operator.and_ if join == "and" else operator.or_
    table = parts[0].table
    if all(part.table == table for part in parts):
        return Condition(table, reduce(combine, [part.q for part in parts]))
    return Condition("result", reduce(combine, [part.on_results() for part in parts]))


def _compiled(rule: Rule | Group) -> Condition:
    if isinstance(rule, Group):
        return _joined(rule.join, [_compiled(part) for part in rule.rules])
    column = find_column(rule.column)
    if column.kind == "parameter":
        return _parameter(partial(satisfies, rule=rule))

    values = [read_value(column, text) for text in rule.values]
    if column.kind == "label":
        q = has_label(key=column.title, **{f"value__{_LOOKUPS[rule.operator]}": values[0]})
    elif rule.operator == "between":
        low, high = values
        q = Q(_compared(column.field, "gte", low), _compared(column.field, "lte", high))
    elif rule.operator == "equal" and column.name in ("device", "branch"):
        q = _any_of(column, rule.values).q
    else:
        q = Q(_compared(column.field, _LOOKUPS[rule.operator], values[0]))
    if rule.negated:
        q = ~q

    parts = [Condition(column.table, q)]
    for value in values:
        if not isinstance(value, Quantity) or not value.unit:
            continue
        # 20 ms is neither more nor less than any number of bytes.
        has_unit = Condition("series", Q(unit=value.unit))
        if has_unit not in parts:
            parts.append(has_unit)
    return _joined("and", parts)


def _compared(field: str, lookup: str, value: object) -> Q:
    if isinstance(value, Period):
        return _compared_with_period(field, lookup, value)
    if isinstance(value, Quantity):
        value = value.value
    elif field == "commit" and lookup == "exact" and _SHORT_COMMIT.fullmatch(str(value)):
        # As in git, the start of a hash stands for it. Unlike LIKE, a range can use an index.
        return Q(commit__gte=value, commit__lt=f"{value}g")
    return Q(**{f"{field}__{lookup}": value})


def _compared_with_period(field: str, lookup: str, period: Period) -> Q:
    """A period counts whole: "up to a day" includes all of that day, and "after it" none."""
    if lookup == "exact":
        return Q(**{f"{field}__gte": period.start, f"{field}__lt": period.end})
    if lookup == "lte":
        return Q(**{f"{field}__lt": period.end})
    if lookup == "gt":
        return Q(**{f"{field}__gte": period.end})
    return Q(**{f"{field}__{lookup}": period.start})


def _parameter(fits: Callable[[Mapping[str, object]], bool]) -> Condition:
    known = distinct_params(models.Series.objects.all())
    fitting = [text for text, params in known.items() if fits(params)]
    return Condition("series", has_params(fitting))


def _search(word: str) -> Condition:
    """Part of a name or a note, the start of a commit, or an identifier, user, branch or label."""
    lookups = [(f"{field}__icontains", word) for field in _SEARCHED]
    in_names = Q(*lookups, _connector=Q.OR)
    in_origin = Q(user_identifier=word) | Q(user=word) | _compared("commit", "exact", word)
    in_origin |= Q(branch_key=branch_key(word))
    # Leaving out a table in which nothing matches keeps the condition on the other one alone.
    parts = []
    if models.Series.objects.filter(in_names).exists():
        parts.append(Condition("series", in_names))
    if models.Batch.objects.filter(in_origin).exists():
        parts.append(Condition("batch", in_origin))
    parts += [Condition("batch", way) for way in mentioning(word)]
    if not parts:
        return Condition("result", Q(pk__in=[]))
    return _joined("or", parts)
