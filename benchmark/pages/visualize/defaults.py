"""What the page assumes where its address says nothing."""

from dataclasses import replace

from benchmark.results.query.form import Query

ROWS, MOST_ROWS = 50, 500
# To name one of these is to ask for more than whole models.
_ANY_SCOPE = {"scope", "type", "op_type", "series", "id"}


def is_one_run(query: Query) -> bool:
    return query.only("user_identifier") is not None or query.only("job") is not None


def scope_of(query: Query) -> str:
    scopes = query.filters.get("scope", ())
    if scopes:
        return scopes[0] if len(scopes) == 1 else "all"
    named = {
        *query.filters,
        *(rule.column for rule in (query.where.leaves() if query.where else ())),
    }
    return "all" if named & _ANY_SCOPE else "net"


def in_full(query: Query) -> Query:
    """With the scope and the order spelled out. One run reads in the order measured, but its operators by time."""
    scope = scope_of(query)
    sort = query.sort or (
        "" if not is_one_run(query) else "-p50" if scope in ("operator", "op_type") else "id"
    )
    return replace(query, filters={"scope": (scope,), **query.filters}, sort=sort)
