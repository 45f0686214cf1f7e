"""What the page assumes where its address says nothing."""

from dataclasses import replace

from benchmark.results.query.form import Query

ROWS = 50
MOST_ROWS = 500
# To name one of these columns is to ask for more than whole models.
SCOPE_COLUMNS = ("scope", "type", "op_type", "series", "id")


def has_overview(query: Query) -> bool:
    """Whether it is a Result URL's query, whose first chart sums up the run."""
    return query.is_one_run and scope_of(query) == "net"


def scope_of(query: Query) -> str:
    scopes = query.filters.get("scope", ())
    if len(scopes) == 1:
        return scopes[0]
    named = set(query.filters)
    if query.where:
        named.update(rule.column for rule in query.where.leaves())
    if named.isdisjoint(SCOPE_COLUMNS):
        return "net"
    return "all"


def with_defaults(query: Query) -> Query:
    """With the scope and the order spelled out."""
    scope = scope_of(query)
    sort = query.sort
    if not sort and query.is_one_run:
        # One run reads in the order measured, but its operators by their time.
        sort = "-p50" if scope in ("operator", "op_type") else "time"
    return replace(query, filters={"scope": (scope,), **query.filters}, sort=sort)
