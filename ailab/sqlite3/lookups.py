"""IN lists of any length. SQLite allows a statement 32,766 variables, or 999 before version 3.32."""

import json
from typing import Any

from django.db.models.lookups import In

# Django's cascading deletes join lists of 500 in one statement, so those must count as long.
_LONGEST_PLAIN_LIST = 100


def _as_sqlite(lookup: Any, compiler: Any, connection: Any) -> tuple[str, Any]:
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


def install() -> None:
    """Django compiles a lookup by its method `as_VENDOR`, where it has one."""
    In.as_sqlite = _as_sqlite  # type: ignore[attr-defined]
