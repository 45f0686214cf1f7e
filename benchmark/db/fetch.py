"""Runs a raw SELECT, and returns its rows as tuples or as models."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import DateTimeField, Model

from benchmark.db import dialect
from benchmark.models.fields import VerbatimJSONField

M = TypeVar("M", bound=Model)
_Variables = Sequence[Any] | dict[str, Any]

_CONVERTERS: dict[type, Callable[[Any], Any]] = {
    VerbatimJSONField: json.loads,
    DateTimeField: dialect.time_from_db,
}


class _Column(NamedTuple):
    name: str
    position: int
    convert: Callable[[Any], Any] | None

    def read(self, row: Sequence[Any]) -> Any:
        if self.convert:
            return self.convert(row[self.position])
        return row[self.position]


def rows(sql: str, variables: _Variables) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, variables)
        return list(cursor.fetchall())


def first(model: type[M], sql: str, variables: _Variables) -> M | None:
    found = instances(model, sql, variables)
    return found[0] if found else None


def instances(model: type[M], sql: str, variables: _Variables) -> list[M]:
    """As `objects.raw`, but it works out each set of columns only once.

    Fields that are not selected are deferred.
    """
    with connection.cursor() as cursor:
        cursor.execute(sql, variables)
        selected = tuple(column[0] for column in cursor.description)
        fetched = cursor.fetchall()
    columns = _columns(model, selected)
    names = [column.name for column in columns]
    found = []
    for row in fetched:
        values = [column.read(row) for column in columns]
        found.append(model.from_db(DEFAULT_DB_ALIAS, names, values))
    return found


@cache
def _columns(model: type[Model], selected: tuple[str, ...]) -> list[_Column]:
    """In the order of the model's fields, which `from_db` expects."""
    columns = []
    for field in model._meta.concrete_fields:
        if field.attname in selected:
            position = selected.index(field.attname)
            columns.append(_Column(field.attname, position, _CONVERTERS.get(type(field))))
    return columns
