"""Lookups that answer as PostgreSQL's do: IN lists of any length, and searches in any script.

With Django's own, a long list is an error, and a search for "größe" misses "GRÖẞE".
"""

import json
import sqlite3
from typing import Any

from django.db.models.lookups import IContains, IEndsWith, In, IStartsWith

# A statement may have 32,766 variables, or 999 before SQLite 3.32.
# Django's cascading deletes join lists of 500 in one statement, so those must count as long.
_LONGEST_PLAIN_LIST = 100


def _in(lookup: Any, compiler: Any, connection: Any) -> tuple[str, Any]:
    """A long list goes as one variable, which holds a JSON array."""
    if not _is_long_list(lookup):
        return lookup.as_sql(compiler, connection)  # type: ignore[no-any-return]
    column, column_variables = lookup.process_lhs(compiler, connection)
    _, values = lookup.process_rhs(compiler, connection)
    return f"{column} IN (SELECT value FROM json_each(%s))", (*column_variables, json.dumps(values))


def _is_long_list(lookup: Any) -> bool:
    if not lookup.rhs_is_direct_value() or len(lookup.rhs) <= _LONGEST_PLAIN_LIST:
        return False
    return all(isinstance(value, int | str | None) for value in lookup.rhs)


def _search(lookup: Any, compiler: Any, connection: Any) -> tuple[str, Any]:
    """SQLite's LIKE ignores the case of A to Z alone."""
    if not isinstance(lookup.rhs, str) or lookup.rhs.isascii():
        return lookup.as_sql(compiler, connection)  # type: ignore[no-any-return]
    column, column_variables = lookup.process_lhs(compiler, connection)
    _, (pattern,) = lookup.process_rhs(compiler, connection)
    return f"casefold({column}) LIKE %s ESCAPE '\\'", (*column_variables, pattern.casefold())


def _casefold(value: object) -> str | None:
    return None if value is None else str(value).casefold()


def add_functions(connection: sqlite3.Connection) -> None:
    connection.create_function("casefold", 1, _casefold, deterministic=True)


def install() -> None:
    """Django compiles a lookup by its method `as_VENDOR`, where it has one."""
    In.as_sqlite = _in  # type: ignore[attr-defined]
    for search in (IContains, IEndsWith, IStartsWith):
        search.as_sqlite = _search  # type: ignore[union-attr]
