"""Finds the first results in a query's order, and reads little more than those.

SQLite has no statistics here and PostgreSQL misjudges LIMIT, so each function chooses the index to
start from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import F, OrderBy, Q, QuerySet
from django.db.models.lookups import GreaterThanOrEqual, LessThanOrEqual

from benchmark import models
from benchmark.core.errors import UserError
from benchmark.results.query.columns import COLUMNS, Column
from benchmark.results.query.figures import Figure, figure
from benchmark.results.query.form import Query
from benchmark.results.query.selection import Selection

# A filter that passes fewer than one row in this many is looked up, not scanned for.
_SPARSE = 25
_SCOPE_SAMPLE = 2000
_SCOPES = ("net", "operator", "op_type")
# A result's own copy of its batch's time.
_TIME = Column("time", "Time", "result", "time")
_NULLABLE = ("num_runs", "calls", "job", "commit_time")


@dataclass(frozen=True)
class _Key:
    """One column of an order. Missing values come last in both directions."""

    column: Column
    descending: bool

    @property
    def is_nullable(self) -> bool:
        return (
            self.column.kind in ("quantity", "number", "derived") or self.column.name in _NULLABLE
        )

    @property
    def path(self) -> str:
        """Its name in the rows that `_with_keys` gives."""
        return f"key_{self.column.name}"

    @cached_property
    def value(self) -> Figure:
        """As seen from a result's row."""
        return figure(self.column.path)

    def order(self, path: str) -> OrderBy:
        return OrderBy(F(path), self.descending, nulls_last=self.is_nullable or None)

    def beyond(self, path: str, value: object) -> Q:
        """The rows that come after those with this value."""
        if value is None:
            return Q(pk__in=[])
        lookup = "lt" if self.descending else "gt"
        past = Q(**{f"{path}__{lookup}": value})
        if self.is_nullable:
            return past | Q(**{path: None})
        return past


def first(query: Query, count: int, selection: Selection | None = None) -> list[int]:
    """The ids of the first `count` results after the query's cursor."""
    selection = selection or Selection.of(query)
    keys = _keys(query)
    return _first(selection, keys, _position(keys, query.cursor), count)


def every(query: Query, most: int | None = None) -> Iterator[int]:
    """The ids of all results in the same order, from one statement that is read in pieces."""
    selection = Selection.of(query)
    rows = _in_order(selection, _keys(query))
    return rows.values_list("id", flat=True)[:most].iterator()


def unordered(selection: Selection) -> QuerySet[models.Result]:
    """All its results, reached by the index that suits its conditions."""
    if selection.on("batch"):
        return selection.results(through="batch")
    if selection.on("series"):
        return selection.results(through="series")
    scanning = bool(selection.conditions) and _is_common(selection.scopes)
    return selection.results(scanning=scanning)


def _keys(query: Query) -> list[_Key]:
    """The column that was asked for, and then those that break its ties."""
    column = query.sort_column
    asked = _Key(column, query.descending)
    if column.name == "id":
        return [asked]
    if column.name == "time":
        return [_Key(_TIME, query.descending), _Key(COLUMNS["id"], query.descending)]
    if column.table != "result":
        return [asked, _Key(_TIME, descending=True), _Key(COLUMNS["id"], descending=True)]
    # The order stored spares the sort most of its work.
    as_stored = _Key(COLUMNS["id"], descending=False)
    if column.kind == "quantity" and column.name != "p50":
        # FAI-PEP's Result URL sorts by p10, which operators that have only a mean all lack.
        return [asked, _Key(COLUMNS["p50"], query.descending), as_stored]
    return [asked, as_stored]


def _with_keys(rows: QuerySet[models.Result], keys: Sequence[_Key]) -> QuerySet[models.Result]:
    return rows.alias(**{key.path: key.value for key in keys})


def _position(keys: Sequence[_Key], cursor: int | None) -> Sequence[object]:
    """The cursor's value of each key."""
    if cursor is None:
        return []
    # A lone key is the id.
    if len(keys) == 1:
        return [cursor]
    row = models.Result.objects.filter(pk=cursor)
    values = row.values_list(*[key.value for key in keys]).first()
    if not values:
        raise UserError(
            f"Result {cursor}, after which this page starts, is gone. "
            "Leave out the cursor to start again."
        )
    return list(values)


def _first(
    selection: Selection, keys: Sequence[_Key], after: Sequence[object], count: int
) -> list[int]:
    if keys[0].column.table != "result":
        return _by_parent(selection, keys, after, count)
    if keys[0].column == _TIME:
        return _by_time(selection, keys, after, count)
    if len(keys) > 1 and not selection.conditions:
        remaining = _with_keys(selection.results(), keys).filter(_after(keys, after))
        promising = _promising(remaining, keys[0], keys[0].value, count)
        selection = selection.narrowed("result", promising)
    if len(keys) == 1 and not selection.on("batch") and selection.on("series"):
        nearby = _nearby(selection, keys[0], after, count)
        if len(nearby) == count:
            return nearby
    return _sorted(selection, keys, after, count)


def _by_time(
    selection: Selection, keys: Sequence[_Key], after: Sequence[object], count: int
) -> list[int]:
    """A filter that many results pass is answered among the next few, from the index on time."""
    if selection.is_one_run:
        return _sorted(selection, keys, after, count)
    key = keys[0]
    scopes = selection.scopes or _SCOPES
    # `_after` says more, but an index cannot start from it.
    started = Q()
    if after:
        started = Q(time__lte=after[0]) if key.descending else Q(time__gte=after[0])
    remaining = started & _after(keys, after)
    reach = count * _SPARSE if selection.conditions else count
    in_period = _with_keys(selection.in_period(), keys).filter(remaining)
    edge = _time_reached(in_period, scopes, key, reach)

    near = _with_keys(selection.row_by_row(), keys).filter(remaining, scope__in=scopes)
    if edge:
        near = near.filter(Q(time__gte=edge) if key.descending else Q(time__lte=edge))
    found = _read(near.order_by(*[key.order(key.path) for key in keys]), count)
    if len(found) == count or not edge:
        return found
    return _sorted(selection, keys, after, count)


def _time_reached(
    rows: QuerySet[models.Result], scopes: Sequence[str], key: _Key, reach: int
) -> datetime | None:
    """The nearest time by which a scope has more than `reach` rows."""
    edges: list[datetime] = []
    for scope in scopes:
        times = rows.filter(scope=scope).order_by(key.order("time")).values_list("time", flat=True)
        edges += times[reach : reach + 1]
    if not edges:
        return None
    return max(edges) if key.descending else min(edges)


def _nearby(selection: Selection, key: _Key, after: Sequence[object], count: int) -> list[int]:
    """Those among the next few rows. A filter that many results pass is answered here."""
    remaining = key.beyond("id", after[0]) if after else Q()
    rows = models.Result.objects.order_by(key.order("id")).filter(remaining)
    start = rows.values_list("id", flat=True).first() or 0
    reach = count * _SPARSE
    near = selection.results().filter(remaining, id__range=(start - reach, start + reach))
    return _read(near.order_by(key.order("id")), count)


def _promising(rows: QuerySet[Any], key: _Key, value: Figure, count: int) -> Q:
    """Rules out the rows that the newest `count` all beat.

    A sort with a limit is slowest when later rows keep displacing those that it holds.
    """
    newest = rows.model.objects.filter(pk__in=rows.order_by("-pk").values("pk")[:count])
    in_order = newest.annotate(value=value).order_by(key.order("value"))
    values = list(in_order.values_list("value", flat=True))
    if len(values) < count or values[-1] is None:
        return Q()
    is_as_good = GreaterThanOrEqual if key.descending else LessThanOrEqual
    return Q(is_as_good(value, values[-1]))


def _by_parent(
    selection: Selection, keys: Sequence[_Key], after: Sequence[object], count: int
) -> list[int]:
    """Sort the series or batches, and only the results of the first of them."""
    key = keys[0]
    table = key.column.table
    field = key.column.field
    leading = _leading_parents(selection, key, after, count + 1)
    if len(leading) <= count:
        of_all = selection.narrowed(table, Q(pk__in=[pk for pk, _ in leading]))
        return _sorted(of_all, keys, after, count)

    # More parents may have the last value, even all of them, so it is asked for on its own.
    _, edge = leading[-1]
    ids_before = [pk for pk, value in leading if value != edge]
    before_edge = selection.narrowed(table, Q(pk__in=ids_before))
    found = _sorted(before_edge, keys, after, count)
    if len(found) < count:
        at_edge = selection.narrowed(table, Q(**{field: edge}))
        # The cursor counts here only if it has that value too.
        within = after[1:] if after and after[0] == edge else []
        found += _first(at_edge, keys[1:], within, count - len(found))
    if len(found) < count:
        past_edge = selection.narrowed(table, key.beyond(field, edge))
        found += _sorted(past_edge, keys, [], count - len(found))
    return found


def _leading_parents(
    selection: Selection, key: _Key, after: Sequence[object], count: int
) -> list[tuple[int, object]]:
    """The id and the key's value of the first series or batches, from the cursor's on."""
    field = key.column.field
    parents = selection.parents(key.column.table).order_by(key.order(field))
    if after:
        parents = parents.filter(Q(**{field: after[0]}) | key.beyond(field, after[0]))
    if key.column.name == "commit_time":
        parents = parents.filter(_promising(parents, key, F(field), count))
    return list(parents.values_list("pk", field)[:count])


def _sorted(
    selection: Selection, keys: Sequence[_Key], after: Sequence[object], count: int
) -> list[int]:
    return _read(_in_order(selection, keys).filter(_after(keys, after)), count)


def _in_order(selection: Selection, keys: Sequence[_Key]) -> QuerySet[models.Result]:
    order = [key.order(key.path) for key in keys]
    if selection.on("batch") or selection.on("series"):
        # Adding 0 keeps the database from walking all results by id, in the hope of meeting these.
        order[-1] = OrderBy(F("id") + 0, keys[-1].descending)
    return _with_keys(unordered(selection), keys).order_by(*order)


def _is_common(scopes: Sequence[str]) -> bool:
    """Whether so many results have these scopes that reading all is quicker than the index."""
    newest = models.Result.objects.order_by("-pk").values_list("scope", flat=True)[:_SCOPE_SAMPLE]
    return sum(scope in scopes for scope in newest) > _SCOPE_SAMPLE / 2


def _after(keys: Sequence[_Key], values: Sequence[object]) -> Q:
    """The rows that come after the one with these values of the keys."""
    if not values:
        return Q()
    key, *later_keys = keys
    value, *later_values = values
    beyond = key.beyond(key.path, value)
    if not later_keys:
        return beyond
    tied = Q(**{key.path: value})
    return beyond | (tied & _after(later_keys, later_values))


def _read(rows: QuerySet[models.Result], count: int) -> list[int]:
    return list(rows.values_list("id", flat=True)[:count])
