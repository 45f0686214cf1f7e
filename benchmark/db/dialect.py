"""The pieces of raw SQL that differ between SQLite and PostgreSQL."""

import json
from collections.abc import Collection
from datetime import UTC, datetime
from functools import cache
from typing import Any

from django.db import connection
from django.db.models import JSONField, Subquery
from django.db.models.expressions import RawSQL


@cache
def _is_postgresql() -> bool:
    """Each use of `connection` takes 5 us to find the thread's own."""
    return connection.vendor == "postgresql"


def is_one_of(values: Collection[int] | Collection[str]) -> tuple[str, Any]:
    """A test for being one of the values, and the one variable that it takes for all of them."""
    if _is_postgresql():
        return "= ANY(%s)", list(values)
    return "IN (SELECT value FROM json_each(%s))", json.dumps(list(values))


def ids_listed(ids: Collection[int]) -> RawSQL:
    """For `pk__in`, as one variable. SQLite takes only so many, and Django prepares each."""
    return _listed(list(ids), "bigint")


def texts_listed(texts: Collection[str]) -> RawSQL:
    return _listed(list(texts), "text")


def _listed(values: list[int] | list[str], sql_type: str) -> RawSQL:
    if _is_postgresql():
        return RawSQL(f"SELECT unnest(%s::{sql_type}[])", [values])
    return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(values)])


class IdList(Subquery):
    """All the ids that a subquery selects, as one list."""

    template = "(SELECT json_group_array(id) FROM (%(subquery)s))"
    output_field = JSONField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="to_jsonb(ARRAY(%(subquery)s))")


def id_in(subquery: str) -> str:
    if _is_postgresql():
        # It would make a join of IN, which it may answer by reading the whole table.
        return f"id = ANY(ARRAY({subquery}))"
    return f"id IN ({subquery})"


def for_update(option: str = "") -> str:
    assert connection.in_atomic_block
    if _is_postgresql():
        return f"FOR UPDATE {option}"
    # In SQLite a transaction has the whole database to itself.
    return ""


def time_to_db(time: datetime | None) -> object:
    if time is None or _is_postgresql():
        return time
    # As Django writes one.
    return str(time.astimezone(UTC).replace(tzinfo=None))


def time_from_db(time: Any) -> Any:
    """SQLite's times are in UTC, and do not say so."""
    if time is None or time.tzinfo:
        return time
    return time.replace(tzinfo=UTC)
