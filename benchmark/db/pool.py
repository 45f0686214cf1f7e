"""Spares PostgreSQL's connection pool, which has far fewer connections than there are threads."""

from typing import Any

from django.db import connection


def release_connection() -> None:
    """Call this before a long wait or transfer, so that others can use the thread's connection."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def connect_directly() -> Any:
    """A PostgreSQL connection outside the pool, for LISTEN and locks, which last as it does."""
    driver = connection.Database  # type: ignore[attr-defined]
    with connection.wrap_database_errors:
        return driver.connect(**connection.get_connection_params(), autocommit=True)
