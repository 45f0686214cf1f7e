"""Lists what a lab has measured, at the cost of the list and not of all its series."""

from typing import Literal

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from benchmark.models import Series

# The columns that follow the scope in an index.
Listed = Literal["work_key", "metric"]


def first_of_each(column: Listed, *scopes: str) -> QuerySet[Series]:
    """One series for each value that the column has in each scope.

    DISTINCT would read every series. This hops from value to value in the column's index.
    """
    first = f"SELECT (SELECT id FROM benchmark_series WHERE scope = %s ORDER BY {column} LIMIT 1)"
    starts = " UNION ALL ".join([first] * len(scopes))
    sql = f"""
        WITH RECURSIVE firsts (id) AS (
            {starts}
            UNION ALL
            SELECT (
                SELECT id FROM benchmark_series
                WHERE scope = previous.scope AND {column} > previous.{column}
                ORDER BY {column} LIMIT 1
            ) FROM firsts JOIN benchmark_series previous ON previous.id = firsts.id
        )
        SELECT id FROM firsts"""
    return Series.objects.filter(pk__in=RawSQL(sql, scopes))
