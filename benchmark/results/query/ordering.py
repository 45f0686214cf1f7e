"""Finds the first results in a query's order, and reads little more than those.

SQLite has no statistics here and PostgreSQL misjudges LIMIT, so each function chooses the index to
start from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import F, OrderBy, Q, QuerySet

from benchmark import models
from benchmark.core.errors import UserError
from benchmark.results.query.columns import COLUMNS, Column
from benchmark.results.query.conditions import Selection
from benchmark.results.query.form import Query

# A filter that passes fewer than one row in this many is looked up, not scanned for.
_SPARSE = 25
_SCOPE_SAMPLE = 2000
_BATCH = Column("id", "Batch", "batch", "integer")
_NULLABLE = ("num_runs", "calls", "job", "commit_time")


class Found(NamedTuple):
    id: int
    series: int


@dataclass(frozen=True)
class _Key:
    """One column of an order. Missing values come last in both directions."""

    column: Column
    descending: bool

    @property
    def is_nullable(self) -> bool:
        return self.column.kind in ("quantity", "number") or self.column.name in _NULLABLE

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


def first(query: Query, count: int, selection: Selection | None = None) -> list[Found]:
    """The first `count` results after the query's cursor.

    Ties go newest first. Those of a statistic go in the order stored, which spares the sort most
    of its work.
    """
    selection = selection or Selection.of(query)
    keys = _keys(query, selection)
    return _first(selection, keys, _position(keys, query.cursor), count)


def every(query: Query, most: int | None = None) -> Iterator[int]:
    """The ids of all results in the same order, from one statement that is read in pieces."""
    selection = Selection.of(query)
    rows = _in_order(selection, _keys(query, selection))
    return rows.values_list("id", flat=True)[:most].iterator()


def _keys(query: Query, selection: Selection) -> list[_Key]:
    """The column that was asked for, and then those that break its ties."""
    column = query.sort_column
    keys = []
    if query.sort:
        keys.append(_Key(column, query.descending))
    if not query.sort or column.table != "result":
        if selection.on("batch") or column.table == "batch":
            keys.append(_Key(_BATCH, descending=True))
        keys.append(_Key(COLUMNS["id"], descending=True))
    elif column != COLUMNS["id"]:
        keys.append(_Key(COLUMNS["id"], descending=False))
    return keys


def _position(keys: Sequence[_Key], cursor: int | None) -> Sequence[object]:
    """The cursor's value of each key."""
    if cursor is None:
        return []
    # A lone key is the id.
    if len(keys) == 1:
        return [cursor]
    paths = [key.column.path for key in keys]
    values = models.Result.objects.filter(pk=cursor).values_list(*paths).first()
    if not values:
        raise UserError(
            f"Result {cursor}, after which this page starts, is gone. "
            "Leave out the cursor to start again."
        )
    return list(values)


def _first(
    selection: Selection, keys: Sequence[_Key], after: Sequence[object], count: int
) -> list[Found]:
    if keys[0].column.table != "result":
        return _by_parent(selection, keys, after, count)
    if len(keys) > 1 and not selection.conditions:
        remaining = selection.results().filter(_after(keys, after))
        selection = selection.narrowed("result", _promising(remaining, keys[0], count))
    if len(keys) == 1 and not selection.on("batch") and selection.on("series"):
        nearby = _nearby(selection, keys[0], after, count)
        if len(nearby) == count:
            return nearby
    return _sorted(selection, keys, after, count)


def _nearby(selection: Selection, key: _Key, after: Sequence[object], count: int) -> list[Found]:
    """Those among the next few rows. A filter that many results pass is answered here."""
    remaining = _after([key], after)
    rows = models.Result.objects.order_by(key.order("id")).filter(remaining)
    start = rows.values_list("id", flat=True).first() or 0
    reach = count * _SPARSE
    near = selection.results().filter(remaining, id__range=(start - reach, start + reach))
    return _read(near.order_by(key.order("id")), count)


def _promising(rows: QuerySet[Any], key: _Key, count: int) -> Q:
    """Rules out the rows that the newest `count` all beat.

    A sort with a limit is slowest when later rows keep displacing those that it holds.
    """
    field = key.column.field
    newest = rows.model.objects.filter(pk__in=rows.order_by("-pk").values("pk")[:count])
    values = list(newest.order_by(key.order(field)).values_list(field, flat=True))
    if len(values) < count or values[-1] is None:
        return Q()
    lookup = "gte" if key.descending else "lte"
    return Q(**{f"{field}__{lookup}": values[-1]})


def _by_parent(
    selection: Selection, keys: Sequence[_Key], after: Sequence[object], count: int
) -> list[Found]:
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
        parents = parents.filter(_promising(parents, key, count))
    return list(parents.values_list("pk", field)[:count])


def _sorted(
    selection: Selection, keys: Sequence[_Key], after: Sequence[object], count: int
) -> list[Found]:
    return _read(_in_order(selection, keys).filter(_after(keys, after)), count)


def _in_order(selection: Selection, keys: Sequence[_Key]) -> QuerySet[models.Result]:
    order = [key.order(key.column.path) for key in keys]
    if selection.on("batch"):
        rows = selection.results(through="batch")
    elif selection.on("series"):
        rows = selection.results(through="series")
    else:
        scanning = bool(selection.conditions) and _is_common(selection.scopes)
        return selection.results(scanning=scanning).order_by(*order)
    # Adding 0 keeps the database from walking all results by id, in the hope of meeting these soon.
    order[-1] = OrderBy(F("id") + 0, keys[-1].descending)
    return rows.order_by(*order)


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
    beyond = key.beyond(key.column.path, value)
    if not later_keys:
        return beyond
    tied = Q(**{key.column.path: value})
    return beyond | (tied & _after(later_keys, later_values))


def _read(rows: QuerySet[models.Result], count: int) -> list[Found]:
    return [Found(*row) for row in rows.values_list("id", "series_id")[:count]]
