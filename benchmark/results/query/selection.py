"""The results that a query's conditions select, by each way that the database can reach them."""

from dataclasses import dataclass, replace
from typing import Any, Self, cast

from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import In

from benchmark import models
from benchmark.results.query.columns import Table
from benchmark.results.query.conditions import PARENTS, Condition, conditions_of
from benchmark.results.query.form import Query

# The fields of a batch that its results repeat, and that the index of a series' past holds.
_COPIED = {"time", "side", "branch_key", "hidden"}


@dataclass(frozen=True)
class Selection:
    """The results of `scopes`, or of any if there are none, that meet every condition."""

    conditions: tuple[Condition, ...] = ()
    scopes: tuple[str, ...] = ()
    # Whether a condition holds it to one submission or job.
    is_one_run: bool = False
    with_hidden: bool = False

    @classmethod
    def of(cls, query: Query) -> Self:
        scopes = query.filters.get("scope", ())
        if "all" in scopes or "" in scopes:
            scopes = ()
        return cls(tuple(conditions_of(query)), scopes, query.is_one_run, bool(query.hidden))

    def narrowed(self, table: Table, q: Q) -> Self:
        return replace(self, conditions=(*self.conditions, Condition(table, q)))

    def ordinary(self) -> Self:
        """Without the sides of comparisons."""
        return self.narrowed("batch", Q(side=""))

    def on(self, table: Table) -> list[Q]:
        return [condition.q for condition in self.conditions if condition.table == table]

    @property
    def is_decided_by_index(self) -> bool:
        """Whether `of_series` need read no result and no batch to know which pass."""
        return not self.on("result") and all(_fields(q) <= _COPIED for q in self.on("batch"))

    def parents(self, table: Table) -> QuerySet[Any]:
        """The series or batches that pass the conditions on their own table."""
        rows = PARENTS[table].objects.filter(*self.on(table))
        if table == "series" and self.scopes:
            return rows.filter(Q(scope__in=self.scopes))
        return rows

    def results(self, through: Table = "result", scanning: bool = False) -> QuerySet[models.Result]:
        """The results, which the database is to reach by their series, their batches or directly.

        With `scanning`, it is to read every row, and not use the index on scope.
        """
        rows = self._rows().filter(*self.on("result"))
        of_other_tables = []
        for condition in self.conditions:
            if condition.table not in (through, "result"):
                of_other_tables.append(condition.on_results())
        rows = rows.filter(*of_other_tables)
        if through != "result":
            rows = rows.filter(**{f"{through}__in": self.parents(through)})
        if not self.scopes or through == "series":
            return rows
        if through == "batch" or scanning:
            # The cast hides the index on scope, which SQLite would prefer to any other way.
            return rows.filter(In(Cast("scope", TextField()), self.scopes))
        return rows.filter(In(F("scope"), self.scopes))

    def of_series(self, series: int | OuterRef) -> QuerySet[models.Result]:
        """The results of one series, which is known to pass the conditions on series."""
        return self._beside_series().filter(series=series)

    def row_by_row(self) -> QuerySet[models.Result]:
        """The results of any scope, for a caller that names a few rows to be tested."""
        rows = self._beside_series()
        for q in self.on("series"):
            rows = rows.filter(Condition("series", q).on_results())
        return rows

    def in_period(self) -> QuerySet[models.Result]:
        """All results that pass the conditions on time, hidden ones too."""
        on_time = [q for q in self.on("batch") if _fields(q) == {"time"}]
        return models.Result.objects.filter(*on_time)

    def _rows(self) -> QuerySet[models.Result]:
        if self.with_hidden:
            return models.Result.objects.all()
        return models.Result.objects.filter(hidden=False)

    def _beside_series(self) -> QuerySet[models.Result]:
        rows = self._rows().filter(*self.on("result"))
        for q in self.on("batch"):
            if _fields(q) <= _COPIED:
                rows = rows.filter(q)
            else:
                # As a join, it would tempt the database to start from the batches.
                own_batch = models.Batch.objects.filter(q, pk=OuterRef("batch_id") + 0)
                rows = rows.filter(Exists(own_batch))
        return rows


def _fields(q: Q) -> set[str]:
    fields = set()
    for child in q.children:
        if isinstance(child, Q):
            fields |= _fields(child)
        else:
            lookup, _ = cast(tuple[str, object], child)
            fields.add(lookup.partition("__")[0])
    return fields
